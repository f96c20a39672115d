/** The Data tab shows what the rows look like, before any network has seen them. */

import { button, h, scrollBox, setText } from "../core/dom.js";
import { counted, whole } from "../core/format.js";
import { on, state } from "../core/state.js";
import { addTab } from "../core/tabs.js";
import { Watch } from "../core/watch.js";
import { boxChart } from "../data/boxes.js";
import { change } from "../data/change.js";
import {
  balanceTable,
  columnRows,
  columnsTable,
  correlationTable,
  examplesTable,
  strongestPair,
} from "../data/panels.js";
import { predictor } from "../data/predict.js";
import { noteList, picker, TASKS } from "../data/preview.js";
import { reviewUpload } from "../data/upload.js";
import { withNote } from "../files/csv.js";
import { panel } from "../panels/registry.js";

const tab = addTab({ name: "data", label: "Data", order: 50 });
const headline = h("p", { "data-testid": "data-summary" });
const shipped = h("span", { class: "row" });
const review = button("Change how it is read…", reviewUpload);
const columnsBox = scrollBox("Columns", h("div"));
const balanceBox = scrollBox("Rows of each class", h("div"));
const columns = panel("columns", "Columns", columnsBox);
const balance = panel("balance", "Class balance", balanceBox);
const examplesBox = scrollBox("Some training sequences", h("div"));
const examples = panel("examples", "Examples", examplesBox);
const remarks = h("div");
const correlationsBox = scrollBox("Correlations of the columns", h("div"));
const strongest = h("p", { class: "note" });
const correlations = panel("correlations", "Correlations", correlationsBox, strongest);
const panels = [examples, columns, correlations, balance, boxChart].map(({ element }) => element);
tab.append(
  h("div", { class: "row data-bar" }, headline, shipped, review, predictor),
  h("div", { class: "data-panels" }, panels),
  remarks,
);

const watch = new Watch([tab, ...panels], "data_summary", () => ({}), draw);

/** @param {DataSummary} summary */
function draw(summary) {
  const { rows, column_count, target, classes, correlations: found } = summary;
  const size = column_count
    ? `${counted(rows, "row")} of ${counted(column_count, "input column")}`
    : counted(rows, summary.examples.length ? "sequence" : "image");
  const { train, validation, test } = summary.splits;
  const split = state.outline.data.held_out
    ? `${whole(train)} train, ${whole(validation)} validation, ${whole(test)} test`
    : "all used for training and for validation";
  setText(headline, `${size}: ${split}. Predicting ${target}.`);

  examplesBox.replaceChildren(examplesTable(summary, state.outline.data.classes));
  setText(examples.note, state.outline.data.classes.includes("↵") ? "↵ is a new line" : "");

  const shown = summary.columns.length - Number(!classes.length);
  columns.numbers = () => columnRows(summary);
  columnsBox.replaceChildren(columnsTable(summary));
  setText(columns.note, shown < column_count ? `the first ${shown} input columns` : "all rows, in their own units");

  correlations.element.hidden = !found || found.names.length < 2;
  if (found) {
    const part = [
      found.left_off && `${found.left_off} left off`,
      found.rows < rows && `on ${whole(found.rows)} rows`,
    ];
    setText(correlations.note, ["Pearson’s r", ...part].filter(Boolean).join(" · "));
    correlations.element.style.setProperty("--names", String(found.names.length));
    correlationsBox.replaceChildren(correlationTable(found));
    const none = found.r.flat().includes(null) ? " A dash means that one of the two never varies." : "";
    setText(strongest, strongestPair(found) + none);
    const matrix = [["r", ...found.names], ...found.r.map((values, at) => [found.names[at], ...values])];
    correlations.numbers = () => withNote(matrix, part.filter(Boolean).join(", "));
  }

  balanceBox.replaceChildren(balanceTable({ ...summary, classes: state.outline.data.classes }));
  setText(balance.note, state.outline.data.sequences ? "counts of target symbols" : "");
  remarks.replaceChildren(noteList(summary.notes));
}

/** A shipped table has no file to review, so its target and task are chosen here. @param {DataOutline} data */
function shippedChoices({ target, task, columns }) {
  /** @param {Partial<Settings>} values */
  const set = (values) => change(values).finally(showChoices);
  const names = /** @type {[string, string][]} */ ([target, ...columns].sort().map((name) => [name, name]));
  return [
    h("label", { for: "data-target", class: "note" }, "Predict"),
    picker("data-target", names, target, (name) => set({ "data.target": name, "data.task": null })),
    h("label", { for: "data-task", class: "note" }, "as"),
    picker("data-task", TASKS, task, (name) => set({ "data.task": name })),
  ];
}

function showChoices() {
  const { data, settings } = state.outline;
  const focused = shipped.contains(document.activeElement) && document.activeElement?.id;
  review.hidden = !settings["data.digest"];
  shipped.replaceChildren(...(data.kind === "table" && review.hidden ? shippedChoices(data) : []));
  if (focused) document.getElementById(focused)?.focus();
}
on("outline", showChoices);

// Search and Present ask which panels apply, so that is known before the tab is opened.
on("outline", () => {
  const { kind, classes, sequences } = state.outline.data;
  examples.element.hidden = !sequences;
  for (const { element } of [columns, correlations, boxChart])
    element.hidden = kind !== "plane" && kind !== "table";
  balance.element.hidden = !classes.length;
  watch.redraw();
});
