/** The graph's panel, which goes through its numbers one at a time. */

import { send } from "../core/connection.js";
import { button, h, panel, setText } from "../core/dom.js";
import { state } from "../core/state.js";
import { drawGraph } from "./graph.js";
import {
  arrivingGradient,
  BEYOND_A_CALCULATOR,
  followed,
  idea,
  lacksNumbers,
  wiresOf,
  working,
} from "./working.js";

const PHASES = ["Forward", "Loss", "Backward", "Update"];

/** @param {(weight: Weight) => void} follow called when a weight is clicked */
export function stepper(follow) {
  /** @type {Trace} */
  let trace;
  /** @type {Move[]} */
  let moves = [];
  /** The present move. Until there is one, it is the followed weight's gradient. */
  let symbol = "";
  /** Whether the numbers after the present move are hidden. */
  let stepping = false;

  const phases = PHASES.map((name) => button(name, () => go(moves.findIndex((move) => move.phase === name))));
  const back = button("Previous number", () => go(position() - 1));
  const next = button("Next number", () => go(stepping ? position() + 1 : 0), { class: "primary" });
  const count = h("span", { class: "note" });
  const sum = h("p", { "data-testid": "working" });
  const reason = h("p", { class: "note" });
  const telling = h("div", { class: "telling" }, sum, reason);
  const canvas = h("div", { class: "graph scrolls", tabIndex: 0, role: "img", "aria-label": "Computation graph" });
  const controls = h("div", { class: "row" }, phases, h("span", { class: "spacer" }), count, back, next);
  const { element, note } = panel("Computation graph", controls, telling, canvas);
  note.append("Values are above the edges, and ", arrivingGradient("gradients"), " below. Click any of them.");

  // The drawing is replaced while the run plays, so a press may never become a click.
  canvas.onpointerdown = ({ target }) => {
    const name = /** @type {Element} */ (target).closest("[data-wire]")?.getAttribute("data-wire");
    if (!name) return;
    const { weight } = wiresOf(trace)[name];
    if (weight) follow(weight);
    const move = moves.findLast(({ wire, phase }) => wire === name && phase !== "Update");
    [symbol, stepping] = [move?.symbol ?? symbol, false];
    draw();
  };

  function position() {
    const chosen = moves.findIndex((move) => move.symbol === symbol);
    return chosen < 0 ? moves.findIndex((move) => move.wire === followed(trace).name) : chosen;
  }

  /** Pause the run, since numbers that are being read should hold still. @param {number} to */
  function go(to) {
    if (!moves.length) return;
    if (state.clock.playing) send("pause");
    [symbol, stepping] = [moves[(to + moves.length) % moves.length].symbol, true];
    draw();
    const lit = canvas.querySelector(".current")?.getBoundingClientRect();
    const frame = canvas.getBoundingClientRect();
    if (lit) canvas.scrollLeft += (lit.left + lit.right - frame.left - frame.right) / 2;
  }

  function draw() {
    const at = position();
    const move = moves[at];
    /** @type {(other: Move, index: number) => boolean} */
    const isMade = ({ phase }, index) => (stepping ? index <= at : phase !== "Update");
    telling.ariaLive = state.clock.playing ? "off" : "polite";
    canvas.replaceChildren(drawGraph(trace, moves.filter(isMade), move));
    sum.replaceChildren(working(move));
    const chain = move.phase === "Backward" ? [arrivingGradient("Arriving gradient"), " × local slope. "] : [];
    reason.replaceChildren(
      ...chain,
      idea(move, trace),
      lacksNumbers(move.working) ? ` ${BEYOND_A_CALCULATOR}` : "",
    );
    setText(count, stepping ? `${at + 1} of ${moves.length}` : "");
    setText(next, stepping ? "Next number" : "Go through it");
    back.hidden = !stepping;
    for (const phase of phases) phase.ariaPressed = String(stepping && phase.textContent === move.phase);
  }

  return {
    element,
    /** @param {Trace} latest */
    show(latest) {
      trace = latest;
      moves = trace.moves;
      draw();
    },
    showEverything() {
      [symbol, stepping] = ["", false];
    },
  };
}
