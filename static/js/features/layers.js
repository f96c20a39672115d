/** These charts show each layer's gradient norm and its dead or saturated units, now and over time. */

import { h, insert, setText } from "../core/dom.js";
import { counted, percent, short, whole } from "../core/format.js";
import { sum } from "../core/numbers.js";
import { colour, css, rgb } from "../core/palette.js";
import { activeRun, can, curve, on, state } from "../core/state.js";
import { addTab } from "../core/tabs.js";
import { Readout, Watch } from "../core/watch.js";
import { timed } from "../curves/epochs.js";
import { rowsByStep } from "../curves/rows.js";
import { reached, spanMarks, spansOf, withGaps } from "../curves/stretches.js";
import {
  endLabels,
  line,
  logAxis,
  loggable,
  OVERFLOW,
  shareAxis,
  timeAxis,
  timeShapes,
  upToNow,
} from "../plots/axes.js";
import { colourOf, evenlySpaced, layerAxis, layerBars, nameOf, rowsByLayer } from "../plots/by-layer.js";
import { Chart } from "../plots/chart.js";

const MOST_LINES = 12; // a deeper network shows evenly spaced layers over time
const [TINY, HUGE] = [1e-6, 1e3];
const SHARE_AXIS = shareAxis("share of units");

const gradientsNow = new Chart("gradients", "Gradient norm by layer", gradientBars, "gradient-chart");
const gradientsPast = new Chart("gradient_history", "Gradient norms over time", gradientLines);
const stuckNow = new Chart("dead", "Dead ReLUs by layer", stuckBars);
const stuckPast = new Chart("dead_history", "Dead ReLUs over time", stuckLines);
const charts = [gradientsNow, gradientsPast, stuckNow, stuckPast];

/** Other features add their own panels after these. */
export const healthTab = addTab({ name: "health", label: "Health", order: 10 });
const elements = charts.map((chart) => chart.element);
insert(healthTab, h("div", { id: "layer-charts", class: "panels" }, elements), 0);

const readings = new Watch(elements, "readings", () => ({}), update);
on(["outline", "curves"], update);
/** The bars move more often than a number could be read, so their labels and the notes are of these readings.
 * @type {LayerReading[]} */
let written = [];
const readout = new Readout(elements, "readings", () => ({}), write);
on("outline", readout.redraw);

gradientsNow.numbers = () => rowsByLayer({ "gradient norm": layersNow().map((layer) => layer.grad_norm) });
gradientsPast.numbers = () => everyLayer(state.outline.layers, "gradient norm", normsOf);
stuckPast.numbers = () => everyLayer(state.outline.layers.slice(0, -1), "share dead or saturated", stuckSharesOf);
stuckNow.numbers = () => {
  const column = (/** @type {"units" | "dead" | "saturated"} */ key) =>
    layersNow()
      .slice(0, -1)
      .map((layer) => layer[key]);
  return rowsByLayer({ units: column("units"), dead: column("dead"), saturated: column("saturated") });
};

/** The charts draw only some of many layers, and a file has them all.
 * @param {LayerInfo[]} layers @param {string} what @param {typeof normsOf} pointsOf */
export function everyLayer(layers, what, pointsOf) {
  const names = layers.map(({ name }) => `${what}, layer ${name}`);
  return rowsByStep(names, [{ run: activeRun(), lines: layers.map((_, at) => pointsOf(at)) }]);
}

/** @param {number} layer */
function normsOf(layer) {
  const { x, y } = upToNow(curve("grad_norm"), layer, readings.data?.step, layersNow()[layer]?.grad_norm);
  return { x, y: loggable(y) };
}

/** @param {number} layer */
function stuckSharesOf(layer) {
  const now = layersNow()[layer];
  const { x, y } = upToNow(curve("stuck"), layer, readings.data?.step, now && stuckIn(now));
  return { x, y: y.map((count) => Number(count) / state.outline.layers[layer].units) };
}

