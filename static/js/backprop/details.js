/** The panels under the graph: logits to probabilities, the nudge, and the update's arithmetic. */

import { send } from "../core/connection.js";
import { button, h, panel, setText } from "../core/dom.js";
import { counted, short, whole } from "../core/format.js";
import { state } from "../core/state.js";
import { filledIn, followed, gradientOf, shown, wiresOf } from "./working.js";

const NUDGES = [1, 0.1, 0.01, 0.001, 1e-6];

/** A row's first cell is its heading. @param {import("../core/dom.js").Child[]} cells */
const row = ([heading, ...cells]) =>
  h("tr", {}, h("th", { scope: "row" }, heading), ...cells.map((cell) => h("td", {}, cell)));

export function softmaxPanel() {
  const table = h("table", { "data-testid": "softmax" });
  const frame = h("div", { class: "scrolls", tabIndex: 0, role: "group", "aria-label": "Logits by class" }, table);
  const { element, note } = panel("From logits to probabilities", frame);
  element.hidden = true;

  /** @param {Trace} trace */
  function show({ logits, chances, label }) {
    const { classes } = state.outline.data;
    element.hidden = logits.length < 2 || logits.length !== classes.length;
    if (element.hidden) return;
    const named = classes.some((name, index) => name !== String(index));
    const oneHot = classes.map((_, index) => Number(index === label));
    table.replaceChildren(
      row(["Integer label", ...classes.map((_, index) => (index === label ? h("b", {}, index) : index))]),
      ...(named ? [row(["Class", ...classes])] : []),
      row(["Logit o", ...Array.from(logits, (logit) => short(logit))]),
      row(["Softmax p", ...Array.from(chances, (chance) => short(chance))]),
      row(["One-hot y", ...oneHot]),
      row(["p − y", ...oneHot.map((y, index) => short(chances[index] - y))]),
    );
    setText(note, `The label is ${label}. Under cross-entropy, p − y is the gradient of each logit.`);
  }
  return { element, show };
}

/** @param {(size: number) => void} choose */
export function nudgePanel(choose) {
  const options = NUDGES.map((value) => h("option", { value, selected: value === 0.001 }, short(value)));
  const size = h("select", { id: "nudge-size", onchange: () => choose(Number(size.value)) }, options);
  const table = h("table", { "data-testid": "nudge" });
  const control = h("div", { class: "row" }, h("label", { for: size.id }, "Nudge by"), size);
  const hint = h("p", { class: "note" }, "The last row is backprop's. A smaller nudge comes closer to it.");
  const { element, heading } = panel("Nudge a weight", control, table, hint);

  /** @param {Trace} trace */
  function show(trace) {
    const [{ nudge }, weight, wires] = [trace, followed(trace), wiresOf(trace)];
    const digits = 3 + Math.round(-Math.log10(nudge.size));
    /** @type {(wire: Wire, after: number) => HTMLElement} */
    const change = ({ name, value }, after) => row([name, `${short(value, digits)} → ${short(after, digits)}`]);
    const [sum, output] = [wires[weight.paths[0].via], wires.ŷ ?? wires.o];
    setText(heading, `Nudge ${weight.name}`);
    table.replaceChildren(
      change(weight, nudge.weight),
      ...(nudge.sum === null ? [] : [change(sum, nudge.sum)]),
      ...(nudge.output === null || output === sum ? [] : [change(output, nudge.output)]),
      change(wires.L, nudge.loss),
      row(["ΔL / nudge", short(nudge.one_sided, 6)]),
      row(["Both ways", short(nudge.central, 6)]),
      row([gradientOf(weight.name), h("b", {}, short(weight.gradient, 6))]),
    );
  }
  return { element, show };
}

export function updatePanel() {
  const table = h("table", { class: "arithmetic", "data-testid": "update" });
  const origin = h("p", { class: "note" });
  const take = button("Take this step", () => send("step_once"));
  const { element, heading, note } = panel("The update", origin, table, h("div", { class: "row" }, take));

  /** @param {Trace} trace */
  function show(trace) {
    const { examples, given, lines } = trace.update;
    const values = { ...given };
    const rows = lines.map(({ name, rule, value }) => {
      const numbers = filledIn(rule, values);
      values[name] = value;
      return row([`${name} ←`, h("div", {}, rule, h("div", { class: "note" }, numbers)), h("b", {}, shown(value))]);
    });
    setText(heading, `The next update of ${followed(trace).name}`);
    setText(note, `t = ${whole(given.t)}`);
    const batch = `g = ${shown(given.g)}, the mean gradient of the next batch (${counted(examples, "example")}).`;
    setText(origin, lines.length ? batch : "Its layer is frozen, so it stays as it is.");
    table.replaceChildren(...rows);
    take.disabled = state.clock.status !== "running";
  }
  return { element, show };
}
