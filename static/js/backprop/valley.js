/** The loss along the next step's direction. */

import { setText } from "../core/dom.js";
import { short } from "../core/format.js";
import { colour } from "../core/palette.js";
import { Watch } from "../core/watch.js";
import { loggable } from "../plots/axes.js";
import { Chart } from "../plots/chart.js";

export const valleyChart = new Chart("valley", "Loss along the step", figure);
const valley = new Watch(valleyChart.element, "step_valley", () => ({}), update);

/** @param {LossAlongStep} data */
function update(data) {
  setText(valleyChart.note, summary(data));
  valleyChart.update();
}

/** @param {LossAlongStep} data */
function summary({ before, after, rate, rates, losses }) {
  if (!rate) return "The rate is 0, so there is no step.";
  if (before === null || after === null) return "The loss overflows.";
  const digits = [3, 4, 5, 6].find((count) => short(before, count) !== short(after, count));
  const change = `${short(before, digits)} → ${short(after, digits)}`;
  const shorter = Math.min(...losses.filter((loss, at) => loss !== null && rates[at] < rate));
  if (!digits) return `${change}: ${after === before ? "no" : "next to no"} change`;
  if (shorter < Math.min(before, after))
    return `${change}: ${after > before ? "overshoots" : "past the lowest point"}`;
  return `${change}: ${after > before ? "uphill for this batch" : "downhill"}`;
}

function figure() {
  if (!valley.data) return null;
  const { before, after, rate, rates, losses } = valley.data;
  const top = 1.3 * Math.max(1.5 * before, after) || 1;
  const look = { type: "scatter", hoverinfo: "x+y" };
  const traces = [
    {
      ...look,
      name: "along the step",
      x: rates,
      y: loggable(losses),
      mode: "lines",
      line: { color: colour("train"), width: 2 },
    },
    {
      ...look,
      name: "the next step",
      x: [rate],
      y: [after],
      mode: "markers+text",
      text: [`rate ${short(rate)}`],
      textposition: after > before ? "top left" : after > before / 4 ? "bottom center" : "top right",
      textfont: { color: colour("ink") },
      marker: { size: 9, color: colour(after > before ? "bad" : "ink") },
    },
  ];
  const level = { xref: "paper", x0: 0, x1: 1, y0: before, y1: before };
  const yanchor = losses[losses.length - 1] < before ? "bottom" : "top"; // the side that the curve is not on
  const label = { xref: "paper", x: 1, xanchor: "right", y: before, yanchor, showarrow: false };
  return {
    traces: rate ? traces : [],
    layout: {
      xaxis: { title: "learning rate", type: "log", dtick: 1, showline: true },
      yaxis: { title: "the batch's loss after the step", range: [0, top] },
      shapes: [{ type: "line", ...level, line: { color: colour("edge"), width: 1, dash: "3px,3px" } }],
      annotations: [{ ...label, text: "before the step" }],
    },
  };
}
