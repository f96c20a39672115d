/** Gradients and the steps made of them: their sizes, the update ratio, and the rate in force. */

import { h, setText } from "../core/dom.js";
import { short } from "../core/format.js";
import { colour } from "../core/palette.js";
import { curve, on } from "../core/state.js";
import { Watch } from "../core/watch.js";
import { line, logAxis, loggable, stepAxis, timeShapes, upToNow } from "../plots/axes.js";
import { colourOf, layerAxis } from "../plots/by-layer.js";
import { Chart } from "../plots/chart.js";
import { notDrawn, violins } from "./figures.js";

const USUAL_RATIO = 1e-3;

const sizes = new Chart("Gradients by layer", sizesFigure, "gradient-sizes-chart");
const ratios = new Chart("Update ratio", ratiosFigure, "update-ratio-chart");
const rate = new Chart("Effective rate", rateFigure, "rate-chart");
export const updatePanels = h("div", { class: "panels" }, sizes.element, ratios.element, rate.element);

const gradients = new Watch(
  sizes.element,
  "gradient_sizes",
  () => ({}),
  () => sizes.update(),
);
const readings = new Watch(updatePanels, "readings", () => ({}), update);
on("curves", update);

function update() {
  ratios.update();
  rate.update();
}

function sizesFigure() {
  if (!gradients.data) return null;
  const { low, high, zeros } = gradients.data;
  setText(sizes.note, notDrawn(gradients.data));
  const yaxis = logAxis("size of a weight's gradient", [[10 ** low, 10 ** high]], [1e-6, 1]);
  return {
    traces: violins(gradients.data, (power) => 10 ** power),
    layout: { xaxis: layerAxis(zeros.length), yaxis },
  };
}

function ratiosFigure() {
  if (!readings.data) return null;
  const y = readings.data.layers.map((layer) => layer.update_ratio);
  const x = y.map((_, at) => at);
  const [unbounded, still] = [null, 0].map((value) => y.filter((ratio) => ratio === value).length);
  const odd = unbounded ? `Not finite in ${unbounded}` : still && `Exactly 0 in ${still}`;
  setText(ratios.note, odd ? `${odd} of ${y.length} layers` : "The next step's change of the weights");
  const trace = { type: "bar", x, y: loggable(y), marker: { color: x.map(colourOf) }, hoverinfo: "y" };
  const guide = {
    type: "line",
    ...{ xref: "paper", x0: 0, x1: 1, y0: USUAL_RATIO, y1: USUAL_RATIO },
    line: { color: colour("ink"), width: 1, dash: "dash" },
  };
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
    traces: [trace],
    layout: { xaxis: layerAxis(y.length), yaxis, shapes: [guide], annotations: [label], margin: { r: 38 } },
  };
}

function rateFigure() {
  if (!readings.data) return null;
  const points = upToNow(curve("rate"), 0, readings.data.step, readings.data.rate);
  setText(rate.note, `${short(readings.data.rate)} now, after warm-up and decay`);
  const highest = points.y.reduce((/** @type {number} */ most, value) => Math.max(most, value ?? 0), 0);
  const yaxis = { title: "learning rate", range: [0, 1.08 * highest || 1] };
  return {
    traces: [line(points, "rate", { color: colour("accent"), width: 2 })],
    layout: { xaxis: { ...stepAxis(), nticks: 4 }, yaxis, shapes: timeShapes(), margin: { r: 16 } },
  };
}
