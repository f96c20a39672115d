/** Choices of how to look, which hold for any run. */

import { keptInTab } from "../core/storage.js";

/** A select that shows the same choice after a reload. @param {string} name @param {HTMLSelectElement} select */
export function remembered(name, select) {
  const stored = keptInTab(name, select.value);
  select.value = stored.get();
  select.addEventListener("change", () => stored.set(select.value));
  return select;
}
