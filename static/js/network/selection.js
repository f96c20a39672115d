/** The chosen neuron. A hidden one is also put in the large plot, which otherwise shows the output. */

import { pick, state } from "../core/state.js";

let outputUnit = 0;

/** A layer and a unit, counted from 1, if the network has them. @returns {[number, number] | null} */
export function chosen() {
  const { layers } = state.outline;
  const [layer, unit] = state.picked.neuron ?? [layers.length, outputUnit];
  return unit && unit <= layers[layer - 1]?.units ? [layer, unit] : null;
}

/** @param {[number, number] | null} neuron */
export function choose(neuron) {
  outputUnit = neuron?.[0] === state.outline.layers.length ? neuron[1] : 0;
  pick({ neuron: outputUnit ? null : neuron });
}
