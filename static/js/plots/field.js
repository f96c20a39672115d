/** These functions paint the picture of a network's output onto a canvas. */

import { classColour, colour, mix, pixel, rgb, signedColour, theme } from "../core/palette.js";

const SHADES = 64;
const ZOOM = 3; // logits are interpolated before they are coloured, which keeps the border smooth
const STRENGTH = 0.5; // of a class's colour where the network is sure; the points must stand out on it

/** @typedef {{classes: number, threshold?: number, range?: number[]}} Meaning */

/**
 * With classes, each pixel has the colour of the winner, deeper where the network is surer.
 * Without classes, the values in `range` run from orange to blue.
 * @param {HTMLCanvasElement} canvas @param {Picture} picture @param {Meaning} meaning
 */
export function paintField(canvas, picture, { classes, threshold = 0.5, range = [-1, 1] }) {
  const size = picture.side * ZOOM;
  if (canvas.width !== size || canvas.height !== size) canvas.width = canvas.height = size;
  const image = new ImageData(size, size);
  const pixels = new Uint32Array(image.data.buffer);
  const planes = enlarge(picture);

  if (!classes) {
    const [shades, scale] = [shadesOf("signed"), (2 * SHADES - 1) / (range[1] - range[0] || 1)];
    for (let at = 0; at < pixels.length; at++) {
      pixels[at] = shades[Math.min(Math.max((planes[0][at] - range[0]) * scale, 0), 2 * SHADES - 1) | 0];
    }
  } else {
    const shades = Array.from({ length: classes }, (_, index) => shadesOf(index));
    // With a single logit, class 1 wins where the logit is above the threshold's.
    if (classes === 2) planes.unshift(new Float32Array(size * size).fill(logit(threshold)));
    for (let at = 0; at < pixels.length; at++) {
      let [winner, best, second] = [0, planes[0][at], -Infinity];
      for (let index = 1; index < classes; index++) {
        const value = planes[index][at];
        second = Math.max(second, Math.min(value, best));
        if (value > best) winner = index;
        best = Math.max(best, value);
      }
      pixels[at] = shades[winner][Math.min((best - second) * (SHADES / 6), SHADES - 1) | 0];
    }
  }
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}

/** Return the picture's values in their own units. @param {Picture} picture */
export function valuesOf({ levels, low, high }) {
  const values = new Float32Array(levels.length);
  for (let at = 0; at < values.length; at++) values[at] = low + (levels[at] * (high - low)) / 255;
  return values;
}

/** @param {number} chance */
const logit = (chance) => Math.min(Math.max(Math.log(chance / (1 - chance)), -99), 99);

/** Interpolate each plane of the picture to ZOOM times its side. @param {Picture} picture */
function enlarge(picture) {
  const [{ side }, values] = [picture, valuesOf(picture)];
  const size = side * ZOOM;
  const positions = Float32Array.from({ length: size }, (_, at) => ((at + 0.5) / size) * (side - 1));
  const row = new Float32Array(side);
  return Array.from({ length: values.length / side ** 2 }, (_, plane) => {
    const large = new Float32Array(size * size);
    for (let y = 0; y < size; y++) {
      const above = (plane * side + (positions[y] | 0)) * side;
      const down = positions[y] % 1;
      for (let x = 0; x < side; x++) row[x] = values[above + x] * (1 - down) + values[above + side + x] * down;
      for (let x = 0; x < size; x++) {
        const left = positions[x] | 0;
        large[y * size + x] = row[left] + (row[left + 1] - row[left]) * (positions[x] - left);
      }
    }
    return large;
  });
}

/** @type {Map<string, Uint32Array>} */
const tables = new Map();

/** Return a class's shades, by how far its logit leads, or the shades from orange to blue.
 * @param {number | "signed"} kind */
function shadesOf(kind) {
  const key = `${theme()} ${kind}`;
  /** @param {number} shade */
  function of(shade) {
    if (kind === "signed") return signedColour(1.3 * STRENGTH * ((shade + 0.5) / SHADES - 1));
    const strength = 0.07 + (STRENGTH - 0.07) * Math.tanh((3 * shade) / SHADES);
    return mix(rgb(colour("surface")), rgb(classColour(kind)), strength);
  }
  const table = tables.get(key) ?? Uint32Array.from({ length: 2 * SHADES }, (_, shade) => pixel(of(shade)));
  tables.set(key, table);
  return table;
}
