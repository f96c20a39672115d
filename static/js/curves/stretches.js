/** After a change of loss or activation, a curve measures something else. So each stretch is drawn apart and named. */

import { colour, css, rgb } from "../core/palette.js";
import { state } from "../core/state.js";
import { lastTime } from "../plots/axes.js";
import { timeOf } from "./epochs.js";

/** @typedef {{from: number, to: number, name: string}} Span */
/** @typedef {{x: number[], y: (number | null)[]}} Line */

const MOST_NAMED = 8;

/** Return the stretches that a run has reached, joined where they have the same name. The last has no end.
 * @param {LoggedRun} run @param {(stretch: Stretch) => string} nameOf */
export function spansOf({ id, stretches }, nameOf) {
  /** @type {Span[]} */
  const spans = [];
  for (const stretch of reached(id, stretches)) {
    const [last, name] = [spans.at(-1), nameOf(stretch)];
    if (name === last?.name) continue;
    if (last) last.to = stretch.step;
    spans.push({ from: stretch.step, to: Infinity, name });
  }
  return spans;
}

/** Return the stretches that a run has spent a step in, or is in now.
 * @param {number} run @param {Stretch[]} stretches */
export function reached(run, stretches) {
  const { furthest } = state.clock.places[run];
  return stretches.filter(({ step }, at) => step <= furthest && step !== stretches[at + 1]?.step);
}

/** @param {Span[]} spans @param {number} step */
export const spanAt = (spans, step) => spans.findLast(({ from }) => from <= step) ?? spans[0];

/** Put a gap in a line where each span begins. Of the rows at that step, only the last was measured after the change.
 * @param {Line} line @param {Span[]} spans @returns {Line} */
export function withGaps({ x, y }, spans) {
  /** @type {Line} */
  const pieces = { x: [], y: [] };
  x.forEach((step, at) => {
    if (step === x[at + 1] && step === spanAt(spans, step).from) return;
    if (pieces.x.length && spanAt(spans, step).from > pieces.x[pieces.x.length - 1]) {
      pieces.x.push(step);
      pieces.y.push(null);
    }
    pieces.x.push(step);
    pieces.y.push(y[at]);
  });
  return pieces;
}

/** Keep another run's line only where it measures the same thing as the run on screen.
 * @param {Line} line @param {Span[]} theirs @param {Span[]} ours @returns {Line} */
export function whereAlike(line, theirs, ours) {
  const { x, y } = withGaps(line, theirs);
  return { x, y: y.map((value, at) => (spanAt(theirs, x[at]).name === spanAt(ours, x[at]).name ? value : null)) };
}

/** If the spans differ, name each one, and shade those that are unlike the present one.
 * @param {Span[]} spans @param {number} width of the plot, in pixels @param {0 | 1} y the foot of the plot, or above it */
export function spanMarks(spans, width, y) {
  if (spans.length < 2) return { shapes: [], annotations: [] };
  const [present, last] = [spanAt(spans, state.clock.step), lastTime()];
  const shown = spans.map((span) => ({ ...span, from: timeOf(span.from), to: Math.min(timeOf(span.to), last) }));
  const path = shown
    .filter(({ name }) => name !== present.name)
    .map(({ from, to }) => `M${from},0V1H${to}V0Z`)
    .join("");
  const fillcolor = css(rgb(colour("muted")), 0.1);
  const annotations = shown
    .filter(({ from, to, name }) => ((to - from) / last) * width > 3 * name.length)
    .slice(-MOST_NAMED)
    .map(({ from, name }) => ({ x: from, xanchor: "left", y, yref: "paper", yanchor: "bottom", text: name }))
    .map((place) => ({ ...place, showarrow: false, font: { color: colour("ink") }, bgcolor: colour("raised") }));
  return {
    shapes: [{ type: "path", path, yref: "paper", fillcolor, line: { width: 0 }, layer: "below" }],
    annotations,
  };
}
