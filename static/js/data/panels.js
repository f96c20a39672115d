/** These functions make the tables of the Data tab. */

import { cells, h, headedRow, swatch } from "../core/dom.js";
import { amount, percent, whole } from "../core/format.js";
import { sum } from "../core/numbers.js";
import { classColour, css, signedColour } from "../core/palette.js";
import { withNote } from "../files/csv.js";

const STRONGEST_SHADE = 0.55; // text can still be read on it
const SPLITS = { train: "Train", validation: "Validation", test: "Test" };

/** @param {string[]} headings @param {HTMLElement[]} rows */
const table = (headings, rows) => h("table", {}, h("thead", {}, cells("th", headings)), h("tbody", {}, rows));

/** @param {DataSummary} summary */
export function columnsTable({ columns, target, classes }) {
  const rows = columns.map((column, at) => {
    const { kind, name, counts, labels = [], distinct = 0, low, high, mean, spread } = column;
    const title = at === 0 && !classes.length ? `${target} (target)` : name;
    const common = kind === "category" && labels.slice(0, 3).join(", ") + (distinct > 3 ? ` +${distinct - 3}` : "");
    const range =
      common || (kind === "date" ? `${low} to ${high}` : `${amount(Number(low), 4)} to ${amount(Number(high), 4)}`);
    const centre = kind === "number" && `${amount(mean ?? null, 4)} ± ${amount(spread ?? null)}`;
    const known = counts.length > 0;
    return headedRow(title, histogram(column), known && range, known && centre, whole(column.missing));
  });
  return table(["Column", "Distribution", "Range", "Mean ± spread", "Missing"], rows);
}

/** @param {DataSummary} summary */
export function columnRows({ columns, column_count, classes }) {
  const rows = columns.map(({ name, kind, low, high, mean, spread, distinct, missing, counts, labels }) => {
    const bins = counts.map((count, at) => (labels ? `${labels[at]}: ${count}` : count)).join(" | ");
    return [name, kind, low, high, mean, spread, distinct, missing, bins];
  });
  const headings = ["column", "kind", "lowest", "highest", "mean", "spread", "distinct", "missing", "histogram"];
  const shown = columns.length - Number(!classes.length);
  return withNote(
    [headings, ...rows],
    shown < column_count && `the first ${shown} of ${column_count} input columns`,
  );
}

/** @param {ColumnSummary} column */
function histogram({ kind, counts, labels }) {
  const most = Math.max(...counts);
  const said = counts.map((count, at) => (labels ? `${labels[at]}: ${whole(count)}` : whole(count)));
  const bars = counts.map((count, at) =>
    h("span", { title: said[at], style: `height: max(${(100 * count) / most}%, ${count ? 1 : 0}px)` }),
  );
  return h("div", { class: `histogram ${kind}`, role: "img", "aria-label": `Rows: ${said.join("; ")}` }, bars);
}

/** @param {DataSummary} summary @param {string[]} symbols */
export function examplesTable({ examples }, symbols) {
  /** @param {number[]} ids */
  const cell = (ids) => h("td", { class: "symbols" }, ids.map((id) => symbols[id]).join(""));
  return table(
    ["Input", "Target"],
    examples.map((pair) => h("tr", {}, pair.map(cell))),
  );
}

/** @param {DataSummary} summary */
export function balanceTable({ classes, balance }) {
  const names = Object.keys(SPLITS);
  const total = headedRow("All", "", ...names.map((name) => whole(sum(balance[name]))));
  const rows = classes.map((label, at) => {
    const share = balance.train[at] / sum(balance.train);
    const filled = h("span", { style: `width: ${100 * share}%; background: ${classColour(at)}` });
    const bar = h("span", {}, percent(share, share < 0.1 ? 1 : 0), h("span", { class: "share" }, filled));
    return headedRow([swatch(classColour(at)), " ", label], bar, ...names.map((name) => whole(balance[name][at])));
  });
  return table(["Class", "Share", ...Object.values(SPLITS)], [...rows, total]);
}

/** @param {number} value */
const twoDecimals = (value) => Number(value.toFixed(2)).toFixed(2).replace("-", "−"); // never −0.00

/** Each cell has its r printed on its colour. Where names would be too wide, the columns are numbered like the rows.
 * @param {Correlations} correlations */
export function correlationTable({ names, r }) {
  const isNumbered = names.length > 4 || names.some((name) => name.length > 8);
  /** @param {number | null} value @param {number} a @param {number} b */
  const cell = (value, a, b) => {
    const title = `${names[a]} and ${names[b]}`;
    if (value === null) return h("td", { title }, "–");
    const style = `background: ${css(signedColour(a === b ? 0 : STRONGEST_SHADE * value))}`;
    return h("td", { title, style, class: a === b ? "note" : "" }, twoDecimals(value));
  };
  const rows = r.map((values, a) => {
    const heading = h("th", { scope: "row", title: names[a] }, isNumbered ? `${a + 1} · ${names[a]}` : names[a]);
    return h("tr", {}, heading, ...values.map((value, b) => cell(value, a, b)));
  });
  const numbers = names.map((title, at) =>
    h("th", { scope: "col", title, "aria-label": title }, isNumbered ? at + 1 : title),
  );
  return h("table", {}, h("thead", {}, h("tr", {}, h("td"), numbers)), h("tbody", {}, rows));
}

/** Say which two columns are most alike. @param {NonNullable<DataSummary["correlations"]>} correlations */
export function strongestPair({ names, r }) {
  const pairs = r.flatMap((values, a) =>
    values.slice(0, a).flatMap((value, b) => (value === null ? [] : { a, b, value })),
  );
  const [top] = pairs.sort((one, other) => Math.abs(other.value) - Math.abs(one.value));
  return top
    ? `The strongest correlation shown is ${twoDecimals(top.value)}, of ${names[top.b]} and ${names[top.a]}.`
    : "";
}
