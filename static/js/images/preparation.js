/** A few training images before and after their preparation and augmentation. */

import { button, h, setText } from "../core/dom.js";
import { short } from "../core/format.js";
import { Watch } from "../core/watch.js";
import { revealControl } from "../features/controls.js";
import { withNote } from "../files/csv.js";
import { panel } from "../panels/registry.js";
import { keyOf, paintSheet, pixelRows, tiles } from "./tiles.js";

const STAGES = { original: "As they came", prepared: "As the network gets them", augmented: "With augmentation" };

const rows = Object.entries(STAGES).map(([name, title]) => {
  const [caption, grid] = [h("figcaption", { class: "note" }), tiles(title)];
  return { name, title, caption, grid, figure: h("figure", { "data-testid": `images-${name}` }, caption, grid) };
});
let page = 0;
const more = button("Other images", () => {
  page++;
  watch.refresh();
});
const change = button("Settings", () => revealControl("data.filter"), { "aria-label": "Image settings" });
const key = h("p", { class: "legend" });
const card = panel(
  "preparation",
  "Before and after",
  ...rows.map(({ figure }) => figure),
  h("div", { class: "row" }, key, change, more),
);
export const preparation = card.element;
preparation.id = "preparation";

const watch = new Watch(preparation, "preparation", () => ({ page }), show);

card.numbers = () => {
  const pixels = rows.flatMap(({ name, title }) => {
    const sheet = watch.data?.[/** @type {keyof PreparedImages} */ (name)];
    return sheet ? pixelRows(sheet.levels).map((row) => [title, ...row]) : [];
  });
  const headings = ["stage", "image", "row", "column", "grey or red", "green", "blue"];
  return withNote([headings, ...pixels], "these are the levels as drawn, from 0 to 255, at up to 64 pixels a side");
};

/** @param {PreparedImages} sheets */
function show(sheets) {
  for (const { name, title, caption, grid, figure } of rows) {
    const sheet = sheets[/** @type {keyof PreparedImages} */ (name)];
    figure.hidden = !sheet;
    if (!sheet) continue;
    const range = sheet.low === undefined ? "" : `, from ${short(sheet.low)} to ${short(sheet.high ?? null)}`;
    setText(caption, `${title}: ${sheet.size.join("×")}${range}`);
    paintSheet(grid, sheet);
  }
  key.replaceChildren(...keyOf(sheets.augmented?.signed ? sheets.augmented : sheets.prepared));
}
