/** These charts show the first loss beside that of a guess, and the gradient at each layer's activations. */

import { control } from "../controls/control.js";
import { h, setText } from "../core/dom.js";
import { percent, short, whole } from "../core/format.js";
import { colour } from "../core/palette.js";
import { logAxis } from "../plots/axes.js";
import { layerAxis } from "../plots/by-layer.js";
import { Chart, emptyFigure } from "../plots/chart.js";
import { binRows, fromPower, histogramFile, notDrawn, violins } from "./histograms.js";

const first = new Chart("first_loss", "First loss", firstFigure);
const sizes = new Chart("activation_gradients", "Gradients of the activations", sizesFigure);
const dial = control({ key: "model.output_gain", label: "Gain of the head", slider: [0.01, 100] });
first.element.append(h("div", { class: "row dial" }, dial));
export const startPanels = h("div", { class: "panels" }, first.element, sizes.element);

const [start, gradients] = [first.watch("first_loss"), sizes.watch("activation_gradients")];

first.numbers = () => [
  ["", "loss"],
  ...losses().map(([name, loss]) => [name.replace("<br>", " "), loss ?? Infinity]),
];
sizes.numbers = () => histogramFile(binRows(gradients.data, fromPower));

/** Return each bar's name and loss. With balanced classes, the best guess is the even one.
 * @returns {[string, number | null][]} */
function losses() {
  if (!start.data) return [];
  const { step, loss, even, chance, classes } = start.data;
  /** @type {[string, number | null][]} */
  const bars = [[`this network,<br>at step ${whole(step)}`, loss]];
  if (even !== null) bars.push([`an even guess,<br>ln ${classes}`, even]);
  if (even === null || chance < 0.97 * even) bars.push(["the best guess<br>without the inputs", chance]);
  return bars;
}

function firstFigure() {
  if (!start.data) return null;
  const { loss, confidence, classes } = start.data;
  const sure = confidence === null ? "" : `${percent(confidence)} sure on average; even is ${percent(1 / classes)}`;
  setText(first.note, sure);
  if (loss === null) return emptyFigure("The first loss overflows");
  const [x, y] = [losses().map(([name]) => name), losses().map(([, value]) => value)];
  const marker = { color: x.map((_, at) => colour(at ? "edge" : "accent")) };
  const labels = { text: y.map((value) => short(value)), textposition: "outside", cliponaxis: false };
  return {
    traces: [{ type: "bar", x, y, marker, width: 0.45, hoverinfo: "y", ...labels }],
    layout: {
      xaxis: { showline: true, tickangle: 0 },
      yaxis: { title: "training loss", range: [0, 1.1 * Math.max(...y.map(Number)) || 1] },
      margin: { t: 16 },
    },
  };
}

function sizesFigure() {
  if (!gradients.data) return null;
  const { low, high, zeros } = gradients.data;
  setText(sizes.note, zeros.length ? notDrawn(gradients.data) || "On the next batch" : "");
  if (!zeros.length) return emptyFigure("No hidden layers");
  const yaxis = logAxis("size of ∂L/∂a", [[low, high].map(fromPower)], [1e-6, 0.1]);
  return { traces: violins(gradients.data, fromPower), layout: { xaxis: layerAxis(zeros.length), yaxis } };
}
