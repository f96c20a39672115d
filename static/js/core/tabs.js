/** The tabs over the view. A tab can have sections, which are tabs in a second row. */

import { button, h, insert, slot } from "./dom.js";
import { on, state } from "./state.js";
import { keptInTab } from "./storage.js";

const FIRST = "network";
/** @type {Map<string, {tab: HTMLElement, panel: HTMLElement, under?: string}>} */
const tabs = new Map();
/** For each tab with sections: their row, and the button in it for the tab's own panel.
 * @type {Map<string, {row: HTMLElement, own: HTMLElement}>} */
const sections = new Map();
const shown = keptInTab("tab", FIRST);

/**
 * Add a tab, and return its empty panel. With `under`, it is a section of that tab.
 * `ownSection` is what a tab's own panel is called among its sections.
 * @param {{name: string, label: string, order: number, under?: string, ownSection?: string,
 *   when?: (outline: Outline) => boolean}} options
 */
export function addTab({ name, label, order, under, ownSection, when }) {
  const [id, panelId] = [`${name}-tab`, `${name}-view`];
  const tab = button(label, () => showTab(name), { id, role: "tab", "aria-controls": panelId, hidden: !!when });
  // The first tab's panel is in the template, because several features fill it.
  const panel = slot(panelId) ?? slot("views").appendChild(h("div", { id: panelId }));
  panel.setAttribute("role", "tabpanel");
  panel.setAttribute("aria-labelledby", id);
  tabs.set(name, { tab: insert(under ? sectionsOf(under).row : slot("tabs"), tab, order), panel, under });
  if (ownSection) sectionsOf(name).own.textContent = ownSection;
  showTab(shown.get());
  if (when) {
    on("outline", () => {
      tab.hidden = !when(state.outline);
      showTab(tab.hidden && shown.get() === name ? (under ?? FIRST) : shown.get());
    });
  }
  return panel;
}

/** @param {string} name */
function sectionsOf(name) {
  const known = sections.get(name);
  if (known) return known;
  const own = button("Overview", () => showTab(name), { role: "tab", "aria-controls": `${name}-view` });
  const row = h(
    "div",
    { class: "sections", role: "tablist", "aria-labelledby": `${name}-tab`, onkeydown: move },
    own,
  );
  slot("views").prepend(row);
  sections.set(name, { row, own });
  return { row, own };
}

/** @param {string} name */
export function showTab(name) {
  shown.set(name);
  const top = tabs.get(name)?.under ?? name;
  for (const [other, { tab, panel }] of tabs) {
    select(tab, other === name || other === top);
    panel.hidden = other !== name;
  }
  for (const [other, { row, own }] of sections) {
    select(own, other === name);
    row.hidden = other !== top || !row.querySelector("[id]:not([hidden])");
  }
}

/** @param {HTMLElement} tab @param {boolean} isSelected */
function select(tab, isSelected) {
  tab.ariaSelected = String(isSelected);
  tab.tabIndex = isSelected ? 0 : -1;
}

/** The arrow keys move along a row of tabs. @param {KeyboardEvent} event */
function move(event) {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!step) return;
  const row = /** @type {HTMLElement} */ (event.currentTarget);
  const usable = [...row.querySelectorAll("button")].filter((tab) => tab.offsetParent);
  const next = usable.at((usable.findIndex((tab) => tab.tabIndex === 0) + step) % usable.length);
  next?.click();
  next?.focus();
  event.preventDefault();
}
slot("tabs").addEventListener("keydown", move);
