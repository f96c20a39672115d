/** The table of scores, and the test split, which is shown only on request. */

import { send } from "../core/connection.js";
import { button, h, panel, setText } from "../core/dom.js";
import { counted, percent, short, whole } from "../core/format.js";
import { on, state } from "../core/state.js";

/** @typedef {Record<string, number | null>} Scores */

/** Each score's name and meaning. @type {Record<string, string[]>} */
const OF_CLASSES = {
  accuracy: ["Accuracy", "The share of rows that get the right class"],
  baseline: ["Majority baseline", "The accuracy of always naming the commonest training class"],
  balanced_accuracy: ["Balanced accuracy", "The mean of each class's recall"],
  precision: ["Precision", "Of the rows that are given a class, the share that belong to it"],
  recall: ["Recall", "Of the rows that belong to a class, the share that are given it"],
  f1: ["F1", "The harmonic mean of precision and recall"],
  auc: ["ROC AUC", "The chance that a row of the class scores above a row of another"],
};
/** @type {Record<string, string[]>} */
const OF_VALUES = {
  mse: ["MSE", "The mean squared error"],
  baseline: ["MSE of the mean", "The MSE of always predicting the training mean"],
  mae: ["MAE", "The mean absolute error"],
  median_error: ["Median error", "Half of the absolute errors are smaller"],
  r2: ["R²", "The share of the target's variance that is explained"],
};

const [nowHead, testHead] = [h("th", { scope: "col" }, "Now"), h("th", { scope: "col", hidden: true })];
const body = h("tbody");
const table = h(
  "table",
  { class: "scores", "data-testid": "scores" },
  h("thead", {}, h("tr", {}, h("td"), nowHead, testHead)),
  body,
);
const { element, note } = panel("Scores", table);
export const scoresPanel = element;

const names = () => (state.outline.data.task === "regression" ? OF_VALUES : OF_CLASSES);

/** @param {Scores} scores */
export function showScores(scores, column = 1) {
  Object.keys(names()).forEach((key, row) => {
    setText(body.rows[row].cells[column], written(key, scores[key]));
  });
}

/** @param {string} key @param {number | null | undefined} value */
function written(key, value) {
  if (typeof value !== "number") return key === "auc" || key === "r2" ? "undefined" : "overflow";
  return key === "auc" ? value.toFixed(3) : names() === OF_CLASSES ? percent(value, 1) : short(value);
}

/** @param {boolean} shown */
function showTestColumn(shown) {
  for (const row of table.rows) row.cells[2].hidden = !shown;
}

/** Looks are counted for each data set, whichever run made them: it is the person who overfits. */
function looksKey() {
  const { settings } = state.outline;
  return `test looks ${settings["data.digest"] ?? settings["data.name"]}`;
}

/** The button, and the count beside it. @param {() => object} fields what the scores depend on */
export function revealer(fields) {
  const count = h("span", { class: "note", role: "status", "data-testid": "test-looks" });
  const reveal = button("Reveal the test scores", async () => {
    const { step, scores } = await send("reveal_test", fields());
    sessionStorage.setItem(looksKey(), String(looks() + 1));
    setText(testHead, `Test, step\u00a0${whole(step)}`);
    showScores(scores, 2);
    showTestColumn(true);
    revealedFor = JSON.stringify(fields());
    showCount();
  });
  const looks = () => Number(sessionStorage.getItem(looksKey()));
  const showCount = () => {
    reveal.disabled = !state.outline.data.rows.test;
    const advice = looks() > 1 ? ": choosing by them makes them optimistic" : "";
    setText(
      count,
      reveal.disabled ? "No test rows" : looks() ? `Seen ${counted(looks(), "time")}${advice}` : "Not seen yet",
    );
  };
  let revealedFor = "";
  on("outline", showCount);
  // Beside scores at another threshold, they would mislead.
  on("picked", () => revealedFor && revealedFor !== JSON.stringify(fields()) && showTestColumn(false));
  return h("div", { class: "row reveal" }, count, reveal);
}

let runShown = "";
on("outline", () => {
  const { active, data } = state.outline;
  const about = {
    binary: `Positive: ${data.classes[1]}`,
    multiclass: "Class means; AUC of one class",
    regression: "",
  };
  setText(note, about[data.task]);
  if (runShown === `${active} ${data.task}`) return;
  runShown = `${active} ${data.task}`;
  const rows = Object.values(names()).map(([name, title]) =>
    h("tr", {}, h("th", { scope: "row", title }, name), h("td"), h("td")),
  );
  body.replaceChildren(...rows);
  showTestColumn(false);
});
