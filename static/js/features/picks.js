/** A pick, such as the threshold, belongs to the run or to the columns that it was made for. */

import { on, pick, state } from "../core/state.js";
import { Measured, thisRun } from "../results/measured.js";

/**
 * @param {string} name @param {Partial<typeof state.picked>} blank
 * @param {EventName} event after which the conditions may differ @param {Measured<object>["conditions"]} conditions
 */
function keep(name, blank, event, conditions) {
  /** @type {Measured<typeof blank>} */
  const picks = new Measured(conditions, name);
  const now = () => Object.fromEntries(Object.keys(blank).map((key) => [key, Reflect.get(state.picked, key)]));
  const differ = () => state.outline && JSON.stringify(now()) !== JSON.stringify(picks.value ?? blank);
  // Another feature may have loaded first, and picked for this run already.
  if (differ() && !picks.value) picks.record(now());
  on(event, () => differ() && pick(picks.value ?? blank));
  on("picked", () => differ() && picks.record(now()));
}

keep("picks", { threshold: 0.5, neuron: null }, "run", thisRun);
keep("slice", { axes: null }, "outline", () => ({ columns: state.outline.data.columns }));
