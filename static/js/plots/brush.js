/** The boundary's legend. On generated data its entries are brushes that add and erase points. */

import { send } from "../core/connection.js";
import { button, h, swatch } from "../core/dom.js";
import { short } from "../core/format.js";
import { classColour } from "../core/palette.js";
import { state } from "../core/state.js";

const SPACING = 0.03; // between the points of a stroke, as a share of the plot's width
const ERASER = 0.05;
const SEND_MS = 150;
const MOST_NAMED = 10;

export class Brush {
  element = h("div", { class: "legend" });
  /** The target to draw, "erase", or null. @type {number | "erase" | null} */
  #tool = null;
  /** @type {Points | null} */
  #points = null;
  /** @type {number[][]} */
  #stroke = [];
  #last = [Infinity, Infinity];
  #listed = "";

  /** @param {HTMLElement} surface */
  constructor(surface) {
    this.surface = surface;
    surface.addEventListener("pointerdown", (event) => {
      this.#last = [Infinity, Infinity];
      this.#touch(event);
    });
    surface.addEventListener("pointermove", (event) => this.#touch(event));
  }

  /** @param {Points} points */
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
    const rings = h(
      "span",
      { class: "note", style: "margin: 0 0 0 auto" },
      held_out && classes.length < 4 && "○ validation",
    );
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
  #touch({ buttons, clientX, clientY }) {
    if (this.#tool === null || buttons !== 1 || !this.#points) return;
    const box = this.surface.getBoundingClientRect();
    const at = [(clientX - box.left) / box.width, (box.bottom - clientY) / box.height];
    if (Math.hypot(at[0] - this.#last[0], at[1] - this.#last[1]) < SPACING) return;
    this.#last = at;
    const { ranges } = this.#points;
    const third = this.#tool === "erase" ? ERASER * (ranges[0][1] - ranges[0][0]) : this.#tool;
    const point = [...ranges.map(([low, high], axis) => low + at[axis] * (high - low)), third];
    // A stroke goes in a few batches, since each is a change in the log.
    if (this.#stroke.push(point.map((number) => Number(number.toFixed(3)))) > 1) return;
    const action = this.#tool === "erase" ? "erase" : "draw";
    setTimeout(() => send("act", { change: { action, points: this.#stroke.splice(0) } }), SEND_MS);
  }
}
