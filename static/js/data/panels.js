/** These functions make the tables and the chart of the Data tab. */

import { cells, h, headedRow, swatch } from "../core/dom.js";
import { amount, clipped, percent, short, whole } from "../core/format.js";
import { classColour, colour, css, signedColour } from "../core/palette.js";
import { withNote } from "../files/csv.js";
import { sum } from "../plots/axes.js";
import { plain } from "../plots/chart.js";

const LONGEST_TICK = 16;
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

/** @param {NonNullable<DataSummary["correlations"]>} correlations */
export function correlationFigure({ names, r }) {
  const ticks = names.map((name) => plain(clipped(name, LONGEST_TICK)));
  // Many names cannot stand side by side, so then the columns are numbered like the rows.
  const numbered = names.length > 4 || names.some((name) => name.length > 8);
  const axis = { tickvals: [...names.keys()], ticks: "", automargin: true, showgrid: false, fixedrange: true };
  const xaxis = { ...axis, tickangle: 0, ticktext: numbered ? names.map((_, at) => String(at + 1)) : ticks };
  const ticktext = numbered ? ticks.map((tick, at) => `${tick} · ${at + 1}`) : ticks;
  const trace = {
    type: "heatmap",
    z: r,
    zmin: -1,
    zmax: 1,
    xgap: 1,
    ygap: 1,
    colorscale: [-1, 0, 1].map((value) => [(value + 1) / 2, css(signedColour(value))]),
    colorbar: { thickness: 8, outlinewidth: 0, xpad: 4, ypad: 0, tickvals: [-1, 0, 1], title: { text: "r" } },
    hoverinfo: "text",
    hoverongaps: false,
    text: r.map((values, a) =>
      values.map((value, b) => plain(`${names[a]} and ${names[b]}: ${value?.toFixed(2)}`)),
    ),
    texttemplate: names.length <= 6 ? "%{z:.2f}" : "",
    textfont: { color: colour("ink"), size: 10 },
  };
  const yaxis = { ...axis, ticktext, autorange: "reversed" };
  return { traces: [trace], layout: { xaxis, yaxis, margin: { l: 8, b: 20 } } };
}

/** Say which two columns are most alike. @param {NonNullable<DataSummary["correlations"]>} correlations */
export function strongestPair({ names, r }) {
  const pairs = r.flatMap((values, a) => values.slice(0, a).map((value, b) => ({ a, b, value: value ?? 0 })));
  const [top] = pairs.sort((one, other) => Math.abs(other.value) - Math.abs(one.value));
  return top
    ? `The strongest correlation shown is ${short(top.value, 2)}, of ${names[top.b]} and ${names[top.a]}.`
    : "";
}
