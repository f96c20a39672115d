/** These functions make elements. A string always becomes a text node, so a user's text stays text. */

import { isInNotebook } from "./storage.js";

/** @typedef {Node | string | number | null | undefined | false} Child */

/**
 * Keys with a hyphen, and `role` and `for`, are attributes. The others are properties, such as `onclick`.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, unknown>} [properties] @param {(Child | Child[])[]} children
 */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const child of children.flat()) {
    if (child || child === 0) element.append(child instanceof Node ? child : String(child));
  }
  for (const [key, value] of Object.entries(properties)) {
    if (value === undefined) continue;
    if (key.includes("-") || key === "role" || key === "for") element.setAttribute(key, String(value));
    else Object.assign(element, { [key === "class" ? "className" : key]: value });
  }
  return element;
}

/** @param {(Child | Child[])[]} children */
export const row = (...children) => h("div", { class: "row" }, ...children);

/** @param {(Child | Child[])[]} children */
export const stack = (...children) => h("div", { class: "stack" }, ...children);

/** Return an empty line for an error, which a screen reader will announce. */
export const errorLine = () => h("p", { class: "error", role: "alert" });

/** Return a table's row that has one cell for each content. @param {"th" | "td"} tag @param {(Child | Child[])[]} contents */
export const cells = (tag, contents) => h("tr", {}, ...contents.map((content) => h(tag, {}, content)));

/** Return a table's row that starts with its heading. @param {Child | Child[]} heading @param {Child[]} contents */
export function headedRow(heading, ...contents) {
  const th = h("th", { scope: "row", title: [heading].flat().at(-1) }, heading);
  return h("tr", {}, th, ...contents.map((content) => h("td", {}, content)));
}

/** Return a box that a keyboard can scroll. @param {string} label @param {HTMLElement} content */
export const scrollBox = (label, content, look = "scrolling") =>
  h("div", { class: look, tabIndex: 0, role: "group", "aria-label": label }, content);

/** Return one of the slots in templates/page.html. @param {string} id */
export function slot(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** Mark an element, so that it shows only if the source on screen has an ability.
 * @template {HTMLElement} T @param {Outline["abilities"][number]} ability @param {T} element */
export function needing(ability, element) {
  element.dataset.needs = ability;
  return element;
}

/** Add a child in its place among its siblings, whichever feature loads first.
 * @template {HTMLElement} T @param {HTMLElement} parent @param {T} child @param {number} order */
export function insert(parent, child, order) {
  child.dataset.order = String(order);
  const later = [...parent.children].find((other) => Number(other.getAttribute("data-order")) > order);
  return parent.insertBefore(child, later ?? null);
}

/** Set a node's text only if it differs, since any write makes the browser lay it out.
 * @param {Node} node @param {string} text */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Call a listener when an element comes on screen or leaves it. Return a function that stops this.
 * @param {Element} element @param {(seen: boolean) => void} listener */
export function whenSeen(element, listener) {
  // A notebook often cuts off the foot of the page, where the status line and a script's controls are watched.
  const options = isInNotebook ? { root: document } : {};
  const observer = new IntersectionObserver(
    (entries) => listener(entries[entries.length - 1].isIntersecting),
    options,
  );
  observer.observe(element);
  return () => observer.disconnect();
}

/** @template {Element} T @param {T} element @param {Record<string, unknown>} attributes */
export function withAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/** @param {string} tag @param {Record<string, unknown>} attributes @param {(Node | string)[]} children */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  element.append(...children);
  return withAttributes(element, attributes);
}

/** Return a 16×16 line icon. @param {string} d SVG path data */
export const icon = (d) =>
  svg("svg", { viewBox: "0 0 16 16", "aria-hidden": true, class: "icon" }, svg("path", { d }));

/** @param {Child | Child[]} label @param {() => unknown} onclick @param {Record<string, unknown>} [properties] */
export function button(label, onclick, properties = {}) {
  return h("button", { type: "button", onclick: () => onclick(), ...properties }, label);
}

/** These buttons act once or are replaced by others, so the second click of a double click is dropped. */
const PRESSED_ONCE = ":is(dialog, #lesson, #compare-view, #status-actions) button";
/** @param {MouseEvent} event */
function dropSecondClick(event) {
  if (event.detail === 2 && /** @type {Element} */ (event.target).closest(PRESSED_ONCE)) event.stopPropagation();
}
addEventListener("click", dropSecondClick, { capture: true });

/** @param {string} name @param {string} path @param {() => unknown} onclick */
export function iconButton(name, path, onclick) {
  return button(icon(path), onclick, { class: "quiet", "aria-label": name, title: name });
}

export const CROSS = "M4 4l8 8M12 4l-8 8";

/** @param {string} colour */
export function swatch(colour) {
  return h("span", { class: "swatch", style: `background: ${colour}` });
}

/** Return a modal dialog that is ready for `showModal()`. @param {string} title @param {Child[]} children */
export function dialog(title, ...children) {
  const close = iconButton("Close", CROSS, () => element.close());
  const top = h("div", { class: "dialog-title" }, h("h2", {}, title), close);
  const element = h("dialog", { "aria-label": title }, top, stack(children));
  return document.body.appendChild(element);
}

/** Select an element's text and copy it. @param {HTMLElement} element */
export async function copyText(
  element,
  text = element instanceof HTMLInputElement ? element.value : element.textContent,
) {
  if (element instanceof HTMLInputElement) element.select();
  else getSelection()?.selectAllChildren(element);
  // A page served over plain HTTP to another machine has no clipboard object.
  if (navigator.clipboard) await navigator.clipboard.writeText(text);
  else document.execCommand("copy");
}

/** Size a canvas to its box in device pixels, and return its context scaled to CSS pixels.
 * @param {HTMLCanvasElement} canvas */
export function sharpContext(canvas) {
  // A panel that is being saved asks for a scale of its own.
  const saved = canvas.closest("[data-scale]")?.getAttribute("data-scale");
  const scale = Number(saved ?? devicePixelRatio * (canvas.currentCSSZoom ?? 1));
  canvas.width = canvas.clientWidth * scale;
  canvas.height = canvas.clientHeight * scale;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(scale, scale);
  return context;
}
