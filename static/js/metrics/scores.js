/** The table of scores, and the test split, which is shown only on request. */

import { send } from "../core/connection.js";
import { button, h, setText } from "../core/dom.js";
import { amount, counted, percent, whole } from "../core/format.js";
import { on, state } from "../core/state.js";
import { panel } from "../panels/registry.js";
import { Measured, thisRun } from "../results/measured.js";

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

const [nowHead, testHead] = [h("th", { scope: "col" }), h("th", { scope: "col", hidden: true })];
const body = h("tbody");
const head = h("thead", {}, h("tr", {}, h("td"), nowHead, testHead));
const table = h("table", { class: "scores", "data-testid": "scores" }, head, body);
const card = panel("scores", "Scores", table);
export const scoresPanel = card.element;
/** The scores behind each column, before rounding. @type {Record<string, unknown>[]} */
const unrounded = [];
card.numbers = () => {
  const columns = testHead.hidden ? unrounded.slice(0, 1) : unrounded;
  /** @param {string} key */
  const values = (key) =>
    columns.map(({ [key]: value }) => (typeof value === "number" ? value : written(key, value)));
  const headings = ["score", ...[nowHead, testHead].slice(0, columns.length).map((head) => head.textContent)];
  return [headings, ...Object.entries(names()).map(([key, [name]]) => [name, ...values(key)])];
};

const names = () => (state.outline.data.task === "regression" ? OF_VALUES : OF_CLASSES);

/** @param {Record<string, unknown>} scores @param {number} step is the one that they were measured at */
export function showScores(scores, step, isOfTest = false) {
  const column = isOfTest ? 2 : 1;
  setText(isOfTest ? testHead : nowHead, `${isOfTest ? "Test, step" : "Step"} ${whole(step)}`);
  unrounded[column - 1] = scores;
  Object.keys(names()).forEach((key, row) => {
    setText(body.rows[row].cells[column], written(key, scores[key]));
  });
}

/** @param {string} key @param {unknown} value */
function written(key, value) {
  if (typeof value !== "number") return key === "auc" || key === "r2" ? "undefined" : "overflow";
  return key === "auc" ? value.toFixed(3) : names() === OF_CLASSES ? percent(value, 1) : amount(value);
}

/** The looks at the test scores are counted for each data set and not each run, since it is the person who overfits. */
function looksKey() {
  const { settings } = state.outline;
  return `test looks ${settings["data.digest"] ?? settings["data.name"]}`;
}

/** @type {() => void} */
let showLooks;

export const testLooks = (key = looksKey()) => Number(sessionStorage.getItem(key));

export function countTestLook(key = looksKey()) {
  sessionStorage.setItem(key, String(testLooks(key) + 1));
  showLooks?.();
}

/** Return the button with its count, and the function to call when `fields` have changed.
 * @param {() => Messages["reveal_test"]["fields"]} fields what the scores depend on, besides the network and its data */
export function testScoresButton(fields) {
  /** @type {Measured<HeldOutScores>} */
  const test = new Measured(() => ({ ...thisRun(), changes: state.outline.applied, ...fields() }), "test scores");
  const count = h("span", { class: "note", role: "status", "data-testid": "test-looks" });
  const reveal = button("Reveal the test scores", async () => {
    await send("arrive");
    const [under, key] = [test.conditions(), looksKey()];
    test.record(await send("reveal_test", fields()), under);
    countTestLook(key);
  });

  function show() {
    const found = test.value;
    for (const row of table.rows) row.cells[2].hidden = !found;
    if (found) showScores(found.scores, found.step, true);
    reveal.disabled = !state.outline.data.rows.test;
    const looks = testLooks();
    const advice = looks > 1 ? ": choosing by them makes them optimistic" : "";
    const seen = looks ? `Seen ${counted(looks, "time")}${advice}` : "Not seen yet";
    setText(count, reveal.disabled ? "No test rows" : seen);
  }
  showLooks = show;
  return { element: h("div", { class: "row reveal" }, count, reveal), show };
}

let taskShown = "";
on("outline", () => {
  const { data } = state.outline;
  /** @type {Record<string, string>} */
  const about = {
    binary: `Positive: ${data.classes[1]}`,
    multiclass: "Class means; AUC of one class",
  };
  const isByPosition = data.sequences === "each" || data.sequences === "next";
  setText(card.note, isByPosition ? "Each position counts as a row. Class means" : (about[data.task] ?? ""));
  if (taskShown === data.task) return;
  taskShown = data.task;
  const rows = Object.values(names()).map(([name, title]) =>
    h("tr", {}, h("th", { scope: "row", title }, name), h("td"), h("td")),
  );
  body.replaceChildren(...rows);
});
