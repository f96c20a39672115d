/** The confusion matrix, as a table. */

import { h, panel, setText } from "../core/dom.js";
import { whole } from "../core/format.js";
import { state } from "../core/state.js";

const table = h("table", { class: "confusion", "data-testid": "confusion" });
const scrolling = h(
  "div",
  { class: "matrix", tabIndex: 0, role: "group", "aria-label": "Confusion matrix" },
  table,
);
const { element, note } = panel("Confusion matrix", scrolling);
export const confusionPanel = element;
note.append("True ↓, predicted →");

/** @type {HTMLElement[]} */
let cells = [];
let classesShown = "";

/** A cell is shaded by its share of its row. @param {NumberArray} confusion */
export function showConfusion(confusion) {
  const { classes } = state.outline.data;
  if (confusion.shape[0] !== classes.length) return;
  if (JSON.stringify(classes) !== classesShown) build(classes);
  classes.forEach((_, row) => {
    const counts = [...confusion.subarray(row * classes.length, (row + 1) * classes.length)];
    const total = counts.reduce((a, b) => a + b, 0) || 1;
    counts.forEach((count, column) => {
      const cell = cells[row * classes.length + column];
      const share = `${Math.ceil((32 * count) / total)}%`;
      if (cell.style.getPropertyValue("--share") !== share) cell.style.setProperty("--share", share);
      setText(cell, whole(count));
    });
  });
}

/** @param {string[]} classes */
function build(classes) {
  classesShown = JSON.stringify(classes);
  const rows = classes.map((_, row) =>
    classes.map((_, column) => h("td", { class: row === column ? "right" : "" })),
  );
  cells = rows.flat();
  /** @param {string} name @param {string} scope */
  const heading = (name, scope) => h("th", { scope, title: name }, name);
  table.classList.toggle("many", classes.length > 4);
  table.replaceChildren(
    h("tr", {}, h("td"), ...classes.map((name) => heading(name, "col"))),
    ...classes.map((name, row) => h("tr", {}, heading(name, "row"), rows[row])),
  );
}
