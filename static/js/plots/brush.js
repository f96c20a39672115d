/** The boundary's legend. On generated data its entries are brushes that add and erase points. */

import { send } from "../core/connection.js";
import { button, h, swatch } from "../core/dom.js";
import { short } from "../core/format.js";
import { classColour } from "../core/palette.js";
import { state } from "../core/state.js";

const SPACING = 0.03; // between the points of a stroke, as a share of the plot's width
const ERASER = 0.05;
const MOST_POINTS = 2000; // in one change
const MOST_NAMED = 10;

export class Brush {
  element = h("div", { class: "legend" });
  /** The target to draw, "erase", or null. @type {number | "erase" | null} */
  #tool = null;
  /** @type {DataPoints | null} */
  #points = null;
  /** @type {number[][]} */
  #stroke = [];
  /** The page draws the stroke itself until the server has it. */
  #trail = h("div");
  #last = [Infinity, Infinity];
  #listed = "";

  /** @param {HTMLElement} surface */
  constructor(surface) {
    this.surface = surface;
    surface.addEventListener("pointerdown", (event) => {
      if (this.#tool === null || event.target instanceof HTMLButtonElement) return;
      [this.#last, this.#trail] = [[Infinity, Infinity], surface.appendChild(h("div", { class: "stroke" }))];
      surface.setPointerCapture(event.pointerId);
      this.#touch(event);
    });
    surface.addEventListener("pointermove", (event) => this.#touch(event));
    surface.addEventListener("lostpointercapture", () => this.#finish());
  }

  /** @param {DataPoints} points */
  show(points) {
    this.#points = points;
    const { classes, drawable, held_out, target: predicted } = state.outline.data;
    const entries = classes.length
      ? classes.slice(0, MOST_NAMED).map((name, index) => ({ name, target: index }))
      : points.targets.map((value) => ({ name: short(value, 2), target: Number(value.toPrecision(2)) }));
    const listed = JSON.stringify([entries, drawable, held_out, predicted]);
    if (listed === this.#listed) return;
    this.#listed = listed;
    const marks = entries.map(({ name, target }, index) => {
      const label = [swatch(classColour(index)), name];
      return drawable ? this.#toolButton(label, `Draw points of ${name}`, target) : h("span", {}, label);
    });
    const tools = drawable
      ? [h("span", { class: "note" }, "Draw"), ...marks, this.#toolButton(["Erase"], "Erase points", "erase")]
      : [...(classes.length ? [] : [h("span", { class: "note" }, predicted)]), ...marks];
    const hasRings = held_out && classes.length < 4;
    const rings = h("span", { class: "note", style: "margin: 0 0 0 auto" }, hasRings && "○ validation");
    this.element.replaceChildren(...tools, rings);
    this.#choose(null);
  }

  /** @param {(Node | string)[]} label @param {string} name @param {number | "erase"} tool */
  #toolButton(label, name, tool) {
    const properties = { class: "quiet", title: name, "aria-label": name, "data-tool": tool };
    return button(label, () => this.#choose(this.#tool === tool ? null : tool), properties);
  }

  /** @param {number | "erase" | null} tool */
  #choose(tool) {
    this.#tool = tool;
    this.surface.classList.toggle("drawing", tool !== null);
    for (const each of this.element.querySelectorAll("button"))
      each.ariaPressed = String(each.dataset.tool === `${tool}`);
  }

  /** @param {PointerEvent} event */
  #touch({ pointerId, buttons, clientX, clientY }) {
    if (this.#tool === null || buttons !== 1 || !this.#points || !this.surface.hasPointerCapture(pointerId)) return;
    const box = this.surface.getBoundingClientRect();
    const at = [(clientX - box.left) / box.width, (box.bottom - clientY) / box.height];
    if (at.some((share) => share < 0 || share > 1) || this.#stroke.length === MOST_POINTS) return;
    if (Math.hypot(at[0] - this.#last[0], at[1] - this.#last[1]) < SPACING) return;
    this.#last = at;
    const { ranges } = this.#points;
    const third = this.#tool === "erase" ? ERASER * (ranges[0][1] - ranges[0][0]) : this.#tool;
    const point = [...ranges.map(([low, high], axis) => low + at[axis] * (high - low)), third];
    this.#stroke.push(point.map((number) => Number(number.toFixed(3))));
    const look = this.#tool === "erase" ? `width: ${200 * ERASER}%; opacity: 0.3` : this.#swatchStyle;
    this.#trail.append(h("span", { style: `left: ${100 * at[0]}%; top: ${100 * (1 - at[1])}%; ${look}` }));
  }

  /** A stroke is one change, so it is sent when the pointer is lifted. */
  async #finish() {
    const [points, trail] = [this.#stroke.splice(0), this.#trail];
    const action = this.#tool === "erase" ? "erase" : "draw";
    try {
      if (points.length) await send("act", { change: { action, points } });
    } finally {
      trail.remove();
    }
  }

  get #swatchStyle() {
    return this.element.querySelector("[aria-pressed=true] .swatch")?.getAttribute("style");
  }
}
