/** The range test: the loss that each rate reaches from the present weights. */

import { send, startJob } from "../core/connection.js";
import { button, h, setText } from "../core/dom.js";
import { short, whole } from "../core/format.js";
import { colour } from "../core/palette.js";
import { on, state } from "../core/state.js";
import { logAxis, loggable } from "../plots/axes.js";
import { Chart } from "../plots/chart.js";

/** @typedef {{step: number, steps: number, start: number | null, rates: number[], losses: (number | null)[], suggested: number | null}} Test */

const INVITATION = "Takes a few steps at each of 24 rates, on a copy of the present weights, and suggests one.";

/** @type {Test | null} */
let test = null;
let testedRun = 0;
const chart = new Chart("Range test", figure, "range-chart");
const words = h("p", { class: "note", role: "status" });
const start = button("Test rates", run);
const use = button("", () => send("set", { values: { "train.lr": test?.suggested } }), { class: "primary" });
chart.plot.before(h("div", { class: "row" }, start, use), words);
export const rangeTest = chart.element;
show(null);

async function run() {
  start.disabled = true;
  testedRun = state.outline.active;
  show(await startJob("range_test", {}).result.finally(() => (start.disabled = false)));
}

on("outline", () => state.outline.active !== testedRun && show(null));

/** @param {Test | null} result */
function show(result) {
  test = result;
  chart.plot.hidden = !test;
  use.hidden = !test?.suggested;
  if (!test) return setText(words, INVITATION);
  setText(use, `Use ${short(test.suggested)}`);
  const advice = test.suggested ? "The dot is the best with room to spare." : "No rate lowers the loss from here.";
  setText(words, `${test.steps} steps at each rate, from step ${whole(test.step)}. ${advice}`);
  chart.update();
}

function figure() {
  if (!test) return null;
  const { rates, losses, suggested } = test;
  const before = test.start || 1;
  // What lies far above the present loss only has to be seen leaving the chart.
  const yaxis = logAxis(
    "training loss",
    [losses.filter((loss) => loss !== null && loss < before)],
    [before / 2, 3 * before],
  );
  const trace = {
    x: rates,
    y: loggable(losses),
    text: rates.map((rate, index) => `rate ${short(rate)}: ${short(losses[index])}`),
    hoverinfo: "text",
    mode: "lines+markers",
    line: { color: colour("train"), width: 2 },
    marker: { size: rates.map((rate) => (rate === suggested ? 12 : 0)), color: colour("accent"), opacity: 1 },
  };
  const now = {
    type: "line",
    xref: "paper",
    ...{ x0: 0, x1: 1, y0: before, y1: before },
    line: { color: colour("edge"), width: 1, dash: "3px,3px" },
    label: { text: "before", textposition: "start", font: { size: 11 } },
  };
  const xaxis = { title: "rate", type: "log", dtick: 2, minexponent: 2, showgrid: false, showline: true };
  return { traces: [trace], layout: { xaxis, yaxis, shapes: [now] } };
}
