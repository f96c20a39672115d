/** Highlight the panel that a scene is about. */

import { featuresLoaded } from "../core/features.js";
import { reveal } from "../core/menu.js";
import { notify } from "../core/notices.js";
import { emit } from "../core/state.js";
import { showTab } from "../core/tabs.js";
import { allPanels, findPanel } from "../panels/registry.js";

/** The panels that take turns in the large picture's place. The run's data decides which one shows. */
export const picturePanels = () => allPanels().filter(({ home }) => home.closest("#picture"));

/** @type {import("../panels/registry.js").Panel | undefined} */
export let featured;
/** The button of the fold that was opened for it. @type {HTMLElement | null} */
let foldButton = null;

/** @param {string | null} name a panel's @param {boolean} turnsToIt whether to show its tab */
export function spotlight(name, turnsToIt) {
  featured?.element.classList.remove("featured");
  if (foldButton?.ariaExpanded === "true") foldButton.click();
  featured = name === "boundary" ? picturePanels().find(({ applies }) => applies) : findPanel(name ?? "");
  featured?.element.classList.add("featured");
  const fold = featured?.home.closest("[role=tabpanel] [hidden][id]");
  foldButton = fold ? document.querySelector(`[aria-controls="${fold.id}"]`) : null;
  foldButton?.click();
  if (featured && turnsToIt) {
    if (!featured.home.closest("[role=tabpanel]")) showTab("network");
    reveal(featured.home);
  }
  emit("panels");
}

/** A lesson still plays if it names a chart wrongly, but its writer must hear of it. @param {string[]} names */
export async function reportUnknownCharts(names) {
  await featuresLoaded;
  const unknown = names.find((name) => !findPanel(name));
  if (!unknown) return;
  const known = allPanels().flatMap(({ name, applies }) => (applies ? [name] : []));
  notify(`The lesson shows “${unknown}”, but no chart has that name. This run has: ${known.join(", ")}.`);
}
