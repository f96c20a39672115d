/** The data sets, as thumbnails. */

import { boot } from "../core/boot.js";
import { button, h, icon } from "../core/dom.js";
import { classColour } from "../core/palette.js";
import { state } from "../core/state.js";

const SIZE = 56;
const ICONS = {
  table: "M2 3h12v10H2zM2 6.3h12M2 9.6h12M6 3v10",
  images: "M2 3h12v10H2zM2 11l4-4 3 3 2-2 3 3M11 5.5h.1",
};

/** The button that takes a user's file goes here, after the thumbnails. */
export const ownData = h("div", { class: "own-data" });

/** @type {import("./widgets.js").WidgetFactory} */
export function dataSets({ commit }) {
  const buttons = boot.dataSets.map(({ name, label, kind, points }) =>
    button([kind === "plane" ? thumbnail(points) : icon(ICONS[kind]), label], () => commit(() => name), {
      value: name,
    }),
  );
  return {
    input: h("div", { class: "data-sets", role: "group" }, buttons, ownData),
    show(name) {
      const own = state.outline.settings["data.digest"];
      for (const each of buttons) each.ariaPressed = String(!own && each.value === name);
    },
  };
}

/** @param {number[][]} points each is x₁, x₂ and the target */
function thumbnail(points) {
  const canvas = h("canvas", { width: SIZE, height: SIZE });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const coordinates = points.flatMap((point) => point.slice(0, 2));
  const [low, high, radius] = [Math.min(...coordinates), Math.max(...coordinates), points.length < 10 ? 6 : 2];
  /** @param {number} value */
  const place = (value) => 2 * radius + ((value - low) / (high - low)) * (SIZE - 4 * radius);
  for (const [x1, x2, target] of points) {
    context.beginPath();
    context.arc(place(x1), SIZE - place(x2), radius, 0, 2 * Math.PI);
    context.fillStyle = classColour(target > 0 ? 1 : 0);
    context.fill();
  }
  return canvas;
}
