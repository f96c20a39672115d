/** A picture with two labelled axes, and the marks that are drawn on such pictures. */

import { h, sharpContext } from "../core/dom.js";
import { amount } from "../core/format.js";

const FAR = 1e4; // pixels; a canvas drops a line whose end is much further away

export class Plane {
  /** The points or the contours go on one canvas, and whatever changes more often on the other. */
  back = h("canvas", { role: "img" });
  front = h("canvas");
  /** It says why there is nothing to see, or what is odd about it. */
  badge = h("span", { class: "plane-badge" });
  pictures = h("div", { class: "plane-pictures" }, this.back, this.front, this.badge);
  #axes = [h("div", { class: "axis" }), h("div", { class: "axis upright" })];
  element = h(
    "div",
    { class: "plane" },
    h("div", { class: "plane-frame" }, this.#axes[1], this.pictures, this.#axes[0]),
  );

  /** @param {string} description for a screen reader */
  constructor(description) {
    this.back.ariaLabel = description;
  }

  /** @param {number[][]} ranges @param {string[]} names @param {((value: number) => string)[]} writers */
  setAxes(ranges, names, writers = []) {
    this.#axes.forEach((element, axis) => {
      const [low, high] = (ranges[axis] ?? []).map((value) => (writers[axis] ?? amount)(value));
      const texts = [low, names[axis], high];
      if (texts.join("") !== element.textContent)
        element.replaceChildren(...texts.map((text) => h("span", {}, text)));
    });
  }

  clear() {
    for (const canvas of [this.back, this.front]) sharpContext(canvas);
    this.setAxes([], []);
  }
}

/** Return the pairs in an array of two columns. @param {NumberArray} values @returns {[number, number][]} */
export const pairs = (values) =>
  Array.from({ length: values.length / 2 }, (_, at) => [values[2 * at], values[2 * at + 1]]);

/** Join places with a line. It ends at the first that is far off the picture, or has overflowed.
 * @param {CanvasRenderingContext2D} context @param {number[][]} places in pixels */
export function strokePath(context, places) {
  context.beginPath();
  for (const [x, y] of places) {
    const excess = Math.max(Math.hypot(x, y) / FAR, 1);
    context.lineTo(x / excess, y / excess);
    if (excess !== 1) break;
  }
  context.stroke();
}

/** @param {CanvasRenderingContext2D} context @param {number[]} place @param {number} radius */
export function dot(context, [x, y], radius) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fill();
}

/** @param {CanvasRenderingContext2D} context @param {number[]} from @param {number[]} by @param {number[]} dashes */
export function arrow(context, [x, y], [across, down], dashes = []) {
  const length = Math.hypot(across, down);
  if (!(length > 2)) return;
  const head = Math.min(8, length);
  context.save();
  context.translate(x, y);
  context.rotate(Math.atan2(down, across));
  context.setLineDash(dashes);
  context.stroke(new Path2D(`M0 0H${length - head}`));
  context.fill(new Path2D(`M${length} 0l${-head} ${head / 2}v${-head}z`));
  context.restore();
}
