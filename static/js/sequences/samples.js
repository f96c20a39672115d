/** The network writes text, one drawn symbol at a time. */

import { button, errorLine, h, setText } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { isConcealed, on, state } from "../core/state.js";
import { keptInTab } from "../core/storage.js";
import { Watch } from "../core/watch.js";
import { childrenOf } from "../images/tiles.js";
import { panel } from "../panels/registry.js";
import { Measured } from "../results/measured.js";
import { symbolBox, targetKind } from "./example.js";

/** @type {Measured<string>} */
const start = new Measured(() => ({ symbols: state.outline.data?.classes }), "start of the samples");
const temperature = keptInTab("temperature", 1);
let draws = 0;

const box = symbolBox("Start of each sample", "Start with…", (text) => {
  start.record(text);
  watch.refresh();
});
const again = button("Draw again", () => {
  draws++;
  watch.refresh();
});
const slider = h("input", { type: "range", id: "temperature", min: 0, max: 2, step: 0.1, oninput: setTemperature });
slider.value = String(temperature.get());
slider.title = "The logits are divided by this. At 0 the likeliest symbol always wins; above 1, rare ones gain.";
const degrees = h("output", { for: slider.id }, temperature.get().toFixed(1));
const problem = errorLine();
const list = h("ul", {
  class: "samples scrolls",
  tabIndex: 0,
  "aria-label": "Written samples",
  "data-testid": "samples",
});
const caption = h("p", { class: "note caption-line" });
export const samples = panel(
  "samples",
  "Samples",
  h("div", { class: "example" }, h("div", { class: "row" }, box, again), problem),
  list,
  h("div", { class: "row temperature" }, h("label", { for: slider.id }, "Temperature"), slider, degrees),
  caption,
);

const fields = () =>
  targetKind() === "next" ? { start: start.value ?? "", temperature: temperature.get(), draw: draws } : null;
const watch = new Watch(samples.element, "samples", fields, draw, (message) => setText(problem, sentence(message)));

on("outline", () => {
  box.value = start.value ?? "";
});

function setTemperature() {
  temperature.set(slider.valueAsNumber);
  setText(degrees, slider.valueAsNumber.toFixed(1));
  watch.refresh();
}

/** @param {DrawnSamples} shown */
function draw({ given, texts, known }) {
  setText(problem, "");
  list.classList.toggle("lines", Boolean(known));
  childrenOf(list, texts.length, () => h("li", {}, h("b"), h("span"))).forEach((item, at) => {
    setText(item.children[0], given);
    setText(item.children[1], texts[at]);
    item.classList.toggle("known", Boolean(known?.[at]));
  });
  const copies = known?.filter(Boolean).length;
  setText(samples.note, copies ? `${copies} underlined: in the training data` : "");
  const { settings } = state.outline;
  const cheats = settings["model.blocks"] > 0 && !settings["model.causal"] && !isConcealed();
  setText(
    caption,
    cheats
      ? "With no causal mask, it learns to read ahead. When it writes, nothing is ahead."
      : "The random numbers are fixed, so the samples change only as the network learns.",
  );
}

samples.numbers = () => [["sample"], ...(watch.data?.texts ?? []).map((text) => [watch.data?.given + text])];
