/** Drop-down menus, and opening whatever hides an element. */

import { button, h } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */

/** The path of the ⋯ icon. */
export const DOTS = "M3 7.6v.8M8 7.6v.8M13 7.6v.8";
const EDGE = 8; // a menu stays this many pixels inside the window

let count = 0;
/** Only one menu is open at a time. @type {HTMLElement | null} */
let openMenu = null;

/**
 * Return a button with a drop-down list. Escape closes the list. So does a press outside it, or on a button in it.
 * @param {Child | Child[]} label @param {Child | Child[]} children @param {Record<string, unknown>} [properties] of the button
 */
export function menu(label, children, properties = {}) {
  const list = h("div", { class: "menu-list", id: `menu-${++count}`, hidden: true }, children);
  const links = { "aria-controls": list.id, "aria-expanded": false };
  const opener = button(label, () => show(list.hidden ? element : null), { ...links, ...properties });
  const element = h("div", { class: "menu" }, opener, list);
  // This runs before the button's own action, so a dialog that it opens gives the focus back to the opener.
  const closeAfter = (/** @type {Event} */ { target }) => {
    if (/** @type {Element} */ (target).closest("button")) close();
  };
  list.addEventListener("click", closeAfter, { capture: true });
  return element;
}

/** @param {HTMLElement | null} next */
function show(next) {
  for (const element of [openMenu, next]) {
    if (!element) continue;
    const [opener, list] = /** @type {HTMLElement[]} */ ([...element.children]);
    opener.ariaExpanded = String(element === next);
    list.hidden = element !== next;
    if (element === next) place(list, opener);
  }
  openMenu = next;
}

/** Keep a list inside the window, and inside any box that scrolls. It opens upwards if it fits better there.
 * @param {HTMLElement} list @param {HTMLElement} opener */
function place(list, opener) {
  list.removeAttribute("style");
  const boxes = [new DOMRect(0, 0, document.documentElement.clientWidth, innerHeight)];
  for (let at = list.parentElement; at; at = at.parentElement) {
    const clips = at.clientHeight && getComputedStyle(at).overflowY !== "visible";
    if (clips) boxes.push(at.getBoundingClientRect());
  }
  const [{ left, right, height }, { top, bottom }] = [list, opener].map((each) => each.getBoundingClientRect());
  const above = top - Math.max(...boxes.map((box) => box.top)) - EDGE;
  const below = Math.min(...boxes.map((box) => box.bottom)) - bottom - EDGE;
  const rightwards = Math.max(...boxes.map((box) => box.left + EDGE - left), 0);
  const leftwards = Math.max(...boxes.map((box) => right + EDGE - box.right), 0);
  const zoom = list.currentCSSZoom ?? 1;
  list.classList.toggle("upwards", height > below && above > below);
  list.style.maxHeight = `${(list.classList.contains("upwards") ? above : below) / zoom}px`;
  list.style.translate = `${(rightwards - leftwards) / zoom}px`;
}

function close() {
  openMenu?.querySelector("button")?.focus({ preventScroll: true });
  show(null);
}

for (const kind of ["pointerdown", "focusin"]) {
  addEventListener(kind, ({ target }) => target instanceof Node && !openMenu?.contains(target) && show(null));
}
/** @param {KeyboardEvent} event */
function closeOnEscape(event) {
  if (event.key !== "Escape" || !openMenu) return;
  event.stopPropagation(); // Escape would also end Present mode
  close();
}
addEventListener("keydown", closeOnEscape, { capture: true });

/** Open each tab, fold and menu that hides an element, and scroll to it. @param {Element} element */
export function reveal(element) {
  const ancestors = [];
  for (let at = /** @type {Element | null} */ (element); at; at = at.parentElement) ancestors.unshift(at);
  for (const ancestor of ancestors) {
    if (ancestor instanceof HTMLDetailsElement) ancestor.open = true;
    if (!ancestor.id || !ancestor.hasAttribute("hidden")) continue;
    const opener = document.querySelector(`[aria-controls="${CSS.escape(ancestor.id)}"]`);
    /** @type {HTMLElement | null} */ (opener)?.click();
  }
  element.scrollIntoView({ block: "nearest" });
}
