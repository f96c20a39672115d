/** This is the boundary's key. On generated data, it also has the tools that add and erase points. */

import { send } from "../core/connection.js";
import { button, h, swatch } from "../core/dom.js";
import { amount } from "../core/format.js";
import { classColour } from "../core/palette.js";
import { state } from "../core/state.js";

const SPACING = 0.03; // between the points of a stroke, as a share of the plot's width
const ERASER = 0.05;
const MOST_POINTS = 2000; // in one change
const MOST_NAMED = 10;
const EVERYWHERE = [0, 0, 1e9]; // a disc that erases every generated point

/** A number is the target to draw. On a curve the height is the target: "add" adds points, and "own" replaces them.
 * @typedef {number | "add" | "own" | "erase"} Tool */

export class Brush {
  element = h("div", { class: "legend" });
  /** These go into the panel's menu. */
  tools = h("div", { class: "brush-tools" });
  #done = button("Done", () => this.#choose(null), { class: "unzoom", "aria-label": "Stop drawing", hidden: true });
  #undo = button("Undo all drawing", () => send("set", { values: { "data.points": [], "data.erased": [] } }), {
    class: "quiet",
  });
  #own = Object.assign(this.#toolButton(["Draw your own curve"], "own"), { className: "" });
  /** @type {Tool | null} */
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
    surface.append(this.#done);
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
      : points.targets.map((value) => ({
          name: amount(Number(value.toPrecision(2)), 2),
          target: Number(value.toPrecision(2)),
        }));
    const { settings } = state.outline;
    const isDrawnOn = settings["data.points"].length + settings["data.erased"].length > 0;
    this.#undo.hidden = !isDrawnOn || settings["data.name"] === "points";
    const isCurve = points.axes.length === 1 && !classes.length;
    const marks = entries.map(({ name }, index) => h("span", {}, swatch(classColour(index)), name));
    const more = classes.length > MOST_NAMED ? `+${classes.length - MOST_NAMED}` : "";
    const rings = h("span", { class: "note rings" }, more, held_out && classes.length < 4 && "○ validation");
    const key = [h("span", { class: "note" }, !classes.length && predicted), ...marks];
    this.element.replaceChildren(...(isCurve ? (drawable ? [this.#own] : []) : key), rings);
    const listed = JSON.stringify([isCurve || entries, drawable]);
    if (listed === this.#listed) return;
    this.#listed = listed;
    const pens = isCurve
      ? [this.#toolButton(["Draw more points"], "add")]
      : entries.map(({ name, target }, at) =>
          this.#toolButton([swatch(classColour(at)), `Draw points of ${name}`], target),
        );
    const tools = [...pens, this.#toolButton(["Erase points"], "erase"), this.#undo];
    this.tools.replaceChildren(...(drawable ? tools : []));
    this.#choose(null);
  }

  /** @param {(Node | string)[]} label @param {Tool} tool */
  #toolButton(label, tool) {
    const properties = { class: "quiet", "data-tool": tool };
    return button(label, () => this.#choose(this.#tool === tool ? null : tool), properties);
  }

  /** @param {Tool | null} tool */
  #choose(tool) {
    this.#tool = tool;
    this.#done.hidden = tool === null;
    this.surface.classList.toggle("drawing", tool !== null);
    for (const each of [this.#own, ...this.tools.querySelectorAll("button[data-tool]")])
      each.ariaPressed = String(each.getAttribute("data-tool") === `${tool}`);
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
    const point = ranges.map(([low, high], axis) => low + at[axis] * (high - low));
    if (this.#tool === "erase") point.push(ERASER * (ranges[0][1] - ranges[0][0]));
    else if (typeof this.#tool === "number") point.push(this.#tool);
    this.#stroke.push(point.map((number) => Number(number.toFixed(3))));
    const look = this.#tool === "erase" ? `width: ${200 * ERASER}%; opacity: 0.3` : this.#swatchStyle;
    this.#trail.append(h("span", { style: `left: ${100 * at[0]}%; top: ${100 * (1 - at[1])}%; ${look}` }));
  }

  /** A stroke is one change, so it is sent when the pointer is lifted. */
  async #finish() {
    const [points, trail] = [this.#stroke.splice(0), this.#trail];
    const action = this.#tool === "erase" ? "erase" : "draw";
    try {
      if (!points.length) return;
      if (this.#tool === "own") {
        this.#choose("add"); // a curve may take several strokes
        const values = /** @type {Partial<Settings>} */ ({ "data.points": points, "data.erased": [EVERYWHERE] });
        await send("set", { values });
      } else await send("act", { change: { action, points } });
    } finally {
      trail.remove();
    }
  }

  get #swatchStyle() {
    return (
      this.tools.querySelector("[aria-pressed=true] .swatch")?.getAttribute("style") ?? "background: var(--ink)"
    );
  }
}
