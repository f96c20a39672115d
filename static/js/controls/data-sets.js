/** The data sets, as a menu of thumbnails. */

import { boot, choiceLabel } from "../core/boot.js";
import { button, h, icon } from "../core/dom.js";
import { menu } from "../core/menu.js";
import { classColour } from "../core/palette.js";
import { state } from "../core/state.js";

const SIZE = 72;
/** @type {Record<string, string>} */
const ICONS = {
  plane: "M2 2v12h12M5 10h.1M8 6h.1M9 10.5h.1M12 4h.1",
  table: "M2 3h12v10H2zM2 6.3h12M2 9.6h12M6 3v10",
  sequences: "M1.5 6h3v4h-3zM6.5 6h3v4h-3zM11.5 6h3v4h-3zM4.5 8h2M9.5 8h2",
  images: "M2 3h12v10H2zM2 11l4-4 3 3 2-2 3 3M11 5.5h.1",
};

/** The button that takes a user's file goes here, after the thumbnails. */
export const ownData = h("div", { class: "own-data" });

/** @type {import("./widgets.js").WidgetFactory} */
export function dataSets({ commit }) {
  const buttons = boot.dataSets.map(({ name, label, kind, points }) =>
    button([picture(kind, points), label], () => commit(() => name), { value: name }),
  );
  const input = h("div", { class: "data-sets", role: "group" }, buttons, ownData);
  const element = menu("", input, { class: "chooses" });
  element.classList.add("data-menu");
  const opener = element.children[0];
  return {
    input,
    element,
    show(name) {
      const own = state.outline.settings["data.digest"];
      for (const each of buttons) each.ariaPressed = String(!own && each.value === name);
      const listed = boot.dataSets.find((each) => !own && each.name === name);
      const label = own ? "Your own data" : choiceLabel("data.name", String(name));
      opener.replaceChildren(picture(listed?.kind ?? state.outline.data.kind, listed?.points ?? []), label);
      opener.ariaLabel = `Data set: ${label}`;
    },
  };
}

/** @param {string} kind @param {number[][]} points */
const picture = (kind, points) => (points.length ? thumbnail(points) : icon(ICONS[kind] ?? ICONS.table));

/** @param {number[][]} points each is x₁, x₂ and the target, or only x and the target */
function thumbnail(points) {
  const canvas = h("canvas", { width: SIZE, height: SIZE });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const coordinates = points.flatMap((point) => point.slice(0, 2));
  const [low, high, radius] = [Math.min(...coordinates), Math.max(...coordinates), points.length < 10 ? 7 : 2.2];
  /** @param {number} value */
  const place = (value) => 2 * radius + ((value - low) / (high - low)) * (SIZE - 4 * radius);
  for (const [x1, x2, target = x2] of points) {
    context.beginPath();
    context.arc(place(x1), SIZE - place(x2), radius, 0, 2 * Math.PI);
    context.fillStyle = classColour(target > 0 ? 1 : 0);
    context.fill();
  }
  return canvas;
}
