/** The order in which a graph's numbers are found, and the working for each. */

import { h } from "../core/dom.js";
import { short } from "../core/format.js";

const SYMBOL = /[^\s()√²^,−′]+/g;

/** @param {number} value */
export const shown = (value) => short(value, 4);

/** A number that stands next to an operator. @param {number} value */
export const operand = (value) => (value < 0 || shown(value).includes("e") ? `(${shown(value)})` : shown(value));

/** A rule with numbers in place of its symbols. @param {string} rule @param {Record<string, number>} values */
export function filledIn(rule, values) {
  return rule.replace(SYMBOL, (symbol, at) => {
    if (!Object.hasOwn(values, symbol)) return symbol;
    const alone = rule[at - 1] === "(" && rule[at + symbol.length] === ")";
    return (alone ? shown : operand)(values[symbol]);
  });
}

/** @param {Trace} trace @returns {Record<string, Wire>} */
export const wiresOf = (trace) => Object.fromEntries(trace.columns.flat().map((wire) => [wire.name, wire]));

/** @param {Trace} trace */
export const followed = (trace) =>
  /** @type {Wire} */ (trace.columns.flat().find((wire) => String(wire.weight) === String(trace.weight)));

/** @param {string} name */
export const gradientOf = (name) => `∂L/∂${name}`;

/** Forward, to the loss, backward, and through the update. @param {Trace} trace @returns {Move[]} */
export function movesOf(trace) {
  const updated = trace.columns.flat().filter((wire) => wire.weight);
  const made = trace.columns.flat().filter((wire) => wire.node);
  const reached = trace.columns.toReversed().flatMap((column) => column.filter((wire) => wire.paths.length));
  /** @type {(phase: Move["phase"], wire: Wire, symbol: string, value: number, uses: string[]) => Move} */
  const move = (phase, wire, symbol, value, uses) => ({ phase, wire, symbol, value, uses });
  const via = (/** @type {Wire} */ wire) => wire.paths.map((path) => path.via);
  return [
    ...made.map((wire) => move(wire.name === "L" ? "Loss" : "Forward", wire, wire.name, wire.value, wire.sources)),
    ...reached.map((wire) => move("Backward", wire, gradientOf(wire.name), wire.gradient, via(wire))),
    ...updated.map((wire) => move("Update", wire, `new ${wire.name}`, trace.updated[wire.name], [])),
  ];
}

/** "symbol = rule = numbers = value" @param {Move} move @param {Trace} trace */
export function working(move, trace) {
  const { wire, phase } = move;
  const wires = wiresOf(trace);
  /** @type {import("../core/dom.js").Child[][]} */
  let forms = [];
  if (phase === "Backward") forms = chainRule(wire, wires);
  else if (phase === "Update") forms = descent(wire, trace);
  else if (wire.rule) {
    const values = Object.fromEntries(Object.values(wires).map(({ name, value }) => [name, value]));
    forms = [[wire.rule], [filledIn(wire.rule, { ...trace.given, ...values })]];
  }
  const equals = forms.flatMap((form) => [...form, " = "]);
  return h("span", { class: "working" }, move.symbol, " = ", equals, h("b", {}, shown(move.value)));
}

/** @param {Wire} wire @param {Record<string, Wire>} wires */
function chainRule({ paths, gradient, elsewhere }, wires) {
  /** @param {string[][]} products @param {string} rest */
  const sum = (products, rest) => [
    ...products.flatMap(([arriving, slope], at) => [at > 0 && " + ", arrivingGradient(arriving), ` × ${slope}`]),
    elsewhere && ` + ${rest}`,
  ];
  const drawn = paths.reduce((total, { via, slope }) => total + wires[via].gradient * slope, 0);
  const symbols = paths.map(({ via, rule }) => [gradientOf(via), rule]);
  const numbers = paths.map(({ via, slope }) => [operand(wires[via].gradient), operand(slope)]);
  return [sum(symbols, `what comes through ${elsewhere}`), sum(numbers, operand(gradient - drawn))];
}

/** @param {string} text */
export const arrivingGradient = (text) => h("span", { class: "gradient" }, text);

/** Whether the update is nothing but the rate times this example's gradient. @param {Trace} trace */
export function isPlainDescent(trace) {
  const { lines, given } = trace.update;
  const rules = lines.map((line) => line.rule).join("; ");
  return rules === "rate × g; w − step" && shown(given.g) === shown(followed(trace).gradient);
}

/** @param {Wire} wire @param {Trace} trace */
function descent({ name, value, gradient }, trace) {
  const { rate } = trace.update.given;
  if (!isPlainDescent(trace))
    return [[`${name} − step`], [`${shown(value)} − ${operand(value - trace.updated[name])}`]];
  return [[`${name} − rate × ${gradientOf(name)}`], [`${shown(value)} − ${shown(rate)} × ${operand(gradient)}`]];
}

/** The idea behind a move, in a sentence. @param {Move} move @param {Trace} trace */
export function idea({ phase, wire }, trace) {
  if (phase === "Update") {
    if (isPlainDescent(trace))
      return "Each weight moves against its own gradient, by the rate times that gradient.";
    return "The step comes from the whole batch, not this example alone. The followed weight's is worked out below.";
  }
  if (phase === "Loss") return "One number says how wrong the output is. The way back starts here, with ∂L/∂L = 1.";
  if (phase === "Forward") {
    if (!wire.sources.length) return "This output does not depend on the followed weight.";
    if (!wire.rule) return "The layers that are not drawn carry h, with the other units, to the output.";
    if (wire.node === "Σ") return "A unit multiplies each input by its weight, and adds them up with its bias.";
    return `The value goes through ${wire.node}, and is kept for the way back.`;
  }
  const [{ via, rule, slope }] = wire.paths;
  const { node } = wiresOf(trace)[via];
  if (wire.paths.length > 1 || wire.elsewhere)
    return "It reaches the loss in several ways, so their gradients add up.";
  if (node === "Cross-entropy")
    return "The slopes of the logarithm and of the probability cancel, which leaves p − y.";
  if (via === "L") return "Its local slope is the slope of the loss itself.";
  if (rule === "1") return "A sum hands the gradient on unchanged.";
  if (node === "Σ") return "In a product, the local slope of one factor is the other factor.";
  if (slope === 0) return "The local slope is 0 here, so no gradient gets through.";
  return `The local slope is that of ${wire.name === "h" && !trace.whole ? "the later layers" : node}, at the value that was kept.`;
}
