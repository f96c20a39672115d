/** The panels under the graph show the softmax, the finite differences and the update's arithmetic. */

import { send } from "../core/connection.js";
import { button, h, setText } from "../core/dom.js";
import { counted, short, whole } from "../core/format.js";
import { on, state } from "../core/state.js";
import { panel } from "../panels/registry.js";
import { remembered } from "../results/remembered.js";
import { followed, shown, whyNoNumbers } from "./working.js";

const NUDGES = [1, 0.1, 0.01, 0.001, 1e-6];

/** A row's first cell is its heading. @param {import("../core/dom.js").Child[]} cells */
const row = ([heading, ...cells]) =>
  h("tr", {}, h("th", { scope: "row" }, heading), ...cells.map((cell) => h("td", {}, cell)));

export function softmaxPanel() {
  const table = h("table", { "data-testid": "softmax" });
  const frame = h("div", { class: "scrolls", tabIndex: 0, role: "group", "aria-label": "Logits by class" }, table);
  const { element, note } = panel("softmax", "From logits to probabilities", frame);
  element.hidden = true;
  on("outline", () => Object.assign(element, { hidden: !(state.outline.data.classes.length > 2) }));

  /** @param {Trace} trace */
  function show({ softmax, label }) {
    const { classes } = state.outline.data;
    element.hidden = softmax?.logits.length !== classes.length;
    if (!softmax || element.hidden) return;
    const { logits, chances, gradients, rule, c } = softmax;
    const named = classes.some((name, index) => name !== String(index));
    table.replaceChildren(
      row(["Integer label", ...classes.map((_, index) => (index === label ? h("b", {}, index) : index))]),
      ...(named ? [row(["Class", ...classes])] : []),
      row(["Logit o", ...logits]),
      row(["Softmax p", ...chances]),
      row(["One-hot y", ...classes.map((_, index) => Number(index === label))]),
      row([rule || "∂L/∂o", ...gradients]),
    );
    const weighted = rule.includes("c") ? `, with the weight c = ${c}` : "";
    const gradient = rule
      ? `Under cross-entropy, ${rule} is the gradient of each logit.`
      : "Under this loss, each logit's gradient also takes in the slopes of the softmax.";
    setText(note, `The label is ${label}${weighted}. ${gradient}`);
  }
  return { element, show };
}

/** @param {() => void} onchange called when another size is chosen */
export function nudgePanel(onchange) {
  const options = NUDGES.map((value) => h("option", { value, selected: value === 0.001 }, short(value)));
  const size = remembered("nudge", h("select", { id: "nudge-size", onchange }, options));
  const table = h("table", { class: "nudge", "data-testid": "nudge" });
  const control = h("div", { class: "row" }, h("label", { for: size.id }, "Nudge by"), size);
  const hint = h("p", { class: "note" }, "The last row is backprop's. A smaller nudge comes closer to it.");
  const { element, heading } = panel("nudge", "Nudge a weight", control, table, hint);

  /** @param {Trace} trace */
  function show(trace) {
    setText(heading, `Nudge ${followed(trace).name}`);
    const rows = trace.nudge.map(([name, text]) => row([name, name.startsWith("∂") ? h("b", {}, text) : text]));
    table.replaceChildren(...rows);
  }
  return { element, show, size: () => Number(size.value) };
}

export function updatePanel() {
  const table = h("table", { class: "arithmetic", "data-testid": "update" });
  const origin = h("p", { class: "note" });
  const take = button("Take this step", () => send("step_once"));
  const { element, heading, note } = panel(
    "next_update",
    "The update",
    origin,
    table,
    h("div", { class: "row" }, take),
  );

  /** @param {Trace} trace */
  function show(trace) {
    const { examples, given, lines } = trace.update;
    const rows = lines.map(([name, line]) => {
      const numbers = h("div", { class: "note" }, line.numbers || whyNoNumbers(line));
      return row([`${name} ←`, h("div", {}, line.rule, numbers), h("b", {}, line.result)]);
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
