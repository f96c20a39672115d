/** The diagram's edges: lines where there is room, and otherwise one bar between each layer and the next. */

import { short } from "../core/format.js";
import { classColour, colour } from "../core/palette.js";

/** @typedef {import("./layout.js").Block} Block */
/** @typedef {import("./layout.js").Place} Place */

const MOST_LINES = 480;
const DENSE = 100; // more lines than this between two layers are drawn thinner
const FAINTEST = 0.07; // a weaker line is grey

/**
 * All the lines of the unit in focus are drawn, even when other lines are left out.
 * @param {CanvasRenderingContext2D} context @param {NumberArray[]} matrices from each block to the next
 * @param {import("./layout.js").Layout} layout @param {Place | null} focus
 * @param {number[]} opacities of each layer's edges
 * @param {boolean[][]} dropped by block; a dropped unit has no lines
 * @returns {string} how to read them
 */
export function drawEdges(context, matrices, { blocks, gap, height, crowded }, focus, opacities, dropped) {
  const peak = Math.max(...matrices.map(largest));
  const isDense = matrices.some((matrix) => matrix.length > DENSE);
  const thickest = Math.min(isDense ? 2 : 4, 1.2 + gap / 40);
  const room = Math.floor(MOST_LINES / matrices.length);

  /** @param {number} layer @param {number[]} positions in its matrix @param {number} opacity */
  const lines = (layer, positions, opacity) => {
    const [matrix, from, to] = [matrices[layer], blocks[layer], blocks[layer + 1]];
    const between = (from.right + to.left) / 2;
    for (const at of positions.filter((at) => matrix[at])) {
      const [sender, receiver] = [Math.floor(at / to.ports.length), at % to.ports.length];
      if (dropped[layer]?.[sender] || dropped[layer + 1]?.[receiver]) continue;
      const [start, end] = [from.ports[sender], to.ports[receiver]];
      const strength = Math.min(Math.sqrt(Math.abs(matrix[at]) / peak), 1);
      context.globalAlpha = opacity * (0.25 + 0.75 * strength);
      context.lineWidth = 0.6 + (thickest - 0.6) * strength ** 1.6;
      context.strokeStyle = strength > FAINTEST ? classColour(Number(matrix[at] > 0)) : colour("muted");
      context.beginPath();
      context.moveTo(from.right, start);
      context.bezierCurveTo(between, start, between, end, to.left, end);
      context.stroke();
    }
    context.globalAlpha = 1;
  };

  const scale = crowded ? drawBars(context, matrices, blocks, height, opacities) : peak;
  matrices.forEach((matrix, layer) => {
    if (!crowded)
      lines(layer, strongest(matrix, room), (focus ? 0.2 : isDense ? 0.7 : 0.9) * (opacities[layer] ?? 1));
    if (focus?.layer !== layer && focus?.layer !== layer + 1) return;
    /** @param {number} at */
    const endOf = (at) => (focus.layer === layer ? Math.floor(at / matrix.shape[1]) : at % matrix.shape[1]);
    lines(
      layer,
      [...matrix.keys()].filter((at) => endOf(at) === focus.index),
      1,
    );
  });
  const thinned = matrices.some((matrix) => matrix.length > room);
  return `${crowded ? "Bars: RMS up" : thinned ? "The strongest, up" : "Up"} to ${short(scale, 2)}`;
}

/** @param {CanvasRenderingContext2D} context @param {NumberArray[]} matrices @param {Block[]} blocks
 * @param {number} height @param {number[]} opacities */
function drawBars(context, matrices, blocks, height, opacities) {
  const sizes = matrices.map((matrix) => Math.hypot(...matrix) / Math.sqrt(matrix.length));
  const peak = largest(sizes);
  context.fillStyle = colour("edge");
  sizes.forEach((size, layer) => {
    const [left, right] = [blocks[layer].right + 4, blocks[layer + 1].left - 4];
    const length = size && Math.max(Math.min(size / peak, 1) * height, 1);
    context.globalAlpha = opacities[layer] ?? 1;
    context.fillRect(left, (height - length) / 2, right - left, length);
  });
  context.globalAlpha = 1;
  return peak;
}

/** The positions of the largest values. @param {NumberArray} matrix @param {number} count */
function strongest(matrix, count) {
  const weakest = matrix.map(Math.abs).sort().at(-count) ?? 0;
  return [...matrix.keys()].filter((at) => Math.abs(matrix[at]) >= weakest).slice(0, count);
}

/** The largest size that has not overflowed. @param {Iterable<number>} values */
function largest(values) {
  let peak = 0;
  for (const value of values) if (Number.isFinite(value)) peak = Math.max(peak, Math.abs(value));
  return peak;
}
