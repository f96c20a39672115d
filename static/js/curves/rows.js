/** These functions turn recorded curves into the rows of a CSV file. */

import { curve, state } from "../core/state.js";
import { withNote } from "../files/csv.js";
import { timeOf, timeUnit } from "./epochs.js";

/** @typedef {{x: number[], y: (number | null)[]}} Line */

const THINNED = "a long run keeps only the lowest and the highest of its older measurements";

/**
 * Return a row for each step at which anything was measured. After a change, it has the later of that step's values.
 * @param {string[]} names of the lines @param {{run: LoggedRun, lines: (Line | undefined)[]}[]} runs
 */
export function rowsByStep(names, runs) {
  const inEpochs = timeUnit() === "epoch";
  const rows = runs.flatMap(({ run, lines }) => {
    const values = lines.map((line) => new Map(line?.x.map((step, at) => [step, line.y[at] ?? Infinity])));
    const steps = [...new Set(values.flatMap((byStep) => [...byStep.keys()]))].sort((a, b) => a - b);
    const time = (/** @type {number} */ step) => (inEpochs ? [step, timeOf(step, run.id)] : [step]);
    return steps.map((step) => [run.title, ...time(step), ...values.map((byStep) => byStep.get(step))]);
  });
  // The batch loss is recorded at every step, so it is the first curve to be thinned.
  const isThinned = curve("batch_loss").steps.length < state.clock.furthest;
  return withNote([["run", "step", ...(inEpochs ? ["epoch"] : []), ...names], ...rows], isThinned && THINNED);
}
