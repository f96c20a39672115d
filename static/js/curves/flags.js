/** A flag marks a change. A chart shows those of the run on screen, and those that only another charted run has. */

import { clipped } from "../core/format.js";
import { colour, runColour } from "../core/palette.js";
import { state } from "../core/state.js";
import { lastStep, uprightLines } from "../plots/axes.js";
import { plain } from "../plots/chart.js";

const MOST_LABELS = 9;
const MOST_AT_ONE_STEP = 3;

/** Return one flag for each step, which names the latest changes there. @param {Flag[]} flags @returns {Flag[]} */
function byStep(flags) {
  /** @type {Map<number, Set<string>>} */
  const labels = new Map();
  for (const { step, label } of flags) {
    const named = labels.get(step) ?? new Set();
    named.delete(label);
    labels.set(step, named.add(label));
  }
  return [...labels].map(([step, named]) => {
    const earlier = named.size > MOST_AT_ONE_STEP ? "…, " : "";
    return { step, label: earlier + [...named].slice(-MOST_AT_ONE_STEP).join(", ") };
  });
}

/** Return a run's flags from where it differs from the run on screen. A flag that is the run's name is left out.
 * @param {LoggedRun} run */
function ownFlags({ id, name, flags }) {
  const ours = state.outline.flags;
  const firstUnlike = flags.findIndex(({ step, label }, at) => step !== ours[at]?.step || label !== ours[at].label);
  const { furthest } = state.clock.places[id];
  const own =
    firstUnlike < 0 ? [] : flags.slice(firstUnlike).filter(({ step, label }) => step <= furthest && label !== name);
  return byStep(own).map(({ step, label }) => ({ step, label: `${clipped(name, 14)}: ${label}` }));
}

/** Return the labels of the newest flags. Those of another run are framed in its colour.
 * @param {number} width of the plot, in pixels @param {LoggedRun[]} [others] */
export function flagLabels(width, others = []) {
  const { divergence } = state.clock;
  const ours = byStep(state.outline.flags).filter(
    ({ label }, at, all) => label !== all[at + 1]?.label || !/points/.test(label),
  );
  const labels = [
    ...newest(divergence ? [{ step: divergence.step, label: "overflow" }] : [], colour("bad")),
    ...newest(ours, colour("ink")),
    ...others.flatMap((run) => newest(ownFlags(run), colour("ink"), runColour(run.id))),
  ];
  return inRows(labels, width);
}

/** Return a line at each of another run's own flags. @param {LoggedRun} run */
export function flagLines(run) {
  const steps = ownFlags(run).map(({ step }) => step);
  return steps.length ? [uprightLines(steps, { color: runColour(run.id), width: 1, dash: "3px,3px" })] : [];
}

/** @param {Flag[]} flags @param {string} color @param {string} [edge] */
const newest = (flags, color, edge) =>
  flags
    .filter(({ step }) => step <= lastStep())
    .slice(-MOST_LABELS)
    .reverse()
    .map((flag) => ({ ...flag, color, edge }));

/** Place the labels on up to three rows, so that none covers another. Earlier labels choose first.
 * @param {(Flag & {color: string, edge?: string})[]} labels @param {number} width */
function inRows(labels, width) {
  /** @type {[number, number][][]} */
  const rows = [[], [], []];
  return labels.flatMap(({ step, label, color, edge }) => {
    const [x, length] = [(step / lastStep()) * width, 6.2 * label.length + 10];
    const left = x + length > width + 50 ? x - length : x;
    const row = rows.findIndex((taken) => taken.every(([from, to]) => left >= to || left + length <= from));
    if (row < 0) return [];
    rows[row].push([left, left + length]);
    const place = { x: step, y: 1, yref: "paper", yanchor: "bottom", yshift: -18 * row };
    const look = { font: { color }, bgcolor: colour("raised"), bordercolor: edge, borderpad: 1, showarrow: false };
    return [{ ...place, ...look, xanchor: left < x ? "right" : "left", text: plain(label) }];
  });
}
