/** In "Do it by hand", the learner types every number of a new problem, and is told the first wrong one. */

import { button, dialog, h, setText } from "../core/dom.js";
import { readNumber } from "../core/format.js";
import { Watch } from "../core/watch.js";
import { drawGraph } from "./graph.js";
import { idea, shown, wiresOf, working } from "./working.js";

const TOLERANCE = 0.00501; // two decimal places are enough
const GROUPS = { Forward: ["Forward", "Loss"], Backward: ["Backward"], Update: ["Update"] };

/** @type {HandProblem} */
let problem;
/** @type {{equation: Equation, box: HTMLInputElement}[]} */
let questions = [];
let seed = 0;
let posed = "";

const answerBox = () => h("input", { type: "text", autocomplete: "off" });
const sizes = ["One hidden unit", "Two hidden units"].map((label, at) => h("option", { value: at + 1 }, label));
const units = h("select", { "aria-label": "Size of the problem", onchange: pose }, sizes);
const statement = h("p", { "data-testid": "problem" });
const drawing = h("div", { class: "graph scrolls", tabIndex: 0, role: "img", "aria-label": "The problem's graph" });
const boxes = h("div", { class: "stack" });
const verdict = h("div", { class: "telling", role: "status", "data-testid": "verdict" });
const actions = [h("button", { class: "primary" }, "Check"), button("New problem", pose), units];
const form = h("form", { class: "stack", onsubmit: check }, boxes, h("div", { class: "row" }, actions));
const popup = dialog("Do it by hand", statement, drawing, form, verdict);
popup.classList.add("wide", "backprop");
const watch = new Watch(popup, "by_hand", () => ({ seed, units: Number(units.value) }), show);

/** An unfinished problem is still there when the dialog is opened again. */
export function openByHand() {
  if (!posed) pose();
  popup.showModal();
}

function pose() {
  seed = Math.floor(Math.random() * 2 ** 32);
  watch.refresh();
}

/** @param {HandProblem} trace */
function show(trace) {
  if (posed === watch.key) return;
  [problem, posed] = [trace, watch.key];
  const wires = trace.columns.flat();
  const known = wires.filter((wire) => !wire.node).map(({ name, value }) => `${name} = ${shown(value)}`);
  setText(
    statement,
    `Given ${known.join(", ")}, the target y = ${shown(trace.given.y)} and L = ${wiresOf(trace).L.rule}, take one ` +
      `step of gradient descent at a rate of ${trace.update.given.rate}. Two decimal places are enough; Enter checks.`,
  );
  questions = trace.equations.map((equation) => ({ equation, box: answerBox() }));
  boxes.replaceChildren(
    ...Object.entries(GROUPS).map(([title, phases]) => {
      const own = questions.filter(({ equation }) => phases.includes(equation.phase));
      const labels = own.map(({ equation, box }) => h("label", {}, equation.symbol, box));
      return h("fieldset", {}, h("legend", {}, title), labels);
    }),
  );
  verdict.replaceChildren();
  turnTo(0);
}

/** Go to a question. The graph shows the numbers before it, which are right. @param {number} index */
function turnTo(index) {
  const current = questions[Math.min(index, questions.length - 1)].equation;
  drawing.replaceChildren(drawGraph(problem, problem.equations.slice(0, index), current));
  questions.forEach(({ box }, at) => {
    box.classList.toggle("right", at < index);
    box.ariaInvalid = String(at === index && box.value.trim() !== "");
  });
  questions[index]?.box.focus();
  questions[index]?.box.select();
}

/** @param {HTMLInputElement} box */
function typed(box) {
  try {
    return readNumber(box.value);
  } catch {
    return Number.NaN;
  }
}

/** @param {number} a @param {number} b */
const near = (a, b) => Math.abs(a - b) <= TOLERANCE;

/** @param {Event} event */
function check(event) {
  event.preventDefault();
  if (!questions.length) return;
  const wrong = questions.findIndex(({ equation, box }) => !near(typed(box), equation.value));
  turnTo(wrong < 0 ? questions.length : wrong);
  verdict.replaceChildren(...(wrong < 0 ? [outcome()] : correction(wrong)));
}

function outcome() {
  const [before, after] = [wiresOf(problem).L.value, problem.loss_after];
  const why = after > before ? " The direction was right, but the step was too long." : "";
  return `All ${questions.length} are right. The step takes the loss from ${shown(before)} to ${shown(after)}.${why}`;
}

/** @param {number} index */
function correction(index) {
  const { equation, box } = questions[index];
  if (!box.value.trim()) return [`${index} of ${questions.length} are right. Next is ${equation.symbol}.`];
  if (Number.isNaN(typed(box))) return [`${equation.symbol} should be a number, such as −1.25.`];
  const [, mistake = ""] = mistakes(equation).find(([value]) => near(value, typed(box))) ?? [];
  return [
    h("p", {}, h("b", {}, `The first wrong number is ${equation.symbol}. `), mistake),
    h("p", {}, working(equation)),
    h("p", { class: "note" }, idea(equation, problem)),
  ];
}

/** List the usual mistakes, each with its result. @param {Equation} equation @returns {[number, string][]} */
function mistakes({ phase, wire: name, value }) {
  const wires = wiresOf(problem);
  const wire = wires[name];
  /** @type {[number, string][]} */
  const found = [];
  if (phase === "Loss") found.push([2 * value, "The ½ is missing."]);
  else if (phase === "Update") {
    found.push([2 * wire.value - value, "That goes uphill: the step is subtracted."]);
    found.push([wire.value - (wire.gradient ?? Number.NaN), "The rate is missing."]);
  } else if (phase === "Backward") {
    const [{ via, slope }] = wire.paths;
    found.push([wires[via].gradient ?? Number.NaN, "That is the arriving gradient, without the local slope."]);
    found.push([slope, "That is the local slope, without the arriving gradient."]);
  } else {
    const last = wires[wire.sources[wire.sources.length - 1]].value;
    if (wire.node === "Σ") found.push([value - last, "The bias is missing."]);
    else found.push([last, "ReLU turns a negative sum into 0."]);
  }
  return [...found, [-value, "The sign is wrong."]];
}
