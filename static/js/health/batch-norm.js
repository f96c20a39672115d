/** These charts show one batch norm: the next batch's statistics beside the running ones, and its γ and β. */

import { control } from "../controls/control.js";
import { hasBatchNorm } from "../controls/groups.js";
import { h, setText } from "../core/dom.js";
import { counted, whole } from "../core/format.js";
import { classColour, colour } from "../core/palette.js";
import { can, on, state } from "../core/state.js";
import { levelLine } from "../plots/axes.js";
import { Chart } from "../plots/chart.js";

const MOST_UNITS = 16; // a file has them all

const which = h("select", { "aria-label": "Which batch norm", onchange: refresh });
const statistics = new Chart("batch_norm", "Batch norm", statisticsFigure);
const learnt = new Chart("gamma_beta", "γ and β", learntFigure);
statistics.note.append(which);
const momentum = control({ key: "model.norm_momentum", label: "Momentum", slider: [1e-4, 1] });
statistics.element.append(h("div", { class: "row dial" }, momentum));
export const normPanels = h("div", { class: "panels" }, statistics.element, learnt.element);

const chosen = () => ({ position: Math.max(which.selectedIndex, 0) });
const [measured, parameters] = [statistics.watch("batch_norm", chosen), learnt.watch("batch_norm", chosen)];

statistics.numbers = () =>
  rowsByUnit(measured.data, ["batch_mean", "batch_variance", "running_mean", "running_variance"]);
learnt.numbers = () => rowsByUnit(parameters.data, ["gamma", "beta"]);

on("outline", () => {
  const isHere = can("recipe") && Boolean(hasBatchNorm(state.outline));
  normPanels.hidden = statistics.element.hidden = learnt.element.hidden = !isHere;
  if (!isHere) return;
  const [{ settings, layers }, { position }] = [state.outline, chosen()];
  const hidden = settings["model.norm"] === "batch" ? layers.slice(0, -1) : [];
  const names = [...(settings["model.input_norm"] ? ["Inputs"] : []), ...hidden.map(({ name }) => `Layer ${name}`)];
  which.replaceChildren(...names.map((name) => h("option", {}, name)));
  which.selectedIndex = Math.min(position, names.length - 1);
  refresh();
});

function refresh() {
  measured.refresh();
  parameters.refresh();
}

/** @param {NormReading | null | undefined} norm
 * @param {Exclude<keyof NormReading, "layer" | "examples" | "is_measured">[]} names @returns {Rows} */
function rowsByUnit(norm, names) {
  const rows = norm ? Array.from(norm.gamma, (_, at) => [at + 1, ...names.map((name) => norm[name][at])]) : [];
  return [["unit", ...names.map((name) => name.replace("_", " "))], ...rows];
}

/** @param {NormReading} norm */
function unitAxis({ gamma }) {
  const shown = Math.min(gamma.length, MOST_UNITS);
  const title = shown < gamma.length ? `unit (the first ${shown} of ${whole(gamma.length)})` : "unit";
  return {
    title,
    range: [0.4, shown + 0.6],
    tick0: 1,
    dtick: Math.ceil(shown / 8),
    showgrid: false,
    showline: true,
  };
}

/** @param {string} name @param {NumberArray} values @param {string} color @param {string} symbol */
function dots(name, values, color, symbol, shift = 0) {
  const y = [...values.subarray(0, MOST_UNITS)];
  const x = y.map((_, at) => at + 1 + shift);
  return { type: "scatter", mode: "markers", name, x, y, marker: { color, symbol, size: 6 }, hoverinfo: "y+name" };
}

function statisticsFigure() {
  const norm = measured.data;
  if (!norm) return null;
  /** @param {NumberArray} variances @param {string} color */
  const whiskers = (variances, color) => {
    const array = [...variances.subarray(0, MOST_UNITS)].map(Math.sqrt);
    return { error_y: { type: "data", array, color, thickness: 1.5, width: 0 } };
  };
  const [accent, ink] = [colour("accent"), colour("ink")];
  const name = norm.is_measured ? `next batch of ${whole(norm.examples)}` : "one example, so running too";
  const traces = [
    { ...dots(name, norm.batch_mean, accent, "circle", -0.16), ...whiskers(norm.batch_variance, accent) },
    { ...dots("running", norm.running_mean, ink, "square", 0.16), ...whiskers(norm.running_variance, ink) },
  ];
  const yaxis = { title: "mean ± standard deviation", range: steadyRange(reaches(norm)) };
  return { traces, layout: { xaxis: unitAxis(norm), yaxis, showlegend: true } };
}

/** @param {NormReading} norm */
const reaches = ({ batch_mean, batch_variance, running_mean, running_variance }) =>
  [
    [batch_mean, batch_variance],
    [running_mean, running_variance],
  ].flatMap(([means, variances]) =>
    Array.from(means.subarray(0, MOST_UNITS), (mean, at) => Math.abs(mean) + Math.sqrt(variances[at])),
  );

/** The range is a power of two on each side, so that it rarely moves. @param {number[]} values */
function steadyRange(values) {
  const reach = 2 ** Math.ceil(Math.log2(Math.max(...values.filter(Number.isFinite).map(Math.abs), 1e-30)));
  return [-1.05 * reach, 1.05 * reach];
}

function learntFigure() {
  const norm = parameters.data;
  if (!norm) return null;
  setText(learnt.note, `y = γ x̂ + β, in ${counted(norm.gamma.length, "unit")}`);
  const traces = [
    dots("γ, from 1", norm.gamma, classColour(1), "circle"),
    dots("β, from 0", norm.beta, classColour(0), "square"),
  ];
  const yaxis = { title: "value", range: steadyRange([2, ...traces.flatMap(({ y }) => y)]) };
  const shapes = [0, 1].map((start) => levelLine(start, colour("line"), "dash"));
  return { traces, layout: { xaxis: unitAxis(norm), yaxis, shapes, showlegend: true } };
}
