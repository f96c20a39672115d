/** A grid of two settings is shown as a map, and any other sweep as a ranking. */

import { send } from "../core/connection.js";
import { button, cells, h } from "../core/dom.js";
import { amount, percent } from "../core/format.js";
import { clamp } from "../core/numbers.js";
import { SWEPT } from "./settings.js";
import { written } from "./values.js";

/** These names for the failures are short enough for a cell. @type {Record<string, string>} */
const MARKS = {
  exploding: "explodes",
  vanishing: "vanishes",
  dead_units: "dead",
  saturated: "saturated",
  symmetry: "clones",
  lr_too_high: "too fast",
  lr_too_low: "too slow",
  input_scale: "unscaled",
  over_regularized: "penalty",
  underfitting: "underfits",
  overfitting: "overfits",
  imbalance: "rare class",
  output_mismatch: "wrong output",
  not_updating: "no update",
  target_scale: "unscaled y",
  too_few_steps: "too short",
};

/** @param {SweepReport} report @param {SweepCell} cell */
const open = ({ recipe }, { settings, seed = recipe.seed }) =>
  send("open_point", { recipe, values: settings, seed });

/** @param {SweepReport} report */
const variedKeys = (report) => /** @type {SettingKey[]} */ (Object.keys(report.cells[0].settings));

/** @typedef {{key: string, labels: string[]}} Axis */

/** @param {Axis} down @param {Axis} across @param {HTMLElement[]} contents of the cells, row by row */
export function mapTable(down, across, contents) {
  const [width, boxes] = [across.labels.length, contents.map((content) => h("td", {}, content))];
  const columns = across.labels.map((label) => h("th", { scope: "col" }, label));
  return h(
    "table",
    { class: "failure-map" },
    h("tr", {}, h("td"), h("th", { colSpan: width, scope: "colgroup" }, SWEPT[across.key].title)),
    h("tr", {}, h("th", { scope: "col" }, SWEPT[down.key].title), columns),
    down.labels.map((label, at) =>
      h("tr", {}, h("th", { scope: "row" }, label), boxes.slice(at * width, (at + 1) * width)),
    ),
  );
}

/** Lay out the empty map, and return the function that fills it in. @param {SweepReport} first */
export function failureMap(first) {
  let report = first;
  const [down, across] = variedKeys(first);
  const buttons = first.cells.map((_, index) =>
    button("", () => open(report, report.cells[index]), { disabled: true }),
  );
  const width = first.columns ?? 1;
  /** @param {SettingKey} key @param {SweepCell[]} along */
  const axis = (key, along) => ({ key, labels: along.map(({ settings }) => written(key, settings[key])) });
  const firstColumn = first.cells.filter((_, index) => index % width === 0);
  const element = mapTable(axis(down, firstColumn), axis(across, first.cells.slice(0, width)), buttons);
  element.dataset.testid = "failure-map";

  /** @param {SweepReport} latest */
  function update(latest) {
    report = latest;
    const errors = report.cells.map((/** @type {SweepCell} */ { error }) => error ?? Infinity);
    const best = report.measure === "RMSE" ? Math.min(...errors, 0.8 * report.chance) : 0;
    report.cells.forEach((cell, index) => {
      if (!("words" in cell)) return;
      const gain = clamp((report.chance - errors[index]) / (report.chance - best || 1), 0, 1);
      buttons[index].style.setProperty("--gain", percent(gain ** 2));
      if (buttons[index].disabled) fill(buttons[index], cell, report.measure);
    });
  }
  return { element, update };
}

/** @param {HTMLButtonElement} target @param {SweepCell} cell @param {string} measure */
function fill(target, { score = null, words = "", kind, message }, measure) {
  const result = score === null ? words.split(" ")[0] : measure === "RMSE" ? amount(score, 2) : percent(score);
  target.replaceChildren(h("b", {}, result), " ", h("span", {}, MARKS[kind ?? ""] ?? ""));
  target.classList.toggle("lost", score === null);
  target.title = [words, message].filter(Boolean).join(". ");
  target.disabled = false;
}

/** Lay out a table with the best result first. Rows are made once, and move as results come in.
 * @param {SweepReport} first */
export function ranking(first) {
  const keys = variedKeys(first);
  const titles = [...keys.map((key) => SWEPT[key].title), "Validation", "Finding"];
  const body = h("tbody");
  const head = h("thead", {}, h("tr", {}, ...titles.map((title) => h("th", {}, title)), h("td")));
  /** @type {{error: number, row: HTMLElement}[]} */
  const ranked = [];
  const listed = new Set();

  /** @param {SweepReport} report */
  function update(report) {
    report.cells.forEach((cell, index) => {
      if (!("words" in cell) || listed.has(index)) return;
      listed.add(index);
      const values = keys.map((key) => written(key, cell.settings[key]));
      const opener = button("Open", () => open(report, cell), { class: "quiet" });
      const row = cells("td", [...values, cell.words, cell.failure ?? cell.message, opener]);
      row.cells[keys.length + 1].title = cell.message ?? "";
      const error = cell.error ?? Infinity;
      const place = ranked.findLastIndex((other) => other.error <= error) + 1;
      body.insertBefore(row, ranked[place]?.row ?? null);
      ranked.splice(place, 0, { error, row });
    });
  }
  return { element: h("table", { class: "ranking", "data-testid": "sweep-ranking" }, head, body), update };
}

/** Return a CSV row for each cell. @param {SweepReport} report @returns {Rows} */
export function resultRows(report) {
  const keys = variedKeys(report);
  /** @param {SettingKey} key @param {unknown} value */
  const setting = (key, value) => (typeof value === "number" ? value : written(key, value));
  const rows = report.cells.map((/** @type {SweepCell} */ { settings, score, words, failure, message }) => [
    ...keys.map((key) => setting(key, settings[key])),
    score,
    words ?? "not trained",
    failure,
    message,
  ]);
  const results = [`validation ${report.measure}`, "result", "finding", "why"];
  return [[...keys.map((key) => SWEPT[key].title), ...results], ...rows];
}
