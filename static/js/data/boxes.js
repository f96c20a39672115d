/** Box plots: every column of numbers, or one column in each class or category. */

import { h, row, setText } from "../core/dom.js";
import { amount, clipped, counted, whole } from "../core/format.js";
import { classColour, colour } from "../core/palette.js";
import { on, state } from "../core/state.js";
import { withNote } from "../files/csv.js";
import { Chart, emptyFigure, plain } from "../plots/chart.js";

const LONGEST_TICK = 20;
// A column's option starts with "=", so no name of a user's can be taken for one of these.
const ALL = { standardised: "Every column, standardised", raw: "Every column, on one scale" };

/** @type {{column: string | null, by: string | null, standardised: boolean}} */
let chosen = { column: null, by: null, standardised: true };

export const boxChart = new Chart("boxes", "Box plots", figure);
const of = h("select", { "aria-label": "Column of the box plots", onchange: choose });
const by = h("select", { "aria-label": "Split the boxes", onchange: choose });
const key = h(
  "p",
  { class: "note" },
  "A box spans the middle half, with a line at the median. Dots are outliers: over 1.5 boxes' lengths from it.",
);
boxChart.plot.before(row(of, by));
boxChart.plot.after(key);
const watch = boxChart.watch("box_plots", () => chosen);

let table = "";
on("outline", () => {
  const { target, columns, classes } = state.outline.data;
  if (table === JSON.stringify([target, columns, classes])) return;
  table = JSON.stringify([target, columns, classes]);
  chosen = { column: null, by: classes.length ? target : null, standardised: true };
  watch.refresh();
});

function choose() {
  /** @param {HTMLSelectElement} select */
  const name = ({ value }) => (value.startsWith("=") ? value.slice(1) : null);
  chosen = { column: name(of), by: by.hidden ? chosen.by : name(by), standardised: of.value !== "raw" };
  watch.refresh();
}

/** An open list would close if its options were replaced.
 * @param {HTMLSelectElement} select @param {string[][]} options each a value and a label @param {string} value */
function offer(select, options, value) {
  const offered = JSON.stringify([...select.options].map((option) => [option.value, option.textContent]));
  if (offered !== JSON.stringify(options))
    select.replaceChildren(...options.map(([value, label]) => h("option", { value }, label)));
  select.value = value;
}

/** @param {BoxPlots} plots */
function showChoices({ columns, groupings, column, by: grouping, boxes, left_off }) {
  const scale = chosen.standardised ? "standardised" : "raw";
  offer(of, [...Object.entries(ALL), ...columns.map((name) => [`=${name}`, name])], column ? `=${column}` : scale);
  const splits = groupings.map((name) => [`=${name}`, `By ${name}`]);
  offer(by, [["", "All rows together"], ...splits], grouping ? `=${grouping}` : "");
  by.hidden = !column || !groupings.length;
  setText(boxChart.note, left_off ? `${whole(left_off)} left off` : "");
  boxChart.element.style.setProperty("--boxes", String(boxes.length));
}

boxChart.numbers = () => {
  const { boxes = [], column, left_off } = watch.data ?? {};
  const headings = [
    "box",
    "values",
    "lower whisker",
    "lower quartile",
    "median",
    "upper quartile",
    "upper whisker",
  ];
  const rows = boxes.map(({ name, count, whiskers: [low, high], quartiles, outliers }) => {
    return [name, count, low, ...quartiles, high, outliers];
  });
  const notes = [column ?? (chosen.standardised && "standardised"), left_off && `${left_off} left off`];
  return withNote([[...headings, "outliers"], ...rows], notes.filter(Boolean).join(", "));
};

function figure() {
  if (!watch.data) return null;
  showChoices(watch.data);
  const { boxes, column, by: grouping } = watch.data;
  if (!boxes.length) return emptyFigure("There are no columns of numbers.");
  const { target, classes } = state.outline.data;
  const traces = boxes.flatMap((box, at) => {
    const isClass = grouping === target && classes.includes(box.name);
    return boxTraces(box, at, isClass ? classColour(classes.indexOf(box.name)) : colour("muted"));
  });
  const annotations = boxes.map(({ outliers }, y) => {
    const text = outliers ? counted(outliers, "outlier") : "";
    return { text, xref: "paper", x: 1, y, xanchor: "left", showarrow: false };
  });
  const unit = chosen.standardised ? "standard deviations from the mean" : "value, in each column's own units";
  const yaxis = {
    tickvals: [...boxes.keys()],
    ticktext: boxes.map(({ name }) => plain(clipped(name, LONGEST_TICK))),
    range: [boxes.length - 0.5, -0.5],
    automargin: true,
    showgrid: false,
    fixedrange: true,
  };
  const margin = { l: 8, r: boxes.some(({ outliers }) => outliers) ? 84 : 8 };
  const xaxis = { title: column ? plain(clipped(column, 40)) : unit, exponentformat: "SI" };
  return { traces, layout: { xaxis, yaxis, annotations, margin, hovermode: "closest" } };
}

/** @param {Box} box @param {number} at @param {string} color */
function boxTraces({ name, count, quartiles, whiskers, dots }, at, color) {
  const [[q1, median, q3], [low, high]] = [quartiles, whiskers];
  const sizes = { q1: [q1], median: [median], q3: [q3], lowerfence: [low], upperfence: [high] };
  const look = { orientation: "h", width: 0.6, line: { color, width: 1.5 }, hoverinfo: "skip" };
  const middle = `median ${amount(median, 4)}, quartiles ${amount(q1, 4)} and ${amount(q3, 4)}`;
  const points = {
    type: "scatter",
    mode: "markers",
    x: [median, ...dots],
    y: [median, ...dots].map(() => at),
    text: [`${counted(count, "value")}: ${middle}`, ...dots.map((dot) => `outlier ${amount(dot, 4)}`)].map(
      (words) => `${plain(clipped(name, 40))}<br>${words}`,
    ),
    hoverinfo: "text",
    marker: { color, size: 4, opacity: [0, ...dots.map(() => 0.8)], line: { width: 0 } },
  };
  return [{ type: "box", y: [at], ...sizes, ...look }, points];
}
