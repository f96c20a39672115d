/** These charts show each layer's activations: their spread beside the initialiser's formula, and their histograms. */

import { control } from "../controls/control.js";
import { choiceLabel } from "../core/boot.js";
import { h, setText } from "../core/dom.js";
import { short } from "../core/format.js";
import { colour } from "../core/palette.js";
import { can, state } from "../core/state.js";
import { line, logAxis, loggable } from "../plots/axes.js";
import { colourOf, layerAxis, rowsByLayer } from "../plots/by-layer.js";
import { Chart, emptyFigure } from "../plots/chart.js";
import { binRows, histogramFile, notDrawn, violins } from "./histograms.js";

const spread = new Chart("spread", "Spread by depth", spreadFigure);
const values = new Chart("activations", "Activations by layer", valuesFigure);
const dial = control({ key: "model.init_gain", label: "Dial", slider: [0.1, 10] });
spread.element.append(
  h("div", { class: "row", "data-needs": "recipe" }, dial, h("span", { class: "note" }, "Redraws with this gain")),
);
export const signalPanels = h("div", { class: "panels" }, spread.element, values.element);

const [signal, activations] = [spread.watch("activations"), values.watch("activations")];
const predicted = spread.watch("predicted_spreads", () => (can("recipe") ? {} : null));

spread.numbers = () => rowsByLayer({ measured: signal.data?.spreads ?? [], predicted: predicted.data ?? [] });
values.numbers = () => histogramFile(binRows(activations.data?.activations));

function spreadFigure() {
  if (!signal.data) return null;
  const [measured, expected] = [[...signal.data.spreads], [...(predicted.data ?? [])]];
  setText(spread.note, measured.length ? spreadWords(measured) : "");
  if (!measured.length) return emptyFigure("No hidden layers");
  const x = measured.map((_, at) => at);
  const init = can("recipe") && choiceLabel("model.init", state.outline.settings["model.init"]);
  const start = `predicted for a fresh ${init} draw`;
  const dashed = { color: colour("muted"), dash: "dash", width: 1.5 };
  const traces = [
    { ...line({ x, y: loggable(expected) }, start, dashed), mode: x.length > 1 ? "lines" : "markers" },
    {
      ...line({ x, y: loggable(measured) }, "measured now", { color: colour("ink"), width: 1.5 }),
      mode: "lines+markers",
      marker: { color: x.map(colourOf), size: 7 },
    },
  ];
  const yaxis = logAxis("standard deviation", [measured, expected], [0.1, 10]);
  return { traces, layout: { xaxis: layerAxis(x.length), yaxis, showlegend: true } };
}

/** @param {number[]} spreads */
function spreadWords(spreads) {
  const ends = [...new Set([1, spreads.length])].map(
    (layer) => `${short(spreads[layer - 1], 2)} in layer ${state.outline.layers[layer - 1]?.name}`,
  );
  return ends.join(", ") + (predicted.data === null ? " · no formula for this network" : "");
}

function valuesFigure() {
  const histograms = activations.data?.activations;
  if (!histograms) return null;
  setText(values.note, notDrawn(histograms));
  if (!histograms.zeros.length) return emptyFigure("No hidden layers");
  const yaxis = { title: "activation", range: [histograms.low, histograms.high] };
  return { traces: violins(histograms), layout: { xaxis: layerAxis(histograms.zeros.length), yaxis } };
}
