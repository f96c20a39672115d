/** This chart shows when each unit was dead or saturated, beside the flags of the changes. */

import { h, needing } from "../core/dom.js";
import { colour } from "../core/palette.js";
import { on, state } from "../core/state.js";
import { viewOnce, Watch } from "../core/watch.js";
import { timeOf } from "../curves/epochs.js";
import { flagLabels } from "../curves/flags.js";
import { reviveButton } from "../network/revive.js";
import { timeAxis, timeShapes } from "../plots/axes.js";
import { layerAxis } from "../plots/by-layer.js";
import { Chart, emptyFigure } from "../plots/chart.js";

const MARGIN = { t: 20, r: 16 };

const chart = new Chart("life", "Each unit's life", figure);
const revive = needing("recipe", reviveButton());
chart.note.classList.add("row");
chart.note.append("A row for each unit, red while it was dead or saturated", revive);
export const lifePanels = h("div", { class: "panels" }, chart.element);

const lives = chart.watch("lives");
new Watch(chart.element, "readings", () => ({}), offerRevival);
on(["outline", "curves"], chart.update);

chart.numbers = async () => {
  const spells = await viewOnce("stuck_spells", {});
  const rows = spells.map(([layer, ...rest]) => [state.outline.layers[layer]?.name, ...rest]);
  return [["layer", "unit", "first step found stuck", "last step found stuck"], ...rows];
};

/** @param {Measurements} readings */
function offerRevival({ layers }) {
  revive.disabled = !layers.some((layer) => layer.dead);
}

function figure() {
  if (!lives.data) return lives.data === null ? emptyFigure("No hidden layers") : null;
  const [{ last, percent }, layers] = [lives.data, state.outline.layers.length - 1];
  const [rows, columns] = percent.shape;
  const z = Array.from({ length: rows }, (_, row) => percent.subarray(row * columns, (row + 1) * columns));
  const x = Array.from({ length: columns }, (_, column) => timeOf((column * last) / (columns - 1) || 0));
  const place = { x, y0: -0.5 + layers / rows / 2, dy: layers / rows };
  const colorscale = [colour("raised"), colour("bad")].map((shade, at) => [at, shade]);
  const borders = {
    type: "path",
    xref: "paper",
    path: Array.from({ length: layers - 1 }, (_, at) => `M0,${at + 0.5}L1,${at + 0.5}`).join(""),
    line: { color: colour(layers > 8 ? "surface" : "edge"), width: 1 },
  };
  return {
    traces: [{ type: "heatmap", z, ...place, zmin: 0, zmax: 100, colorscale, showscale: false, hoverinfo: "skip" }],
    layout: {
      xaxis: timeAxis(),
      yaxis: { ...layerAxis(layers), range: [layers - 0.5, -0.5], showline: false },
      margin: MARGIN,
      shapes: [borders, ...timeShapes()],
      annotations: flagLabels(chart.plot.clientWidth - 54 - MARGIN.r),
    },
  };
}
