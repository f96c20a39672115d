/** This module writes out an equation's working, and the idea behind it. */

import { h } from "../core/dom.js";
import { short } from "../core/format.js";

const NO_NUMBERS = "A calculator would round this differently, so its numbers are left out.";

/** @param {number} value */
export const shown = (value) => short(value, 4);

/** @param {Trace} trace @returns {Record<string, Wire>} */
export const wiresOf = (trace) => Object.fromEntries(trace.columns.flat().map((wire) => [wire.name, wire]));

/** @param {Trace} trace */
export const followed = (trace) =>
  /** @type {Wire} */ (trace.columns.flat().find((wire) => String(wire.weight) === String(trace.weight)));

/** @param {string} name */
export const gradientOf = (name) => `∂L/∂${name}`;

/** "symbol = rule = numbers = result" @param {{phase?: string, symbol: string, working: Working}} equation */
export function working({ phase, symbol, working: { rule, numbers, result } }) {
  const forms = [rule, numbers].filter((form) => form && form !== result);
  const equals = forms.flatMap((form) => [...(phase === "Backward" ? chainRule(form) : [form]), " = "]);
  return h("span", { class: "working" }, symbol, " = ", equals, h("b", {}, result));
}

/** Each product begins with its arriving gradient. @param {string} sum */
const chainRule = (sum) =>
  sum.split(/(^| \+ )(\S+)(?= × )/).map((part, at) => (at % 3 === 2 ? arrivingGradient(part) : part));

/** @param {string} text */
export const arrivingGradient = (text) => h("span", { class: "gradient" }, text);

/** Return the reason, if a line had to leave its numbers out. @param {Working} working */
export const whyNoNumbers = ({ rule, numbers, result }) =>
  rule && !numbers && result !== "overflow" ? NO_NUMBERS : "";

const STEPS = {
  frozen: "Its layer is frozen, so it stays as it is.",
  descent: "Each weight moves against its own gradient, by the rate times that gradient.",
  batch: "The step is the optimiser's, from the run's next batch. The followed weight's is worked out below.",
};

/** The idea behind an equation, in a sentence. @param {Equation} equation @param {Trace} trace */
export function idea({ phase, wire: name, step }, trace) {
  const wire = wiresOf(trace)[name];
  if (step) return STEPS[step];
  if (phase === "Loss") return "One number says how wrong the output is. The way back starts here, with ∂L/∂L = 1.";
  if (phase === "Forward") {
    if (!wire.sources.length) return "This output does not depend on the followed weight.";
    if (!wire.rule) return "The layers that are not drawn carry h, with the other units, to the output.";
    if (wire.node === "Σ") return "A unit multiplies each input by its weight, and adds them up with its bias.";
    if (wire.node === "norm")
      return "The norm centres and scales the sum, and then gives it a learnt scale and shift.";
    return `The value goes through ${wire.node}, and is kept for the way back.`;
  }
  const [{ via, rule, slope }] = wire.paths;
  const { node } = wiresOf(trace)[via];
  if (wire.paths.length > 1 || wire.elsewhere)
    return "It reaches the loss in several ways, so their gradients add up.";
  if (node === "Cross-entropy")
    return `The slopes of the logarithm and of the probability cancel, which leaves ${trace.given.c === 1 ? "p − y" : "c × (p − y)"}.`;
  if (via === "L") return "Its local slope is the slope of the loss itself.";
  if (rule === "1") return "A sum hands the gradient on unchanged.";
  if (node === "Σ") return "In a product, the local slope of one factor is the other factor.";
  if (slope === 0) return "The local slope is 0 here, so no gradient gets through.";
  return `The local slope is that of ${wire.name === "h" && !trace.whole ? "the later layers" : node}, at the value that was kept.`;
}
