/** These functions draw contours of a square grid of values, which is given row by row from the top left. */

import { sharpContext } from "../core/dom.js";
import { short } from "../core/format.js";
import { clamp } from "../core/numbers.js";
import { colour, css, FONT, mix, pixel, rgb } from "../core/palette.js";

const LEVELS = 9;
const DECADES = 4; // the contours span at most this many
const LINE = 14; // the height of a label

/** Return the pieces of one contour, as x, y, x, y in shares of the picture. This is marching squares.
 * @param {ArrayLike<number>} values @param {number} level */
export function contour(values, level) {
  const side = Math.round(Math.sqrt(values.length));
  const corners = [0, 1, side + 1, side, 0]; // clockwise round a cell
  /** @type {number[][]} */
  const pieces = [];
  for (let row = 0; row < side - 1; row++) {
    for (let column = 0; column < side - 1; column++) {
      const [at, ends] = [row * side + column, /** @type {number[]} */ ([])];
      for (let edge = 0; edge < 4; edge++) {
        const [from, to] = [at + corners[edge], at + corners[edge + 1]];
        if (values[from] < level === values[to] < level) continue;
        const share = (level - values[from]) / (values[to] - values[from]);
        const along = (/** @type {number} */ a, /** @type {number} */ b) => (a + share * (b - a)) / (side - 1);
        ends.push(along(from % side, to % side), along(Math.floor(from / side), Math.floor(to / side)));
      }
      while (ends.length) pieces.push(ends.splice(0, 4));
    }
  }
  return pieces;
}

/** @param {CanvasRenderingContext2D} context @param {number[][]} pieces */
export function strokePieces(context, pieces) {
  const { clientWidth: width, clientHeight: height } = context.canvas;
  context.beginPath();
  for (const [x0, y0, x1, y1] of pieces) {
    context.moveTo(x0 * width, y0 * height);
    context.lineTo(x1 * width, y1 * height);
  }
  context.stroke();
}

/** Shade a grid of losses, more deeply where they are higher, and add labelled contours at equal ratios.
 * @param {HTMLCanvasElement} canvas @param {NumberArray} losses
 * @param {number[][]} avoided places that no label may cover, in pixels */
export function paintLosses(canvas, losses, avoided) {
  const context = sharpContext(canvas);
  let [low, high] = [Infinity, 0];
  for (const loss of losses) if (loss < Infinity) [low, high] = [Math.min(low, loss), Math.max(high, loss)];
  low = Math.max(low, high / 10 ** DECADES);
  if (!(high > low)) return;
  shade(context, losses, low, high);

  const ratio = (high / low) ** (1 / (LEVELS + 1));
  const digits = clamp(Math.ceil(-Math.log10(ratio - 1) + 0.8), 1, 7);
  const levels = new Set(Array.from({ length: LEVELS }, (_, at) => +(low * ratio ** (at + 1)).toPrecision(digits)));
  const contours = [...levels].map((level) => ({ text: short(level, digits), pieces: contour(losses, level) }));
  context.strokeStyle = css(rgb(colour("muted")), 0.45);
  for (const { pieces } of contours) strokePieces(context, pieces);

  const { clientWidth: width, clientHeight: height } = canvas;
  const taken = [...avoided];
  for (const { text, pieces } of contours) {
    const gap = 10 + 7 * text.length; // about the width of a label
    // Paths start on the left, so each label goes as far to the right as there is room.
    const [place] = pieces
      .map(([x, y]) => [x * width, y * height])
      .filter(([x, y]) => Math.min(x, width - x) > gap / 2 && Math.min(y, height - y) > LINE / 2)
      .filter(([x, y]) => taken.every(([a, b]) => Math.abs(x - a) > gap || Math.abs(y - b) > LINE))
      .sort((one, other) => other[0] - other[1] / 2 - (one[0] - one[1] / 2));
    if (!place) continue;
    taken.push(place);
    label(context, text, place, colour("muted"));
  }
}

/** @param {CanvasRenderingContext2D} context @param {NumberArray} losses @param {number} low @param {number} high */
function shade(context, losses, low, high) {
  const [side, from, to] = [losses.shape[0], rgb(colour("surface")), rgb(colour("train"))];
  const shades = Uint32Array.from({ length: 64 }, (_, at) => pixel(mix(from, to, (0.24 * at) / 63)));
  const image = new ImageData(side, side);
  const pixels = new Uint32Array(image.data.buffer);
  losses.forEach((loss, at) => {
    const share = loss < high ? Math.log(Math.max(loss / low, 1)) / Math.log(high / low) : 1;
    pixels[at] = shades[Math.round(63 * share)];
  });
  const small = new OffscreenCanvas(side, side);
  small.getContext("2d")?.putImageData(image, 0, 0);
  // A value stands at the middle of its pixel.
  context.drawImage(
    small,
    0.5,
    0.5,
    side - 1,
    side - 1,
    0,
    0,
    context.canvas.clientWidth,
    context.canvas.clientHeight,
  );
}

/** Write a word on a picture, with a rim that keeps it readable.
 * @param {CanvasRenderingContext2D} context @param {string} text @param {number[]} place @param {string} ink */
export function label(context, text, [x, y], ink) {
  context.save();
  Object.assign(context, {
    font: FONT,
    textAlign: "center",
    textBaseline: "middle",
  });
  Object.assign(context, { fillStyle: ink, strokeStyle: colour("surface"), lineWidth: 3, lineJoin: "round" });
  context.strokeText(text, x, y);
  context.fillText(text, x, y);
  context.restore();
}
