/** A flag marks a change. A chart shows those of the run on screen, and those that only another charted run has. */

import { clipped } from "../core/format.js";
import { colour, runColour } from "../core/palette.js";
import { state } from "../core/state.js";
import { lastTime, uprightLines } from "../plots/axes.js";
import { plain } from "../plots/chart.js";
import { timeOf } from "./epochs.js";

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
function ownFlags({ id, name, title, flags }) {
  const ours = state.outline.flags;
  const firstUnlike = flags.findIndex(({ step, label }, at) => step !== ours[at]?.step || label !== ours[at].label);
  const { furthest } = state.clock.places[id];
  const own =
    firstUnlike < 0 ? [] : flags.slice(firstUnlike).filter(({ step, label }) => step <= furthest && label !== name);
  return byStep(own).map(({ step, label }) => ({
    step,
    label: label === title ? label : `${clipped(title, 14)}: ${label}`,
  }));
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
    ...others.flatMap((run) => newest(ownFlags(run), colour("ink"), run.id)),
  ];
  return inRows(labels, width);
}

/** Return a line at each of another run's own flags. @param {LoggedRun} run */
export function flagLines(run) {
  const steps = ownFlags(run).map(({ step }) => step);
  return steps.length ? [uprightLines(steps, { color: runColour(run.id), width: 1, dash: "3px,3px" }, run.id)] : [];
}

/** @param {Flag[]} flags @param {string} color @param {number} [run] if it is not the one on screen */
const newest = (flags, color, run) =>
  flags
    .map(({ step, label }) => ({ time: timeOf(step, run), label, color, edge: run ? runColour(run) : undefined }))
    .filter(({ time }) => time <= lastTime())
    .slice(-MOST_LABELS)
    .reverse();

/** Place the labels on up to three rows, so that none covers another. Earlier labels choose first.
 * @param {ReturnType<typeof newest>} labels @param {number} width */
function inRows(labels, width) {
  /** @type {[number, number][][]} */
  const rows = [[], [], []];
  return labels.flatMap(({ time, label: whole, color, edge }) => {
    const label = clipped(whole, Math.floor(width / 6.2));
    const [x, length] = [(time / lastTime()) * width, 6.2 * label.length + 10];
    const left = Math.max(x + length > width + 8 ? x - length : x, -40);
    const row = rows.findIndex((taken) => taken.every(([from, to]) => left >= to || left + length <= from));
    if (row < 0) return [];
    rows[row].push([left, left + length]);
    const place = { x: time, y: 1, yref: "paper", yanchor: "bottom", yshift: -18 * row };
    const look = { font: { color }, bgcolor: colour("raised"), bordercolor: edge, borderpad: 1, showarrow: false };
    return [{ ...place, ...look, xanchor: "left", xshift: left - x, text: plain(label) }];
  });
}
