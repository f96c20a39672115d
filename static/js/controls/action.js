/** A button in the side panel, with its explanation under its name. */

import { button, h } from "../core/dom.js";

/** @param {string} label @param {string} about @param {() => unknown} act @param {Node} [picture] */
export function action(label, about, act, picture) {
  const parts = [picture, h("span", {}, label), h("span", { class: "note" }, about)];
  return button(parts, act, { class: "action", "aria-label": label, "aria-description": about });
}
