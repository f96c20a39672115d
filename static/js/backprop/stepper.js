/** The graph's panel, which goes through its numbers one at a time. */

import { send } from "../core/connection.js";
import { button, h, setText } from "../core/dom.js";
import { state } from "../core/state.js";
import { panel } from "../panels/registry.js";
import { drawGraph } from "./graph.js";
import { arrivingGradient, followed, idea, whyNoNumbers, wiresOf, working } from "./working.js";

const PHASES = ["Forward", "Loss", "Backward", "Update"];

/** @param {(weight: Weight) => void} follow called when a weight is clicked */
export function stepper(follow) {
  /** @type {Trace} */
  let trace;
  /** @type {Equation[]} */
  let equations = [];
  /** This names the present equation. Until one is chosen, the followed weight's gradient is shown. */
  let symbol = "";
  /** Whether the numbers after the present equation are hidden. */
  let stepping = false;

  const phases = PHASES.map((name) => button(name, () => go(equations.findIndex(({ phase }) => phase === name))));
  const back = button("Previous number", () => go(position() - 1));
  const next = button("Next number", () => go(stepping ? position() + 1 : 0), { class: "primary" });
  const count = h("span", { class: "note" });
  const sum = h("p", { "data-testid": "working" });
  const reason = h("p", { class: "note" });
  const explanation = h("div", { class: "telling" }, sum, reason);
  const canvas = h("div", { class: "graph scrolls", tabIndex: 0, role: "img", "aria-label": "Computation graph" });
  const controls = h("div", { class: "row" }, phases, h("span", { class: "spacer" }), count, back, next);
  const card = panel("graph", "Computation graph", controls, explanation, canvas);
  const { element, note } = card;
  card.numbers = () => [
    ["phase", "symbol", "value", "rule", "numbers"],
    ...equations.map(({ phase, symbol, value, working }) => [phase, symbol, value, working.rule, working.numbers]),
  ];
  note.append("Values are above the edges, and ", arrivingGradient("gradients"), " below. Click any of them.");

  // The drawing is replaced while the run plays, so a press may never become a click.
  canvas.onpointerdown = ({ target }) => {
    const name = /** @type {Element} */ (target).closest("[data-wire]")?.getAttribute("data-wire");
    if (!name) return;
    const { weight } = wiresOf(trace)[name];
    if (weight) follow(weight);
    const equation = equations.findLast(({ wire, phase }) => wire === name && phase !== "Update");
    [symbol, stepping] = [equation?.symbol ?? symbol, false];
    draw();
  };

  function position() {
    const chosen = equations.findIndex((equation) => equation.symbol === symbol);
    return chosen < 0 ? equations.findIndex((equation) => equation.wire === followed(trace).name) : chosen;
  }

  /** Pause the run, since numbers that are being read should hold still. @param {number} to */
  function go(to) {
    if (!equations.length) return;
    if (state.clock.playing) send("pause");
    [symbol, stepping] = [equations[(to + equations.length) % equations.length].symbol, true];
    draw();
    const lit = canvas.querySelector(".current")?.getBoundingClientRect();
    const frame = canvas.getBoundingClientRect();
    if (lit) canvas.scrollLeft += (lit.left + lit.right - frame.left - frame.right) / 2;
  }

  function draw() {
    const at = position();
    const equation = equations[at];
    /** @type {(other: Equation, index: number) => boolean} */
    const isSolved = ({ phase }, index) => (stepping ? index <= at : phase !== "Update");
    explanation.ariaLive = state.clock.playing ? "off" : "polite";
    canvas.replaceChildren(drawGraph(trace, equations.filter(isSolved), equation));
    sum.replaceChildren(working(equation));
    const chain = equation.phase === "Backward" ? [arrivingGradient("Arriving gradient"), " × local slope. "] : [];
    reason.replaceChildren(...chain, `${idea(equation, trace)} ${whyNoNumbers(equation.working)}`.trimEnd());
    setText(count, stepping ? `${at + 1} of ${equations.length}` : "");
    setText(next, stepping ? "Next number" : "Go through it");
    back.hidden = !stepping;
    for (const phase of phases) phase.ariaPressed = String(stepping && phase.textContent === equation.phase);
  }

  return {
    element,
    /** @param {Trace} latest */
    show(latest) {
      trace = latest;
      equations = trace.equations;
      draw();
    },
    showEverything() {
      [symbol, stepping] = ["", false];
    },
  };
}
