/** The inspector lists the chosen neuron's bias and incoming weights. The user can edit each of them. */

import { textBox } from "../controls/widgets.js";
import { complaint, send } from "../core/connection.js";
import { button, CROSS, errorLine, h, iconButton, setText } from "../core/dom.js";
import { readNumber, sentence, short, whole } from "../core/format.js";
import { on, state } from "../core/state.js";
import { Watch } from "../core/watch.js";
import { reviveButton } from "./revive.js";
import { choose, chosen, keepingChoice } from "./selection.js";
import { refill, unitStepper } from "./shape.js";

const heading = h("h3", { "aria-live": "polite" });
const size = h("span");
const first = h("input", { type: "number", min: 1, value: 1, oninput: () => watch.refresh() });
const total = h("span");
const pager = h("label", { class: "row note" }, "From input", first, total);
const body = h("tbody");
const error = errorLine();
const head = h("tr", {}, ...["From", "Weight", "Gradient"].map((text) => h("th", {}, text)));
const close = iconButton("Let go of the neuron", CROSS, () => choose(null));
const slider = h("input", {
  type: "range",
  min: 1,
  "aria-label": "Unit",
  oninput: () => goTo(slider.valueAsNumber),
});
const [earlier, later] = [-1, 1].map((by) =>
  button(by < 0 ? "‹" : "›", () => goTo(slider.valueAsNumber + by), {
    "aria-label": by < 0 ? "Previous unit" : "Next unit",
  }),
);
const units = h("div", { class: "stepper" }, earlier, slider, later);
const death = h("div", { class: "row", hidden: true }, h("span", { class: "error" }, "Dead."), reviveButton());
export const inspector = h(
  "div",
  { class: "inspector", hidden: true },
  h("div", { class: "row" }, heading, close),
  units,
  death,
  error,
  pager,
  h("table", {}, h("thead", {}, head), body),
  size,
);

const watch = new Watch(inspector, "neuron", fields, show);
let rowsOf = "";

function fields() {
  const [layer, unit] = chosen() ?? [];
  return layer && unit ? { layer, unit, input: Math.max(Math.round(first.valueAsNumber) || 1, 1) } : null;
}

/** @param {number} unit */
function goTo(unit) {
  const [layer] = chosen() ?? [];
  const count = Number(slider.max);
  if (layer) choose([layer, ((unit - 1 + count) % count) + 1]);
}

/** @param {NeuronWeights} neuron */
function show({ fan_in, rows, dead }) {
  death.hidden = !dead;
  const names = JSON.stringify([chosen(), rows.map((row) => row.name ?? row.input)]);
  if (names !== rowsOf) {
    rowsOf = names;
    body.replaceChildren(...rows.map(rowFor));
    setText(error, "");
  }
  rows.forEach(({ value, gradient }, at) => {
    const [, cell, gradientCell] = body.rows[at].cells;
    const box = /** @type {HTMLInputElement} */ (cell.firstChild);
    // A box keeps its text while the user types in it, or while it holds an error.
    if (!box.matches(":focus, [aria-invalid=true]")) box.value = short(value, 4);
    setText(gradientCell, short(gradient, 2));
  });
  pager.hidden = fan_in < rows.length;
  first.max = String(fan_in);
  setText(total, `of ${whole(fan_in)}`);
}

/** @param {WeightRow} row */
function rowFor({ input, name }) {
  const [layer, unit] = chosen() ?? [];
  const from = name ?? `input ${whole(input ?? 0)}`;
  const box = textBox({
    "aria-label": input ? `Weight from ${from}` : "Bias of this neuron",
    onblur: watch.redraw,
  });
  box.addEventListener("change", async () => {
    try {
      /** @type {Partial<Change>} */
      const change = { action: "weight", layer, unit, input, value: readNumber(box.value) };
      await keepingChoice(() => send("act", { change }));
      setText(error, "");
    } catch (problem) {
      setText(error, sentence(complaint(problem).replace(/value: /i, "")));
    }
    box.ariaInvalid = String(Boolean(error.textContent));
  });
  return h("tr", {}, h("th", { scope: "row", title: from }, from), h("td", {}, box), h("td"));
}

on(["outline", "picked"], () => {
  if (!state.outline) return;
  const [layer, unit] = chosen() ?? [];
  inspector.hidden = !layer;
  if (!layer) return;
  const isOutput = layer === state.outline.layers.length;
  setText(heading, isOutput ? `Output ${unit}` : `Layer ${layer}, unit ${unit}`);
  slider.max = String(state.outline.layers[layer - 1].units);
  slider.value = String(unit);
  units.hidden = slider.max === "1";
  refill(size, isOutput ? "" : unitStepper(layer));
});
