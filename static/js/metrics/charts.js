/** The ROC curve, the precision-recall curve, and predicted against true. */

import { colour } from "../core/palette.js";
import { line } from "../plots/axes.js";

/** @param {string} title */
const shareAxis = (title) => ({ title, range: [-0.03, 1.03], dtick: 0.25, tickformat: ".0%" });

/** @param {number[]} x @param {number[]} y @param {string} name */
const guide = (x, y, name) => ({
  ...line({ x, y }, name, { color: colour("muted"), width: 1, dash: "dot" }),
  mode: "lines+text",
  text: ["", name, ""],
  textposition: "bottom right",
});
const margin = { r: 16 };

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

/** One class against the rest. @param {NumberArray} confusion @param {number} positive */
export function tally(confusion, positive) {
  const counts = { hits: 0, actual: 0, named: 0, all: 0 };
  confusion.forEach((count, at) => {
    const [is, called] = [Math.floor(at / confusion.shape[0]), at % confusion.shape[0]].map(
      (of) => of === positive,
    );
    counts.hits += is && called ? count : 0;
    counts.actual += is ? count : 0;
    counts.named += called ? count : 0;
    counts.all += count;
  });
  return counts;
}

/** @param {ClassMetrics} found @param {number} positive @param {string} color */
export function rocFigure({ ranking, confusion }, positive, color) {
  const { hits, actual, named, all } = tally(confusion, positive);
  const traces = [
    guide([0, 0.5, 1], [0, 0.5, 1], "chance"),
    line({ x: [...ranking.false_alarms], y: [...ranking.recall] }, "ROC", { color, width: 2 }),
    dot((named - hits) / (all - actual), hits / actual),
  ];
  return { traces, layout: { xaxis: shareAxis("false positive rate"), yaxis: shareAxis("recall"), margin } };
}

/** @param {ClassMetrics} found @param {number} positive @param {string} color */
export function precisionFigure({ ranking, confusion }, positive, color) {
  const { hits, actual, named, all } = tally(confusion, positive);
  const traces = [
    { ...guide([0, 0.05, 1], Array(3).fill(actual / all), "chance"), textposition: "top right" },
    // The line is drawn as steps, since a straight one between two points would overstate the precision.
    line({ x: [...ranking.recall], y: [...ranking.precision] }, "curve", { color, width: 2, shape: "vh" }),
    dot(hits / actual, hits / named),
  ];
  return { traces, layout: { xaxis: shareAxis("recall"), yaxis: shareAxis("precision"), margin } };
}

/** @param {RegressionMetrics} found @param {string} color */
export function fitFigure(found, color) {
  const [x, y] = [[...found.true], [...found.predicted]];
  const [low, high] = [Math.min(...x), Math.max(...x)];
  const room = (high - low) / 8 || 1;
  const range = [low - room, high + room];
  const diagonal = [range[0], low - room / 3, range[1]];
  const points = {
    type: "scatter",
    mode: "markers",
    x,
    y,
    marker: { color, size: 5, opacity: 0.6 },
    hoverinfo: "x+y",
  };
  const outside = y.some((value) => value < range[0] || value > range[1]);
  return {
    traces: [guide(diagonal, diagonal, "exact"), points],
    layout: {
      xaxis: { title: "true", range },
      yaxis: { title: "predicted", ...(outside ? { autorange: true } : { range }) },
    },
  };
}
