/** Small pictures, each on a canvas of its own size that the browser enlarges. */

import { h, swatch } from "../core/dom.js";
import { classColour, pixel, signedColour, theme } from "../core/palette.js";

const GREYS = Uint32Array.from({ length: 256 }, (_, level) => pixel([level, level, level]));
/** @type {Record<string, Uint32Array>} */
const signedByTheme = {};

function signedShades() {
  signedByTheme[theme()] ??= GREYS.map((_, level) => pixel(signedColour((level - 128) / 127)));
  return signedByTheme[theme()];
}

/** @param {HTMLCanvasElement} canvas @param {Sheet} sheet @param {number} index */
export function paintTile(canvas, { levels, signed }, index) {
  const [, height, width, channels] = levels.shape;
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const [image, shades] = [new ImageData(width, height), signed ? signedShades() : GREYS];
  const pixels = new Uint32Array(image.data.buffer);
  for (let at = 0, from = index * pixels.length * channels; at < pixels.length; at++, from += channels) {
    pixels[at] = channels === 1 ? shades[levels[from]] : pixel([levels[from], levels[from + 1], levels[from + 2]]);
  }
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}

/** Add or remove children until there are just enough. Those that stay keep their focus.
 * @template {Element} T @param {Element} parent @param {number} count @param {() => T} make */
export function childrenOf(parent, count, make) {
  while (parent.children.length > count) parent.lastChild?.remove();
  while (parent.children.length < count) parent.append(make());
  return /** @type {T[]} */ ([...parent.children]);
}

/** A grid for `paintSheet`. @param {string} description */
export const tiles = (description) => h("div", { class: "tiles", role: "img", "aria-label": description });

/** @param {Element} grid @param {Sheet} sheet */
export function paintSheet(grid, sheet) {
  for (const [index, canvas] of childrenOf(grid, sheet.levels.shape[0], () => h("canvas")).entries()) {
    paintTile(canvas, sheet, index);
  }
}

/** What a sheet's colours mean. @param {Sheet} sheet */
export function keyOf({ signed, levels }) {
  if (!signed) return [h("span", {}, "Black is 0.")];
  if (levels.shape[3] > 1) return [h("span", {}, "Mid-grey is 0.")];
  return ["negative", "positive"].map((name, index) => h("span", {}, swatch(classColour(index)), name));
}

/** Return a CSV row for each row of pixels: its place in the array, counted from 1, and then its values.
 * @param {NumberArray} values @returns {number[][]} */
export function pixelRows(values) {
  const [width, ...outer] = values.shape.toReversed();
  return Array.from({ length: values.length / width }, (_, row) => {
    const place = outer.map(
      (size, at) => (Math.floor(row / outer.slice(0, at).reduce((a, b) => a * b, 1)) % size) + 1,
    );
    return [...place.reverse(), ...values.subarray(row * width, (row + 1) * width)];
  });
}

/** @param {number} width */
export const pixelHeadings = (width) => ["row", ...Array.from({ length: width }, (_, at) => `column ${at + 1}`)];
