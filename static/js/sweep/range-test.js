/** The range test shows the loss that each rate reaches from the present weights. */

import { send } from "../core/connection.js";
import { button, h, setText } from "../core/dom.js";
import { short, whole } from "../core/format.js";
import { colour } from "../core/palette.js";
import { on, state } from "../core/state.js";
import { levelLine, logAxis, loggable } from "../plots/axes.js";
import { Chart } from "../plots/chart.js";
import { Measured, theseSettings, thisRun } from "../results/measured.js";
import { startMeasuring } from "../results/measuring.js";

const HINT = "Takes a few steps at each of 24 rates, on a copy of the present weights, and suggests one.";

/** The test sets the rate itself, and never stops early. */
const IRRELEVANT = /^train\.(lr|schedule|decay_steps|decay_factor|warmup|patience)$/;

/** @type {Measured<RangeTest>} */
const measured = new Measured(
  () => ({ ...thisRun(), ...theseSettings(IRRELEVANT), weights: state.clock.drawn_at }),
  "range test",
);
const chart = new Chart("range_test", "Range test", figure, "range-chart");
const words = h("p", { class: "note", role: "status" });
const start = button("Test rates", run);
const use = button("", useRate, { class: "primary" });
chart.plot.before(h("div", { class: "row" }, start, use, words));
export const rangeTest = chart.element;
on("outline", show);

async function run() {
  start.disabled = true;
  let under = {};
  const job = startMeasuring("range_test", () => {
    under = measured.conditions();
    return {};
  });
  const test = await job.result.finally(() => (start.disabled = false));
  if (test) measured.record(test, under);
  show();
  if (test) chart.element.scrollIntoView({ block: "nearest" });
}

/** Return the settings that turn off warm-up and decay, so that the run uses the rate as the test did. */
function steadyRate() {
  const [{ settings }, { step, drawn_at }] = [state.outline, state.clock];
  return {
    ...(settings["train.schedule"] !== "constant" && { "train.schedule": "constant" }),
    ...(settings["train.warmup"] > step - drawn_at && { "train.warmup": 0 }),
  };
}

function useRate() {
  return send("set", { values: { "train.lr": measured.value?.suggested ?? undefined, ...steadyRate() } });
}

function show() {
  const test = measured.value;
  chart.plot.hidden = !test;
  use.hidden = !test?.suggested;
  if (!test) {
    const isOutdated = measured.last && !measured.changes.includes("run");
    return setText(words, `${isOutdated ? "The run has changed since the last test. " : ""}${HINT}`);
  }
  setText(use, `Use ${short(test.suggested)}`);
  const steady = Object.keys(steadyRate()).length ? " Use keeps it steady, with no warm-up or decay." : "";
  const advice = test.suggested
    ? `The dot is the best with room to spare.${steady}`
    : "No rate lowers the loss from here.";
  setText(words, `${test.steps} steps at each rate, from step ${whole(test.step)}. ${advice}`);
  chart.update();
}

function figure() {
  const test = measured.value;
  if (!test) return null;
  const { rates, losses, suggested } = test;
  const before = test.start || 1;
  // A loss far above the present one may run off the top of the chart.
  const lower = losses.filter((loss) => loss !== null && loss < before);
  const yaxis = logAxis("training loss", [lower], [before / 2, 3 * before]);
  const trace = {
    name: "range test",
    x: rates,
    y: loggable(losses),
    text: rates.map((rate, index) => `rate ${short(rate)}: ${short(losses[index])}`),
    hoverinfo: "text",
    mode: "lines+markers",
    line: { color: colour("train"), width: 2 },
    marker: { size: rates.map((rate) => (rate === suggested ? 12 : 0)), color: colour("accent"), opacity: 1 },
  };
  const label = { text: "before", textposition: "start", font: { size: 11 } };
  const now = { ...levelLine(before, colour("edge"), "3px,3px"), label };
  const xaxis = { title: "rate", type: "log", dtick: 2, minexponent: 2, showgrid: false, showline: true };
  return { traces: [trace], layout: { xaxis, yaxis, shapes: [now] } };
}
