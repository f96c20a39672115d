/** These functions draw the ROC curve, the precision-recall curve, and predicted against true values. */

import { sum } from "../core/numbers.js";
import { colour } from "../core/palette.js";
import { line, shareAxis } from "../plots/axes.js";

/** @param {number[]} x @param {number[]} y @param {string} name */
const guide = (x, y, name) => ({
  ...line({ x, y }, name, { color: colour("muted"), width: 1, dash: "dot" }),
  mode: "lines+text",
  text: ["", name, ""],
  textposition: "bottom right",
});

/** @param {string} across @param {string} upright */
const shares = (across, upright) => ({
  xaxis: shareAxis(across, [-0.03, 1.03]),
  yaxis: shareAxis(upright, [-0.03, 1.03]),
  margin: { r: 16 },
});

/** Mark the network's point on the curve at the present threshold. @param {number} x @param {number} y */
const dot = (x, y) => ({
  type: "scatter",
  mode: "markers",
  name: "now",
  cliponaxis: false,
  x: [x],
  y: [y],
  marker: { size: 9, color: colour("surface"), line: { color: colour("ink"), width: 2 } },
});

/** Count one class against the rest. The matrix has a row for each true class.
 * @param {NumberArray} confusion @param {number} positive */
function tally(confusion, positive) {
  const [classes] = confusion.shape;
  const row = confusion.subarray(positive * classes, (positive + 1) * classes);
  const column = [...confusion].filter((_, at) => at % classes === positive);
  return { hits: row[positive], actual: sum(row), predicted: sum(column), all: sum(confusion) };
}

/** @param {ClassMetrics} found @param {number} positive @param {string} color */
export function rocFigure({ ranking, confusion }, positive, color) {
  const { hits, actual, predicted, all } = tally(confusion, positive);
  const traces = [
    guide([0, 0.5, 1], [0, 0.5, 1], "chance"),
    line({ x: [...ranking.false_alarms], y: [...ranking.recall] }, "ROC", { color, width: 2 }),
    dot((predicted - hits) / (all - actual), hits / actual),
  ];
  return { traces, layout: shares("false positive rate", "recall") };
}

/** @param {ClassMetrics} found @param {number} positive @param {string} color */
export function precisionFigure({ ranking, confusion }, positive, color) {
  const { hits, actual, predicted, all } = tally(confusion, positive);
  const traces = [
    { ...guide([0, 0.05, 1], Array(3).fill(actual / all), "chance"), textposition: "top right" },
    // The line is drawn as steps, since a straight one between two points would overstate the precision.
    line({ x: [...ranking.recall], y: [...ranking.precision] }, "curve", { color, width: 2, shape: "vh" }),
    dot(hits / actual, hits / predicted),
  ];
  return { traces, layout: shares("recall", "precision") };
}

/** Prices are written out in full, and an explosion's predictions are not. @param {number[]} values */
const amounts = (values) =>
  values.every((value) => Math.abs(value) < 1e9)
    ? { tickformat: ",~r", hoverformat: ",.6~r", nticks: 6 }
    : { nticks: 6 };

/** @param {RegressionMetrics} found @param {string} color */
export function fitFigure(found, color) {
  const [x, y] = [[...found.true], [...found.predicted]];
  const [low, high] = [Math.min(...x), Math.max(...x)];
  const room = (high - low) / 8 || 1;
  const range = [low - room, high + room];
  const diagonal = [range[0], low - room / 3, range[1]];
  const marker = { color, size: 5, opacity: 0.6 };
  const points = { type: "scatter", mode: "markers", x, y, marker, hoverinfo: "x+y" };
  const outside = y.some((value) => value < range[0] || value > range[1]);
  return {
    traces: [guide(diagonal, diagonal, "exact"), points],
    layout: {
      xaxis: { title: "true", range, ...amounts(x) },
      yaxis: {
        title: "predicted",
        ...amounts(y),
        automargin: true,
        ...(outside ? { autorange: true } : { range }),
      },
    },
  };
}