function update() {
  for (const chart of charts) chart.update();
}

/** Return the present readings, unless they are still those of a network of another shape. */
const layersNow = () => (readings.data?.layers.length === state.outline.layers.length ? readings.data.layers : []);

function write() {
  written = layersNow();
  if (!written.length) return;
  setText(gradientsNow.note, gradientWords(written.map((layer) => layer.grad_norm)));
  setText(stuckNow.note, stuckWords(written.slice(0, -1)));
  update();
}

/** Whether there are readings of the network on screen, both for the bars and for their labels. */
const hasBars = () => written.length > 0 && written.length === layersNow().length;

/** @param {(number | null)[]} y @param {string[]} text */
function bars(y, text) {
  const isLabelled = y.length <= 4 && !y.includes(OVERFLOW);
  const labels = isLabelled && { text, textposition: "outside", cliponaxis: false, constraintext: "none" };
  const marker = { color: y.map((value, at) => (value === OVERFLOW ? colour("bad") : colourOf(at))) };
  return [
    {
      ...layerBars(y),
      marker,
      hovertext: text.map((words, at) => `layer ${nameOf(at)}: ${words}`),
      hoverinfo: "text",
      ...labels,
    },
  ];
}

/** @param {number} count @param {(layer: number) => {x: number[], y: (number | null)[]}} pointsOf @param {PlotAxis & {range: number[]}} yaxis
 * @param {Chart} chart @param {PlotStyle[]} [shapes] */
export function overTime(count, pointsOf, yaxis, chart, shapes = []) {
  const lines = evenlySpaced(count, MOST_LINES).map((at) =>
    line(timed(pointsOf(at)), nameOf(at), { color: colourOf(at), width: 1.5 }),
  );
  const named = evenlySpaced(lines.length, lines.length <= 4 ? 4 : 2).map((at) => lines[at]);
  return {
    traces: [...lines, endLabels(named, yaxis, chart.plot.clientHeight - 42)],
    layout: { xaxis: timeAxis(6), yaxis, margin: { r: nameRoom() }, shapes: [...shapes, ...timeShapes()] },
  };
}

/** Return the margin in pixels that holds a layer's name at the end of its line. */
const nameRoom = () => 8 + 6 * Math.max(3, ...state.outline.layers.map((_, at) => nameOf(at).length));

/** Both gradient charts share an axis that covers the whole run, so that it holds still. @param {Chart} chart */
function gradientAxis(chart) {
  const now = layersNow().map((layer) => layer.grad_norm);
  const axis = logAxis("gradient norm", [...curve("grad_norm").columns, now], [1e-4, 10], chart.plot.clientHeight);
  const [low, high] = axis.range.map((decade) => 10 ** decade);
  /** @param {number} y0 @param {number} y1 */
  const zone = (y0, y1) => {
    const look = { fillcolor: css(rgb(colour("bad")), 0.09), line: { width: 0 }, layer: "below" };
    return y0 < y1 ? [{ type: "rect", xref: "paper", x0: 0, x1: 1, y0, y1, ...look }] : [];
  };
  return { yaxis: axis, shapes: [...zone(low, TINY), ...zone(HUGE, high)] };
}

function gradientBars() {
  if (!hasBars()) return null;
  const norms = layersNow().map((layer) => layer.grad_norm);
  const texts = written.map((layer) => short(layer.grad_norm, 2));
  return {
    traces: bars(loggable(norms), texts),
    layout: { xaxis: layerAxis(norms.length), ...gradientAxis(gradientsNow) },
  };
}

/** @param {(number | null)[]} norms */
function gradientWords(norms) {
  const [overflowed, zero] = [null, 0].map((value) => norms.filter((norm) => norm === value).length);
  if (overflowed) return `Overflow in ${overflowed} of ${counted(norms.length, "layer")}`;
  if (zero) return `Exactly 0 in ${zero} of ${counted(norms.length, "layer")}`;
  const [first, last] = [norms[0], norms[norms.length - 1]].map((norm) => short(norm, 2));
  return norms.length > 1 ? `${first} in layer ${state.outline.layers[0].name}, ${last} at the output` : first;
}

