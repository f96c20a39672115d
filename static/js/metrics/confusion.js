/** The confusion matrix, as a table. */

import { h, scrollBox, setText } from "../core/dom.js";
import { whole } from "../core/format.js";
import { state } from "../core/state.js";
import { panel } from "../panels/registry.js";

const table = h("table", { class: "confusion", "data-testid": "confusion" });
const card = panel("confusion", "Confusion matrix", scrollBox("Confusion matrix", table, "matrix"));
export const confusionPanel = card.element;
card.note.append("True ↓, predicted →");

/** @type {HTMLElement[]} */
let cells = [];
let classesShown = "";

/** A cell is shaded by its share of its row. @param {NumberArray} confusion */
export function showConfusion(confusion) {
  const { classes } = state.outline.data;
  if (confusion.shape[0] !== classes.length) return;
  if (JSON.stringify(classes) !== classesShown) build(classes);
  const countsOf = (/** @type {number} */ row) => [
    ...confusion.subarray(row * classes.length, (row + 1) * classes.length),
  ];
  card.numbers = () => [
    ["true ↓, predicted →", ...classes],
    ...classes.map((name, row) => [name, ...countsOf(row)]),
  ];
  classes.forEach((_, row) => {
    const counts = countsOf(row);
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
  // Many names cannot stand side by side, so then the columns are numbered like the rows.
  const many = classes.length > 4;
  const numbered = many && classes.some((name) => name.length > 2);
  /** @param {number} at @param {"row" | "col"} scope */
  const heading = (at, scope) => {
    const numbers = { row: `${at + 1} · ${classes[at]}`, col: at + 1 };
    return h("th", { scope, title: classes[at] }, numbered ? numbers[scope] : classes[at]);
  };
  table.classList.toggle("many", many);
  table.classList.toggle("numbered", numbered);
  table.style.setProperty("--classes", String(classes.length));
  table.replaceChildren(
    h("tr", {}, h("td"), ...classes.map((_, at) => heading(at, "col"))),
    ...classes.map((_, row) => h("tr", {}, heading(row, "row"), rows[row])),
  );
}
