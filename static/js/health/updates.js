/** These charts show the sizes of the gradients, the update ratio, and the learning rate in force. */

import { h, setText } from "../core/dom.js";
import { short } from "../core/format.js";
import { colour } from "../core/palette.js";
import { activeRun, curve, on, state } from "../core/state.js";
import { timed } from "../curves/epochs.js";
import { rowsByStep } from "../curves/rows.js";
import { everyLayer, overTime } from "../features/layers.js";
import { levelLine, line, logAxis, loggable, timeAxis, timeShapes, upToNow } from "../plots/axes.js";
import { layerAxis, layerBars, rowsByLayer } from "../plots/by-layer.js";
import { Chart } from "../plots/chart.js";
import { binRows, fromPower, histogramFile, notDrawn, violins } from "./histograms.js";

const USUAL_RATIO = 1e-3;

const sizes = new Chart("gradient_sizes", "Gradients by layer", sizesFigure);
const ratios = new Chart("updates", "Update ratio", ratiosFigure, "update-ratio-chart");
const ratiosPast = new Chart("update_history", "Update ratio over time", ratioLines);
const rate = new Chart("rate", "Effective rate", rateFigure);
export const updatePanels = h(
  "div",
  { class: "panels" },
  [sizes, ratios, ratiosPast, rate].map((chart) => chart.element),
);

const gradients = sizes.watch("gradient_sizes");
const [readings, rateReadings] = [ratios.watch("readings"), rate.watch("readings")];
const pastReadings = ratiosPast.watch("readings");
for (const chart of [ratios, ratiosPast, rate]) on("curves", chart.update);

sizes.numbers = () => histogramFile(binRows(gradients.data, fromPower));
ratios.numbers = () =>
  rowsByLayer({ "update ratio": readings.data?.layers.map((layer) => layer.update_ratio) ?? [] });
ratiosPast.numbers = () => everyLayer(state.outline.layers, "update ratio", ratiosOf);
rate.numbers = () => rowsByStep(["learning rate"], [{ run: activeRun(), lines: [ratePoints()] }]);

const ratePoints = () => upToNow(curve("rate"), 0, rateReadings.data?.step, rateReadings.data?.rate);

function sizesFigure() {
  if (!gradients.data) return null;
  const { low, high, zeros } = gradients.data;
  setText(sizes.note, notDrawn(gradients.data));
  const yaxis = logAxis("size of a weight's gradient", [[low, high].map(fromPower)], [1e-6, 1]);
  return {
    traces: violins(gradients.data, fromPower),
    layout: { xaxis: layerAxis(zeros.length), yaxis },
  };
}

function ratiosFigure() {
  if (!readings.data) return null;
  const y = readings.data.layers.map((layer) => layer.update_ratio);
  const [unbounded, still] = [null, 0].map((value) => y.filter((ratio) => ratio === value).length);
  const odd = unbounded ? `Not finite in ${unbounded}` : still && `Exactly 0 in ${still}`;
  setText(ratios.note, odd ? `${odd} of ${y.length} layers` : "The next step's change of the weights");
  const guide = levelLine(USUAL_RATIO, colour("ink"), "dash");
  const label = {
    xref: "paper",
    x: 1,
    xanchor: "left",
    y: Math.log10(USUAL_RATIO),
    text: "1e-3<br>guide",
    showarrow: false,
  };
  const yaxis = logAxis("‖change‖ / ‖weights‖", [...curve("update_ratio").columns, y], [1e-6, 1]);
  return {
    traces: [layerBars(y)],
    layout: { xaxis: layerAxis(y.length), yaxis, shapes: [guide], annotations: [label], margin: { r: 38 } },
  };
}

/** @param {number} layer */
function ratiosOf(layer) {
  const now = pastReadings.data?.layers.length === state.outline.layers.length ? pastReadings.data : undefined;
  const { x, y } = upToNow(curve("update_ratio"), layer, now?.step, now?.layers[layer].update_ratio);
  return { x, y: loggable(y) };
}

function ratioLines() {
  const { columns } = curve("update_ratio");
  const isStill = columns.some((column) => column.includes(0));
  setText(ratiosPast.note, `Dashed: 1e-3, a guide${isStill ? ". A gap is exactly 0" : ""}`);
  const yaxis = logAxis("‖change‖ / ‖weights‖", columns, [1e-6, 1]);
  const guide = levelLine(USUAL_RATIO, colour("ink"), "dash");
  return overTime(state.outline.layers.length, ratiosOf, yaxis, ratiosPast, [guide]);
}

function rateFigure() {
  if (!rateReadings.data) return null;
  const points = timed(ratePoints());
  setText(rate.note, `${short(rateReadings.data.rate)} now, after warm-up and decay`);
  const highest = points.y.reduce((/** @type {number} */ most, value) => Math.max(most, value ?? 0), 0);
  const yaxis = { title: "learning rate", range: [0, 1.08 * highest || 1] };
  return {
    traces: [line(points, "rate", { color: colour("accent"), width: 2 })],
    layout: { xaxis: timeAxis(6), yaxis, shapes: timeShapes(), margin: { r: 16 } },
  };
}
