/** The tabs over the view. */

import { button, h, insert, slot } from "./dom.js";
import { on, state } from "./state.js";
import { keptInTab } from "./storage.js";

const FIRST = "network";
const list = slot("tabs");
/** @type {Map<string, {tab: HTMLElement, panel: HTMLElement}>} */
const tabs = new Map();
const shown = keptInTab("tab", FIRST);

/**
 * Add a tab, and return its empty panel.
 * @param {{name: string, label: string, order: number, when?: (outline: Outline) => boolean}} options
 */
export function addTab({ name, label, order, when }) {
  const [id, panelId] = [`${name}-tab`, `${name}-view`];
  const tab = button(label, () => showTab(name), { id, role: "tab", "aria-controls": panelId, hidden: !!when });
  // The first tab's panel is in the template, because several features fill it.
  const panel = slot(panelId) ?? slot("views").appendChild(h("div", { id: panelId }));
  panel.setAttribute("role", "tabpanel");
  panel.setAttribute("aria-labelledby", id);
  tabs.set(name, { tab: insert(list, tab, order), panel });
  showTab(shown.get());
  if (when) {
    on("outline", () => {
      tab.hidden = !when(state.outline);
      if (tab.hidden && shown.get() === name) showTab(FIRST);
    });
  }
  return panel;
}

/** @param {string} name */
export function showTab(name) {
  shown.set(name);
  for (const [other, { tab, panel }] of tabs) {
    tab.ariaSelected = String(other === name);
    tab.tabIndex = other === name ? 0 : -1;
    panel.hidden = other !== name;
  }
}

list.addEventListener("keydown", (event) => {
  const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!move) return;
  const usable = [...list.querySelectorAll("button")].filter((tab) => tab.offsetParent);
  const next = usable.at((usable.findIndex((tab) => tab.tabIndex === 0) + move) % usable.length);
  next?.click();
  next?.focus();
  event.preventDefault();
});
