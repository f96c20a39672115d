/** The histograms of the compared runs stand side by side, on one axis of values. */

import { h } from "../core/dom.js";
import { clipped, whole } from "../core/format.js";
import { colour, runColour } from "../core/palette.js";
import { on, state } from "../core/state.js";
import { watchCharted } from "../core/watch.js";
import { binRows, histogramFile, notDrawn, violins } from "../health/histograms.js";
import { logAxis } from "../plots/axes.js";
import { evenlySpaced } from "../plots/by-layer.js";
import { Chart, emptyFigure, plain } from "../plots/chart.js";
import { remembered } from "../results/remembered.js";

const GAP = 0.08; // between two runs, as a share of one's width

const kinds = [
  h("option", { value: "activations" }, "Activations"),
  h("option", { value: "gradients" }, "Gradients"),
];
const kind = remembered(
  "compared histograms",
  h("select", { "aria-label": "Histograms of", onchange: refresh }, kinds),
);
const chart = new Chart("histograms", "Histograms side by side", figure);
chart.note.append(kind);
export const histogramsPanel = chart.element;

const isGradients = () => kind.value === "gradients";
/** The runs from other seeds are luck, and the loss chart has them as a band. @param {LoggedRun} run */
const isCompared = (run) => run.charted && run.seed_of !== state.outline.active;
const activations = watchCharted(
  chart.element,
  "activations",
  (run) => isCompared(run) && !isGradients(),
  chart.update,
);
const gradients = watchCharted(
  chart.element,
  "gradient_sizes",
  (run) => isCompared(run) && isGradients(),
  chart.update,
);
on("outline", chart.update);

function refresh() {
  for (const watch of [...activations.values(), ...gradients.values()]) watch.refresh();
}

/** A gradient's size is counted by its logarithm. @param {number} value */
const warp = (value) => (isGradients() ? 10 ** value : value);

/** Return the compared runs whose histograms have come. */
function compared() {
  return state.outline.runs.filter(isCompared).flatMap((run) => {
    const histograms = isGradients() ? gradients.get(run.id)?.data : activations.get(run.id)?.data?.activations;
    if (!histograms) return [];
    const layers = Array.from(histograms.zeros, (_, at) =>
      isGradients() && at === histograms.zeros.length - 1 ? "out" : `${at + 1}`,
    );
    return [{ run, histograms, layers, step: state.clock.places[run.id].step }];
  });
}

chart.numbers = () => {
  const rows = compared().flatMap(({ run, histograms, layers, step }) =>
    binRows(histograms, warp, layers).map((row) => [run.title, step, ...row]),
  );
  return histogramFile(rows, "run", "step");
};

function figure() {
  const runs = compared();
  if (!runs.length) return null;
  const ends = runs
    .filter(({ layers }) => layers.length)
    .flatMap(({ histograms }) => [histograms.low, histograms.high]);
  if (!ends.length) return emptyFigure("No hidden layers");
  const width = (chart.plot.clientWidth - 62) / runs.length;

  // Each run has the stretch from its position to the next on the one axis, however many layers it has.
  const parts = runs.map(({ run, histograms, layers, step }, at) => {
    const place = (/** @type {number} */ layer) => at + GAP / 2 + ((1 - GAP) * (layer + 0.5)) / layers.length;
    const traces = layers.length ? violins(histograms, warp, runColour(run.id)) : [];
    const ticks = evenlySpaced(layers.length, Math.max(Math.floor(width / 32), 1));
    const lines = [run.title, `step ${whole(step)}`, layers.length ? notDrawn(histograms, "") : "No hidden layers"];
    const [title, ...rest] = lines.map((words) => plain(clipped(words, Math.max(Math.floor(width / 6.2), 4))));
    const text = [`<b>${title}</b>`, ...rest.map((words) => words || " ")].join("<br>");
    return {
      traces: traces.map((trace) => ({ ...trace, x: trace.x.map((x) => (x === null ? null : place(x))) })),
      tickvals: ticks.map(place),
      ticktext: ticks.map((layer) => layers[layer]),
      annotation: { text, x: at + 0.5, y: 1, yref: "paper", yanchor: "bottom", showarrow: false },
    };
  });
  const [tickvals, ticktext] = [parts.flatMap((part) => part.tickvals), parts.flatMap((part) => part.ticktext)];
  const yaxis = isGradients()
    ? logAxis("size of a weight's gradient", [ends.map(warp)], [1e-6, 1])
    : { title: "activation", range: [Math.min(...ends), Math.max(...ends)] };
  const path = runs.map((_, at) => `M${at},0V1`).join("");
  return {
    traces: parts.flatMap((part) => part.traces),
    layout: {
      xaxis: {
        title: "layer",
        range: [0, runs.length],
        tickvals,
        ticktext,
        tickangle: 0,
        showgrid: false,
        showline: true,
      },
      yaxis,
      margin: { t: 50 },
      shapes: [{ type: "path", path, yref: "paper", line: { color: colour("line"), width: 1 } }],
      annotations: parts.map((part) => part.annotation),
    },
  };
}
