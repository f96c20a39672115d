/** These functions draw the data points, and the fitted curve of a network with one input. */

import { sharpContext } from "../core/dom.js";
import { amount, date } from "../core/format.js";
import { clamp } from "../core/numbers.js";
import { classColour, colour, css, signedColour } from "../core/palette.js";
import { state } from "../core/state.js";
import { valuesOf } from "./field.js";

const FULL_WIDTH = 280;
const MOST_GROWTH = 1.6;

/** Return the function that writes a column's values. @param {string} name @returns {(value: number) => string} */
export const writerOf = (name) => (state.outline.settings["data.kinds"][name] === "date" ? date : amount);

/** Training points are filled, and validation points are rings.
 * @param {HTMLCanvasElement} canvas @param {DataPoints} points @param {number} classes */
export function drawPoints(canvas, points, classes) {
  const context = sharpContext(canvas);
  const place = placer(canvas, points.ranges);
  const [[low, high], inputs] = [points.targets, points.axes.length];
  // Points shrink with the plot and with their number, so that they never hide the boundary.
  const scale = Math.min(Math.min(canvas.clientWidth, canvas.clientHeight) / FULL_WIDTH, MOST_GROWTH);
  for (const split of [points.validation, points.train]) {
    const filled = split === points.train;
    const crowd = Math.max(split.y.length, points.train.y.length);
    const radius = scale * clamp(45 / Math.sqrt(crowd), 2.4, 6);
    split.y.forEach((y, row) => {
      // Along a curve, a point's height already gives its value.
      const level = inputs === 2 ? (2 * (y - low)) / (high - low || 1) - 1 : 1;
      const own = classes ? classColour(y) : css(signedColour(level));
      const upright = inputs === 2 ? split.at[2 * row + 1] : classes ? y / (classes - 1) : y;
      context.beginPath();
      context.arc(...place(split.at[inputs * row], upright), radius, 0, 2 * Math.PI);
      context.fillStyle = filled ? own : colour("surface");
      context.strokeStyle = filled ? colour(classes ? "surface" : "edge") : own;
      context.lineWidth = scale * (filled ? 0.6 : 1.4);
      context.fill();
      context.stroke();
    });
  }
}

/** @param {HTMLCanvasElement} canvas @param {Picture} picture @param {DataPoints} points @param {number} classes */
export function drawCurves(canvas, picture, points, classes) {
  const context = sharpContext(canvas);
  const place = placer(canvas, points.ranges);
  const [[left, right], { side }, values] = [points.ranges[0], picture, valuesOf(picture)];
  const planes = Array.from({ length: values.length / side }, (_, at) =>
    values.subarray(at * side, (at + 1) * side),
  );
  /** @param {number} z @param {number} at */
  const chance = (z, at) =>
    Math.exp(z) / planes.reduce((sum, other) => sum + Math.exp(other[at]), +(classes === 2));
  context.lineWidth = 2;
  planes.forEach((plane, index) => {
    context.beginPath();
    plane.forEach((z, at) => {
      context.lineTo(...place(left + ((right - left) * at) / (side - 1), classes ? chance(z, at) : z));
    });
    context.strokeStyle = classes > 2 ? classColour(index) : colour("ink");
    context.stroke();
  });
}

/** @param {HTMLCanvasElement} canvas @param {[number, number][]} ranges
 * @returns {(x: number, y: number) => [number, number]} */
export function placer({ clientWidth: width, clientHeight: height }, [[left, right], [bottom, top]]) {
  return (x, y) => [((x - left) / (right - left)) * width, ((top - y) / (top - bottom)) * height];
}
