/** A few chosen panels can take the place of all the others. They are moved into one grid, and put back after. */

import { button, h } from "../core/dom.js";
import { emit, on } from "../core/state.js";
import { findPanel } from "./registry.js";

/** @typedef {import("./registry.js").Panel} Panel */

const grid = h("div", { id: "only", hidden: true });
document.querySelector("main")?.append(grid);
const back = button("Back to the page", () => fillScreen(null), { id: "leave-fill", title: "Escape" });

/** @type {string[] | null} */
let chosen = null;
/** The panel that fills the screen. It comes before the chosen ones. @type {Panel | null} */
export let filling = null;
/** @type {Panel[]} */
let moved = [];

/** Show only these panels, in this order, or with null the whole page. Each shows whenever it applies.
 * @param {string[] | null} names */
export function showOnly(names) {
  [chosen, filling] = [names, null];
  emit("panels");
}

/** Return the names that were last given to `showOnly`. */
export const shownAlone = () => chosen;

/** @param {Panel | null} panel */
export function fillScreen(panel) {
  const before = filling;
  filling = panel;
  emit("panels");
  (panel ? back : before?.menu.querySelector("button"))?.focus();
}

function arrange() {
  if (!filling?.applies) filling = null;
  const named = [...new Set(chosen)].flatMap((name) => findPanel(name) ?? []);
  const wanted = filling ? [filling] : named.filter((each) => each.applies);
  document.body.classList.toggle("filled", Boolean(filling));
  if (!filling) back.remove();
  else if (back.nextSibling !== filling.menu) filling.menu.before(back);
  if (wanted.length === moved.length && wanted.every((each, at) => each === moved[at])) return;
  for (const { placeholder, element } of moved) placeholder.replaceWith(element);
  for (const { placeholder, element } of wanted) element.replaceWith(placeholder);
  moved = wanted;
  grid.replaceChildren(...wanted.map((each) => each.element));
  grid.hidden = !wanted.length;
  grid.dataset.count = String(wanted.length);
  document.body.classList.toggle("only", wanted.length > 0);
}

on("panels", arrange);
// The features say which panels apply when they hear of the outline, so this waits for them.
on("outline", () => queueMicrotask(arrange));

/** @param {KeyboardEvent} event */
function leaveOnEscape(event) {
  if (event.key !== "Escape" || !filling) return;
  if (document.querySelector("dialog[open], .menu > [aria-expanded=true]")) return;
  event.stopPropagation(); // Present stays on
  fillScreen(null);
}
addEventListener("keydown", leaveOnEscape, { capture: true });
