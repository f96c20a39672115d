/** The attention maps and the gates are both heat maps over positions, drawn on one canvas for each panel. */

import { h, setText, sharpContext } from "../core/dom.js";
import { colour, css, FONT, mix, pixel, rgb } from "../core/palette.js";
import { symbolOf } from "./example.js";

/** @typedef {{left: number, top: number, width: number, height: number}} Box */
/** @typedef {{values: ArrayLike<number>, rows: number, columns: number}} Matrix */
/** @typedef {(value: number) => import("../core/palette.js").Rgb} Scale */

export const LABEL = 14; // the room that a line of text takes
const SYMBOL_FONT = "ui-monospace, Menlo, Consolas, monospace";
const SMALLEST_SYMBOL = 7;
const STEPS = 100; // a scale has this many colours on each side of 0
const source = h("canvas");

/** From the background at 0 to the accent at 1. @type {Scale} */
export const shareColour = (share) => mix(rgb(colour("raised")), rgb(colour("accent")), Math.max(share, 0));

export class Heatmaps {
  /** The caption explains the picture, or reads out the cell under the pointer. */
  caption = h("p", { class: "note caption-line" });
  /** @type {(Box & Matrix & {describe: (row: number, column: number, value: number) => string})[]} */
  #maps = [];
  #explanation = "";
  /** @type {PointerEvent | null} */
  #pointer = null;

  /** @param {string} description */
  constructor(description) {
    this.canvas = h("canvas", { class: "drawing", role: "img", "aria-label": description });
    this.context = sharpContext(this.canvas);
    /** @param {PointerEvent | null} event */
    const point = (event) => {
      this.#pointer = event;
      this.explain(this.#explanation);
    };
    this.canvas.onpointermove = this.canvas.onpointerdown = point;
    this.canvas.onpointerleave = (event) => event.pointerType === "touch" || point(null);
  }

  /** Clear the canvas, and return its size. */
  begin() {
    this.context = sharpContext(this.canvas);
    Object.assign(this.context, { imageSmoothingEnabled: false, textBaseline: "middle" });
    this.#maps = [];
    return { width: this.canvas.clientWidth, height: this.canvas.clientHeight };
  }

  /** Draw values from −1 to 1. One that has overflowed is drawn in the colour of errors.
   * @param {Box} box @param {Matrix} matrix @param {Scale} scale
   * @param {(row: number, column: number, value: number) => string} describe */
  map(box, matrix, scale, describe) {
    const shades = Uint32Array.from({ length: 2 * STEPS + 1 }, (_, at) => pixel(scale(at / STEPS - 1)));
    const [image, overflow] = [new ImageData(matrix.columns, matrix.rows), pixel(rgb(colour("bad")))];
    const pixels = new Uint32Array(image.data.buffer);
    for (let at = 0; at < pixels.length; at++) {
      pixels[at] = shades[Math.round((matrix.values[at] + 1) * STEPS)] ?? overflow;
    }
    Object.assign(source, { width: matrix.columns, height: matrix.rows });
    source.getContext("2d")?.putImageData(image, 0, 0);
    this.context.drawImage(source, box.left, box.top, box.width, box.height);
    this.#maps.push({ ...box, ...matrix, describe });
  }

  /** @param {string} text @param {number} x @param {number} y @param {CanvasTextAlign} align */
  label(text, x, y, align = "left", name = "muted") {
    Object.assign(this.context, { font: FONT, textAlign: align, fillStyle: colour(name) }).fillText(text, x, y);
  }

  /** Write the symbols along a map's top or its left side. If they do not fit, number its first and last position.
   * @param {ArrayLike<number>} ids @param {Box} box @param {"top" | "left"} side */
  symbols(ids, { left, top, width, height }, side) {
    const step = (side === "top" ? width : height) / ids.length;
    const [x, y] = [left - LABEL / 2, top - LABEL / 2];
    const size = Math.min(side === "top" ? 1.4 * step : step, 13);
    if (size < SMALLEST_SYMBOL) {
      if (side === "left") return;
      this.label("position 1", left, y);
      return this.label(String(ids.length), left + width, y, "right");
    }
    Object.assign(this.context, {
      font: `${size}px ${SYMBOL_FONT}`,
      textAlign: "center",
      fillStyle: colour("ink"),
    });
    Array.from(ids, symbolOf).forEach((symbol, at) => {
      if (side === "top") this.context.fillText(symbol, left + (at + 0.5) * step, y);
      else this.context.fillText(symbol, x, top + (at + 0.5) * step);
    });
  }

  /** Draw a colour key from `low` to 1, which ends at (right, y).
   * @param {Scale} scale @param {number} low @param {string[]} names @param {number} right @param {number} y */
  key(scale, low, [lowName, highName], right, y) {
    this.label(highName, right, y, "right");
    const [length, end] = [48, right - this.context.measureText(highName).width - 4];
    for (let at = 0; at < length; at++) {
      this.context.fillStyle = css(scale(low + ((1 - low) * at) / (length - 1)));
      this.context.fillRect(end - length + at, y - 4, 1.5, 8);
    }
    this.label(lowName, end - length - 4, y, "right");
  }

  /** @param {string} explanation */
  explain(explanation) {
    this.#explanation = explanation;
    setText(this.caption, this.#readOut() ?? explanation);
  }

  #readOut() {
    if (!this.#pointer) return null;
    const { offsetX: x, offsetY: y } = this.#pointer;
    for (const { left, top, width, height, rows, columns, values, describe } of this.#maps) {
      const [row, column] = [Math.floor(((y - top) / height) * rows), Math.floor(((x - left) / width) * columns)];
      const isInside = row >= 0 && row < rows && column >= 0 && column < columns;
      if (isInside) return describe(row, column, values[row * columns + column]);
    }
    return null;
  }
}

/** "“a” (position 3)" @param {ArrayLike<number>} ids @param {number} at */
export const symbolAt = (ids, at) => `“${symbolOf(ids[at])}” (position ${at + 1})`;

/** Offer a choice among several layers. With only one, the select is hidden.
 * @param {HTMLSelectElement} select @param {number} count @param {string} noun */
export function offer(select, count, noun) {
  select.hidden = count < 2;
  if (select.length === count) return;
  const chosen = Math.max(select.selectedIndex, 0);
  select.replaceChildren(...Array.from({ length: count }, (_, at) => h("option", {}, `${noun} ${at + 1}`)));
  select.selectedIndex = Math.min(chosen, count - 1);
}
