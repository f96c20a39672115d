/** The charts over time count steps, or else epochs. Each run has epochs of its own length. */

import { h } from "../core/dom.js";
import { can, emit, state } from "../core/state.js";
import { watchCharted } from "../core/watch.js";
import { remembered } from "../results/remembered.js";

const units = [h("option", { value: "step" }, "Steps"), h("option", { value: "epoch" }, "Epochs")];
export const unitChoice = remembered("time unit", h("select", { onchange: chooseUnit }, units));

const isWanted = () => unitChoice.value === "epoch" && can("recipe");
const marks = watchCharted(document.body, "epochs", isWanted, () => emit("timeAxis"));

function chooseUnit() {
  for (const watch of marks.values()) watch.refresh();
  emit("timeAxis");
}

export const timeUnit = () => (isWanted() && marks.get(state.outline.active)?.data ? "epoch" : "step");

/** Return where a run's step lies on the time axis. It is NaN until that run's epochs are known.
 * @param {number} step */
export function timeOf(step, run = state.outline.active) {
  if (timeUnit() === "step" || step === Infinity) return step;
  const { steps = [], epochs = [] } = marks.get(run)?.data ?? {};
  const at = Math.min(
    steps.findLastIndex((mark) => mark <= step),
    steps.length - 2,
  );
  const share = (step - steps[at]) / (steps[at + 1] - steps[at]);
  return Number((epochs[at] + share * (epochs[at + 1] - epochs[at])).toFixed(6));
}

/** Move a line from steps to the time axis.
 * @template {{x: number[]}} Line @param {Line} line @param {number} [run] @returns {Line} */
export const timed = (line, run) => ({ ...line, x: line.x.map((step) => timeOf(step, run)) });
