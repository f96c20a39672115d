/** The optimisers' paths across a surface, and the arrows that make up each one's next step. */

import { sharpContext } from "../core/dom.js";
import { classColour, colour } from "../core/palette.js";
import { arrow, dot, pairs, strokePath } from "../plots/plane.js";
import { placer } from "../plots/scatter.js";

/** Each optimiser's place among the colours of classes. @type {Record<string, number>} */
export const RACERS = { sgd: 0, momentum: 1, nesterov: 5, adagrad: 4, rmsprop: 2, adam: 3 };
const ARROW_PIXELS = 52;

/** @param {string} name */
export const racerColour = (name) => classColour(RACERS[name]);

/** @param {number} reach @returns {[number, number][]} */
export const squareRanges = (reach) => [0, 1].map(() => [-reach, reach]);

/** @param {HTMLCanvasElement} canvas @param {Descent[]} descents @param {number} reach @param {number} step */
export function drawPaths(canvas, descents, reach, step) {
  const context = sharpContext(canvas);
  const place = placer(canvas, squareRanges(reach));
  const paths = descents.map(({ path }) => pairs(path).map((at) => place(...at)));
  context.lineJoin = "round";
  descents.forEach(({ optimiser }, at) => {
    context.strokeStyle = context.fillStyle = racerColour(optimiser);
    Object.assign(context, { lineWidth: 1.4, globalAlpha: 0.75 });
    strokePath(context, paths[at].slice(step));
    Object.assign(context, { lineWidth: 2.5, globalAlpha: 1 });
    strokePath(context, paths[at].slice(0, step + 1));
  });
  descents.forEach((descent, at) => {
    drawArrows(context, descent, paths[at][step], step);
    context.fillStyle = colour("surface");
    dot(context, paths[at][step], 6);
    context.fillStyle = racerColour(descent.optimiser);
    dot(context, paths[at][step], 4.5);
  });
}

/** Momentum's arrow and the gradient's, end to end, make the next step. Both are enlarged alike.
 * @param {CanvasRenderingContext2D} context @param {Descent} descent @param {number[]} from @param {number} step */
function drawArrows(context, { path, carried, gradients, arrival, optimiser }, from, step) {
  if (step >= (arrival ?? path.shape[0] - 1)) return;
  /** @param {NumberArray} values @param {number} at */
  const onScreen = (values, at) => [values[2 * at], -values[2 * at + 1]];
  const [here, next, kept] = [onScreen(path, step), onScreen(path, step + 1), onScreen(carried, step)];
  const pushed = next.map((value, axis) => value - here[axis] - kept[axis]);
  const scale = ARROW_PIXELS / Math.max(Math.hypot(...kept), Math.hypot(...pushed));
  const [first, second] = [kept, pushed].map((part) => part.map((value) => scale * value));

  // These divide each part of the gradient by its own size, so their push is not straight downhill.
  if (["adagrad", "rmsprop", "adam"].includes(optimiser)) {
    const slope = onScreen(gradients, step);
    Object.assign(context, { strokeStyle: colour("muted"), fillStyle: colour("muted"), lineWidth: 1 });
    arrow(
      context,
      from,
      slope.map((value) => (-0.6 * ARROW_PIXELS * value) / Math.hypot(...slope)),
      [1, 2],
    );
  }
  Object.assign(context, { strokeStyle: colour("ink"), fillStyle: colour("ink"), lineWidth: 1.6 });
  arrow(context, from, first, [5, 3]);
  arrow(context, [from[0] + first[0], from[1] + first[1]], second);
}
