/** All of the doctor's findings about a script, and what could not be measured. */

import { button, h, insert, slot } from "../core/dom.js";
import { panel, revealPanel } from "../panels/registry.js";

const list = h("ol", { "data-testid": "findings" });
const none = h("p", { class: "note" }, "No fault has been found.");
const notes = h("ul", { class: "note", "aria-label": "What is not measured" });
export const findingsPanel = panel("findings", "Findings", none, list, notes);
findingsPanel.note.append(
  h("a", { href: "recording", download: "", title: "It holds no row of your data" }, "Save the recording"),
);

const details = button("All findings", () => revealPanel("findings"), { hidden: true });
insert(slot("status-actions"), details, 35);

let shown = "";
/** @param {Finding[]} found */
export function showFindings(found) {
  details.hidden = list.hidden = !found.length;
  none.hidden = found.length > 0;
  // Text that is replaced cannot be selected, so it is replaced only when its words change.
  const words = JSON.stringify(found.map(({ message }) => message));
  if (words === shown) return;
  shown = words;
  list.replaceChildren(...found.map(({ message }) => h("li", {}, message)));
}

/** @param {string[]} given */
export function showNotes(given) {
  notes.hidden = !given.length;
  if (notes.textContent !== given.join("")) notes.replaceChildren(...given.map((note) => h("li", {}, note)));
}
