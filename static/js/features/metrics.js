/** The Metrics tab. */

import { textBox } from "../controls/widgets.js";
import { complaint } from "../core/connection.js";
import { h, row, setText } from "../core/dom.js";
import { readNumber, whole } from "../core/format.js";
import { colour } from "../core/palette.js";
import { on, pick, state } from "../core/state.js";
import { addTab } from "../core/tabs.js";
import { Readout, viewOnce, Watch } from "../core/watch.js";
import { fitFigure, precisionFigure, rocFigure } from "../metrics/charts.js";
import { confusionPanel, showConfusion } from "../metrics/confusion.js";
import { scoresPanel, showScores, testScoresButton } from "../metrics/scores.js";
import { Chart, emptyFigure } from "../plots/chart.js";
import { Measured } from "../results/measured.js";
import { remembered } from "../results/remembered.js";

const split = remembered(
  "scored rows",
  h("select", { onchange: refresh }, h("option", { value: "validation" }), h("option", { value: "train" })),
);
/** @type {Measured<number>} */
const rankedClass = new Measured(() => ({ classes: state.outline.data.classes }), "ranked class");
const positive = h("select", { onchange: rankClass });
const ranked = h("label", {}, "Curves for ", positive);

const slide = () => pick({ threshold: slider.valueAsNumber });
const slider = h("input", {
  type: "range",
  min: 0.01,
  max: 0.99,
  step: 0.01,
  "aria-label": "Slide the cut-off",
  oninput: slide,
});
const typed = textBox({ id: "threshold", size: 5, onchange: typeThreshold });
const error = h("span", { class: "error", role: "alert" });
const threshold = h("span", { class: "row" }, h("label", { for: typed.id }, "Threshold"), slider, typed, error);

const roc = new Chart("roc", "ROC curve", () => curveFigure(rocFigure));
const precision = new Chart("precision", "Precision and recall", () => curveFigure(precisionFigure));
const fit = new Chart("fit", "Predicted against true", fitted);
fit.element.classList.add("fit");
const charts = [roc, precision, fit];
const panels = [scoresPanel, confusionPanel, ...charts.map((chart) => chart.element)];
const choices = () => ({
  threshold: state.picked.threshold,
  positive: state.outline.data.task === "multiclass" ? (rankedClass.value ?? 0) : 1,
});
const testScores = testScoresButton(choices);
const toolbar = row(h("label", {}, "Score on ", split), threshold, ranked);
scoresPanel.append(testScores.element);
const tab = addTab({ name: "metrics", label: "Metrics", order: 30, ownSection: "Scores" });
tab.append(toolbar, h("div", { class: "panels" }, panels));

const fields = () => ({ split: /** @type {"train" | "validation"} */ (split.value), ...choices() });
const metrics = new Watch(panels, "metrics", fields, update);
const readout = new Readout(panels, "metrics", fields, show);

for (const chart of charts) chart.numbers = everyPoint;

/** The charts' curves are thinned, so a file asks for them whole. @returns {Promise<Rows>} */
async function everyPoint() {
  const found = await viewOnce("metrics", { ...fields(), whole: true });
  if ("true" in found)
    return [["true", "predicted"], ...Array.from(found.true, (value, at) => [value, found.predicted[at]])];
  const { false_alarms, recall, precision, auc } = found.ranking;
  const rows = auc === null ? [] : Array.from(recall, (value, at) => [false_alarms[at], value, precision[at]]);
  return [["false positive rate", "recall", "precision"], ...rows];
}

function rankClass() {
  rankedClass.record(positive.selectedIndex);
  refresh();
}

function refresh() {
  metrics.refresh();
  readout.refresh();
  if (state.outline) testScores.show();
}

/** @param {ClassMetrics | RegressionMetrics} found */
function show(found) {
  if ("ranking" in found) {
    showConfusion(found.confusion);
    setText(precision.note, `Average precision ${found.ranking.average_precision.toFixed(3)}`);
    setText(roc.note, found.ranking.auc === null ? "" : `AUC ${found.ranking.auc.toFixed(3)}`);
  }
  showScores("ranking" in found ? { ...found, auc: found.ranking.auc } : found, readout.step);
}

function update() {
  for (const chart of charts) chart.update();
}

/** @param {typeof rocFigure} figure */
function curveFigure(figure) {
  const found = metrics.data;
  if (!found || !("ranking" in found)) return null;
  if (found.ranking.auc === null) return emptyFigure("These rows lack a class,<br>so there is no curve");
  return figure(found, choices().positive, colour(split.value));
}

function fitted() {
  return metrics.data && "true" in metrics.data ? fitFigure(metrics.data, colour(split.value)) : null;
}

function typeThreshold() {
  try {
    const value = readNumber(typed.value);
    if (!(value > 0 && value < 1)) throw new RangeError("should be between 0 and 1");
    pick({ threshold: value });
  } catch (problem) {
    setText(error, complaint(problem));
    typed.ariaInvalid = "true";
  }
}

function showThreshold() {
  slider.value = typed.value = String(state.picked.threshold);
  typed.ariaInvalid = "false";
  setText(error, "");
}
on("picked", showThreshold);
on("picked", refresh);
showThreshold();

on("outline", () => {
  const { task, classes, rows, watched_rows, held_out } = state.outline.data;
  setText(split.options[0], `${whole(rows.validation)} ${held_out ? "validation rows" : "rows (none held out)"}`);
  setText(split.options[1], `${whole(watched_rows)} ${watched_rows < rows.train ? "sampled " : ""}training rows`);
  positive.replaceChildren(...classes.map((name) => h("option", {}, name)));
  positive.selectedIndex = rankedClass.value ?? 0;
  threshold.hidden = task !== "binary";
  ranked.hidden = task !== "multiclass";
  fit.element.hidden = task !== "regression";
  for (const element of [confusionPanel, roc.element, precision.element]) element.hidden = task === "regression";
  refresh();
});
