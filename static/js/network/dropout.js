/** The diagram fades the units that dropout takes out of the next step, for the first example of its batch. */

import { whole } from "../core/format.js";
import { colour } from "../core/palette.js";
import { isConcealed, isMoving, state } from "../core/state.js";

const HOLD_MS = 700; // a new mask in every frame would only flicker

export class Masks {
  /** For each column, a flag for each unit of its layer. @type {DiagramColumn["dropped"][]} */
  flags = [];
  /** What the legend says of them. */
  words = "";
  #shape = "";
  #nextAt = 0;

  /** While the run plays, a mask stays for a while, under the number of its step. @param {DiagramColumns} sent */
  take({ columns, step }) {
    const flags = isConcealed() ? [] : columns.map(({ dropped }) => dropped);
    const shape = String([state.outline.active, ...flags.map((units) => units?.length)]);
    if (isMoving() && performance.now() < this.#nextAt && shape === this.#shape) return;
    [this.flags, this.#shape, this.#nextAt] = [flags, shape, performance.now() + HOLD_MS];
    this.words = this.flags.some(Boolean) ? `dropped in step ${whole(step + 1)}` : "";
  }

  /** Say, for each column, which of its shown units are dropped. @param {DiagramColumn[]} columns */
  shown(columns) {
    return columns.map(({ first, pictures }, layer) =>
      Array.from({ length: pictures.shape[0] }, (_, index) => Boolean(this.flags[layer]?.[first - 1 + index])),
    );
  }
}

/** @param {CanvasRenderingContext2D} context @param {boolean[][]} dropped @param {import("./layout.js").Block[]} blocks */
export function drawDropped(context, dropped, blocks) {
  const frames = new Path2D();
  blocks.forEach(({ tiles }, layer) => {
    for (const { x, y, size } of tiles.filter((_, index) => dropped[layer][index])) frames.rect(x, y, size, size);
  });
  Object.assign(context, { globalAlpha: 0.88, fillStyle: colour("surface") }).fill(frames);
  Object.assign(context, { globalAlpha: 1, lineWidth: 2, strokeStyle: colour("surface") }).stroke(frames);
  context.setLineDash([3, 2]);
  Object.assign(context, { lineWidth: 1.2, strokeStyle: colour("muted") }).stroke(frames);
  context.setLineDash([]);
}
