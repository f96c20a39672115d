/** The dialog that shows the last steps before an overflow, one at a time. */

import { dialog, h, setText } from "../core/dom.js";
import { short, whole } from "../core/format.js";
import { layerColour } from "../core/palette.js";
import { logAxis, loggable } from "../plots/axes.js";
import { Chart } from "../plots/chart.js";
import { examine } from "./examine.js";

/** @typedef {"sums" | "grad_norms" | "weight_norms"} Quantity */

/** @type {Moment[]} */
let moments = [];
const [story, reading] = [h("p", { role: "status" }), h("output", { for: "slow-motion" })];
const slider = h("input", { type: "range", id: "slow-motion", min: 0, oninput: showMoment });
const charts = [
  new Chart("last_sums", "Size of each layer's sums", () => figure("sums", "root mean square")),
  new Chart("last_gradients", "Gradient norms", () => figure("grad_norms", "norm")),
  new Chart("last_weights", "Weight norms", () => figure("weight_norms", "norm")),
];
const replay = h(
  "div",
  { class: "stack" },
  h("div", { class: "row" }, h("label", { for: "slow-motion" }, "Slow motion"), slider, reading),
  h("div", { class: "panels" }, ...charts.map((chart) => chart.element)),
);
const sheet = dialog("Post-mortem", story, replay);
sheet.classList.add("wide", "post-mortem");

/** @param {string} cause the doctor's sentence */
export async function openPostMortem(cause) {
  setText(story, "Going through the last steps again…");
  replay.hidden = true;
  sheet.showModal();
  const found = await examine(sheet, "post_mortem").catch((error) => {
    sheet.close();
    throw error;
  });
  if (!found) return sheet.close();
  const { change } = found;
  const before = change
    ? `The last change before it was at step ${whole(change.step)}: ${change.label}.`
    : "No setting was changed on the way.";
  setText(story, `${found.message} ${before} ${cause}`);
  moments = found.moments;
  slider.max = slider.value = String(moments.length - 1);
  slider.disabled = moments.length === 1;
  replay.hidden = false;
  showMoment();
}

function showMoment() {
  const { step, loss } = moments[slider.valueAsNumber];
  slider.ariaValueText = `step ${whole(step)}`;
  setText(reading, `After step ${whole(step)}, training loss: ${short(loss)}. Faint lines are the steps before.`);
  for (const chart of charts) chart.update();
}

/** The axis spans every moment, so that growth shows as movement. @param {Quantity} quantity @param {string} title */
function figure(quantity, title) {
  if (!moments.length) return null;
  const series = moments.map((moment) => moment[quantity]);
  const layers = series[0].map((_, index) => index + 1);
  const colours = layers.map((layer) => layerColour(layer - 1, layers.length));
  const traces = series.slice(0, slider.valueAsNumber + 1).map((values, index, shown) => ({
    name: `step ${moments[index].step}`,
    x: layers,
    y: loggable(values),
    text: values.map((value) => `step ${whole(moments[index].step)}: ${short(value)}`),
    hoverinfo: "text",
    mode: "lines+markers",
    opacity: index === shown.length - 1 ? 1 : 0.3,
    line: { color: "#7a8594", width: 1.5 },
    marker: { color: colours, size: index === shown.length - 1 ? 9 : 4 },
  }));
  const now = series[slider.valueAsNumber];
  const words = now.includes(null) ? "Off the top: overflow" : now.includes(0) ? "A gap is exactly 0" : "";
  setText(charts[["sums", "grad_norms", "weight_norms"].indexOf(quantity)].note, words);
  const xaxis = {
    title: "layer",
    dtick: Math.ceil(layers.length / 10),
    range: [0.5, layers.length + 0.5],
    showgrid: false,
  };
  return { traces, layout: { xaxis, yaxis: logAxis(title, series, [1, 10]) } };
}
