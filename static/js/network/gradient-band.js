/** The band under the diagram. It shows how large each layer's gradient is, on its way back from the output. */

import { short } from "../core/format.js";
import { clamp } from "../core/numbers.js";
import { colour, css, FONT, rgb } from "../core/palette.js";

/** The band and its numbers are this many pixels high. */
export const BAND_HEIGHT = 34;
const THICKEST = 16;
const DECADES = 8; // the band is thickest at a norm of 1, and thinnest at 1e-8
const HUGE = 1e3; // the gradient chart shades its axis from here too
const NUMBER_ROOM = 50;

/** Put a gradient norm on a log scale from 0 to 1. Null is an overflow. @param {number | null} norm */
export const strengthOf = (norm) => (norm === null ? 1 : clamp(1 + Math.log10(norm) / DECADES, 0, 1));

/**
 * @param {CanvasRenderingContext2D} context @param {(number | null)[]} norms of each layer, the input's first
 * @param {number[]} places where each layer's weights lie @param {{left: number, right: number, top: number}} box
 */
export function drawBand(context, norms, places, { left, right, top }) {
  const middle = top + THICKEST / 2 + 2;
  /** @param {number | null} norm */
  const half = (norm) => (1 + (THICKEST - 1) * strengthOf(norm) ** 2) / 2;
  const isHuge = (/** @type {number | null} */ norm) => norm === null || norm > HUGE;

  const paint = context.createLinearGradient(left, 0, right, 0);
  norms.forEach((norm, layer) => {
    const opacity = norm === 0 ? 0 : 0.1 + 0.75 * strengthOf(norm) ** 2;
    paint.addColorStop(
      (places[layer] - left) / (right - left),
      css(rgb(colour(isHuge(norm) ? "bad" : "gradient")), opacity),
    );
  });
  // It ends in a point on the left, since the gradient travels that way.
  const upper = [
    [Math.min(left + 12, places[0]), half(norms[0])],
    ...norms.map((norm, layer) => [places[layer], half(norm)]),
    [right, half(norms[norms.length - 1])],
  ];
  context.beginPath();
  context.moveTo(left, middle);
  for (const [x, y] of upper) context.lineTo(x, middle - y);
  for (const [x, y] of upper.toReversed()) context.lineTo(x, middle + y);
  Object.assign(context, { fillStyle: paint }).fill();

  Object.assign(context, { font: FONT, textAlign: "left", textBaseline: "middle", fillStyle: colour("gradient") });
  context.fillText("Gradient", 0, middle);
  context.textAlign = "center";
  // The first and the last layer always have a number, and the others have one where there is room.
  let taken = -Infinity;
  norms.forEach((norm, layer) => {
    const [x, toLast] = [places[layer], places[places.length - 1] - places[layer]];
    if (x - taken < NUMBER_ROOM || (layer && toLast && toLast < NUMBER_ROOM)) return;
    context.fillStyle = colour(isHuge(norm) ? "bad" : "muted");
    context.fillText(short(norm, norm && norm < 1e-3 ? 1 : 2), x, top + BAND_HEIGHT - 7);
    taken = x;
  });
}