function gradientLines() {
  const count = state.outline.layers.length;
  const { yaxis, shapes } = gradientAxis(gradientsPast);
  const when = can("recipe") ? "Of the weights, before clipping" : "Of the weights";
  const shaded = shapes.length ? "Shaded: below 1e-6 or above 1e3" : when;
  setText(gradientsPast.note, count > MOST_LINES ? `${MOST_LINES} of ${count} layers` : shaded);
  return overTime(count, normsOf, yaxis, gradientsPast, shapes);
}

/** Return the word for a stuck unit in these hidden layers. @param {Stretch["hidden"]} hidden */
function stuckName(hidden) {
  const kinds = new Set(hidden.map((layer) => layer.stuck).filter(Boolean));
  if (kinds.size === 2) return "Dead or saturated";
  if (kinds.has("saturated")) return "Saturated units";
  return hidden.every((layer) => layer.activation === "ReLU") ? "Dead ReLUs" : "Dead units";
}

/** @param {LayerReading} layer */
const stuckIn = (layer) => layer.dead + layer.saturated;

/** @param {LayerReading[]} hidden */
function stuckWords(hidden) {
  const [total, units] = [sum(hidden.map(stuckIn)), sum(hidden.map((layer) => layer.units))];
  return units ? `${whole(total)} of ${counted(units, "unit")} (${percent(total / units)})` : "No hidden units";
}

function stuckBars() {
  if (!hasBars()) return null;
  const [hidden, labelled] = [layersNow().slice(0, -1), written.slice(0, -1)];
  setText(stuckNow.heading, `${stuckName(state.outline.layers.slice(0, -1))} by layer`);
  const shares = hidden.map((layer) => stuckIn(layer) / layer.units);
  const none = { text: "None", showarrow: false, xref: "paper", yref: "paper", y: 0.62 };
  const annotations = [...hidden, ...labelled].some(stuckIn) ? [] : [none];
  const texts = labelled.map((layer) => `${stuckIn(layer)} of ${layer.units}`);
  return {
    traces: bars(shares, texts),
    layout: { xaxis: layerAxis(hidden.length), yaxis: SHARE_AXIS, margin: { t: 16 }, annotations },
  };
}

function measuredRows() {
  if (!can("recipe")) return "every row that was measured";
  const { watched_rows, rows } = state.outline.data;
  return watched_rows < rows.train ? `${whole(watched_rows)} sampled rows` : "every training row";
}

function stuckLines() {
  const [{ layers }, run] = [state.outline, activeRun()];
  const name = stuckName(reached(run.id, run.stretches).flatMap(({ hidden }) => hidden));
  const spans = spansOf(run, stuckWord);
  const meanings = {
    "Saturated units": "Nearly flat on 90% of training rows",
    "Dead or saturated": "Sum ≤ 0, or nearly flat",
  };
  setText(stuckPast.heading, `${name} over time`);
  setText(stuckPast.note, Reflect.get(meanings, name) ?? `Sum ≤ 0 on ${measuredRows()}`);
  /** @param {number} at */
  const pointsOf = (at) => withGaps(stuckSharesOf(at), spans);
  const { shapes, annotations } = spanMarks(spans, stuckPast.plot.clientWidth - 80, 1);
  const figure = overTime(layers.length - 1, pointsOf, SHARE_AXIS, stuckPast, shapes);
  return { ...figure, layout: { ...figure.layout, annotations, margin: { r: nameRoom(), t: 16 } } };
}

/** Say how units can be stuck in a stretch. @param {Stretch} stretch */
const stuckWord = ({ hidden }) =>
  [...new Set(hidden.map((layer) => layer.stuck).filter(Boolean))].sort().join(" or ") || "neither";
