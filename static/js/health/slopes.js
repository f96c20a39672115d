/** One chart draws the activation and its slope over a layer's sums. The other shows how saturated each layer is. */

import { h, setText } from "../core/dom.js";
import { percent } from "../core/format.js";
import { colour, css, rgb } from "../core/palette.js";
import { on, state } from "../core/state.js";
import { line, shareAxis } from "../plots/axes.js";
import { colourOf, layerAxis, layerBars, rowsByLayer } from "../plots/by-layer.js";
import { Chart, emptyFigure } from "../plots/chart.js";
import { outlineOf } from "./histograms.js";

const layer = h("select", { "aria-label": "Whose activation to draw", onchange: refresh });
const activation = new Chart("slope", "Activation and slope", activationFigure);
const flat = new Chart("saturation", "Saturation by layer", flatFigure);
activation.note.append(layer);
export const slopePanels = h("div", { class: "panels" }, activation.element, flat.element);

const chosenLayer = () => ({ layer: Math.max(layer.selectedIndex, 0) + 1 });
const [slopes, saturation] = [activation.watch("slopes", chosenLayer), flat.watch("slopes", chosenLayer)];

flat.numbers = () =>
  rowsByLayer({ "share of sums on a flat part": saturation.data?.flat.map((share) => share ?? undefined) ?? [] });

on("outline", () => {
  const [hidden, chosen] = [state.outline.layers.slice(0, -1), Math.max(layer.selectedIndex, 0)];
  layer.replaceChildren(...hidden.map(({ activation }, at) => h("option", {}, `Layer ${at + 1}: ${activation}`)));
  layer.selectedIndex = Math.min(chosen, hidden.length - 1);
  layer.hidden = !hidden.length;
  refresh();
});

function refresh() {
  slopes.refresh();
  saturation.refresh();
}

const noActivation = () =>
  emptyFigure(
    layer.length
      ? "No layer has an activation of its own.<br>The Sequence tab shows the states."
      : "No hidden layers",
  );

/** Some layers of a sequence model have no activation. The view then gives the first that has one.
 * @param {SlopeCurves} shown */
function offerActivated({ flat }) {
  for (const option of layer.options) option.disabled = flat[option.index] === null;
  if (layer.selectedOptions[0]?.disabled) layer.selectedIndex = flat.findIndex((share) => share !== null);
}

function activationFigure() {
  if (!slopes.data) return slopes.data === null ? noActivation() : null;
  offerActivated(slopes.data);
  const { sums, z, value, slope } = slopes.data;
  const [steps, x] = [outlineOf(sums, 0), [...z]];
  const got = { x: steps.map(([, sum]) => sum), y: steps.map(([share]) => share) };
  const fill = { fill: "tozeroy", fillcolor: css(rgb(colourOf(layer.selectedIndex)), 0.25), yaxis: "y2" };
  const zeros = sums.zeros[0] > 0.005 ? ` (${percent(sums.zeros[0])} are exactly 0)` : "";
  const traces = [
    { ...line(got, `its sums${zeros}`, { width: 0 }), ...fill, hoverinfo: "skip" },
    line({ x, y: [...value] }, "activation", { color: colour("ink"), width: 2 }),
    line({ x, y: [...slope] }, "slope", { color: colour("accent"), width: 2, dash: "dot" }),
  ];
  return {
    traces,
    layout: {
      xaxis: {
        title: "sum before the activation",
        range: [x[0], x[x.length - 1]],
        zeroline: true,
        zerolinecolor: colour("line"),
      },
      // The part near 0 is what matters, so a ReLU may run off the top.
      yaxis: { title: "value", range: [-1.2, 2.2] },
      yaxis2: { overlaying: "y", visible: false, range: [0, 1.05] },
      showlegend: true,
    },
  };
}

function flatFigure() {
  if (!saturation.data) return saturation.data === null ? noActivation() : null;
  const usual = state.outline.layers.some(({ stuck }) => stuck === "dead") ? "; about half is usual for ReLU" : "";
  setText(flat.note, `Slope under a tenth of its peak${usual}`);
  const y = saturation.data.flat;
  return { traces: [layerBars(y)], layout: { xaxis: layerAxis(y.length), yaxis: shareAxis("share of sums") } };
}
