/** The chosen neuron. If it is in a hidden layer, the large plot shows it in place of the output. */

import { pick, state } from "../core/state.js";
import { Measured, thisRun } from "../results/measured.js";

/** @type {Measured<number>} */
const outputUnit = new Measured(thisRun, "output unit");

/** Return its layer and unit, counted from 1, if the network has them. @returns {[number, number] | null} */
export function chosen() {
  const { layers } = state.outline;
  const [layer, unit] = state.picked.neuron ?? [layers.length, outputUnit.value];
  return unit && unit <= layers[layer - 1]?.units ? [layer, unit] : null;
}

/** @param {[number, number] | null} neuron */
export function choose(neuron) {
  outputUnit.record(neuron?.[0] === state.outline.layers.length ? neuron[1] : 0);
  pick({ neuron: outputUnit.value ? null : neuron });
}

/** Work on the chosen neuron may fork the run or start another. The neuron then stays chosen in the new run.
 * @param {() => Promise<unknown>} work */
export async function keepingChoice(work) {
  const [neuron, run] = [chosen(), state.outline.active];
  await work();
  if (!neuron || run === state.outline.active) return;
  choose([neuron[0], Math.min(neuron[1], state.outline.layers[neuron[0] - 1]?.units ?? 1)]);
}
