/** Highlight the chart that a scene is about. */

import { slot } from "../core/dom.js";
import { showTab } from "../core/tabs.js";

/** For each name that a lesson can `show`: the tab, and something inside the panel.
 * @type {Record<string, [string, string]>} */
const PLACES = {
  loss: ["health", "[data-testid=loss-chart]"],
  boundary: ["health", "#picture > :not([hidden])"],
  gradients: ["health", "[data-testid=gradient-chart]"],
  gradient_history: ["health", "[data-testid=gradient-history-chart]"],
  dead: ["health", "[data-testid=dead-chart]"],
  dead_history: ["health", "[data-testid=dead-history-chart]"],
  updates: ["health", "[data-testid=update-ratio-chart]"],
  spread: ["health", "[data-testid=spread-chart]"],
  network: ["network", "#network > .panel"],
  confusion: ["metrics", "[data-testid=confusion]"],
  fit: ["metrics", "[data-testid=fit-chart]"],
};

/** @type {HTMLElement | undefined} */
let foldButton;

/** @param {string | null} name @param {boolean} turnsToIt whether to show its tab */
export function spotlight(name, turnsToIt) {
  for (const old of document.querySelectorAll(".featured")) old.classList.remove("featured");
  if (foldButton?.ariaExpanded === "true") foldButton.click();
  foldButton = undefined;
  if (!name) return;
  const [tab, selector] = PLACES[name];
  const panel = document.querySelector(selector)?.closest(".panel");
  if (turnsToIt) showTab(tab);
  panel?.classList.add("featured");
  const part = panel?.closest("#deeper > [hidden]");
  if (part) {
    // Each folded part has a button in the row before them, in the same order.
    const [row, ...parts] = slot("deeper").children;
    foldButton = row.querySelectorAll("button")[parts.indexOf(part)];
    foldButton.click();
  }
  document.querySelector("main")?.scrollTo(0, 0);
}
