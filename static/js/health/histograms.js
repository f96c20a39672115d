/** These functions draw a histogram for each layer. */

import { percent } from "../core/format.js";
import { css, rgb } from "../core/palette.js";
import { state } from "../core/state.js";
import { withNote } from "../files/csv.js";
import { colourOf } from "../plots/by-layer.js";

const MOST_TRACES = 8; // each trace costs Plotly time, so neighbouring layers share one

/** Return the corners of a histogram's outline, without its empty ends. Each is a share of the peak and a value.
 * @param {Histograms} histograms @param {number} layer */
export function outlineOf({ low, high, shares }, layer) {
  const bins = shares.shape[1];
  const own = [...shares.subarray(layer * bins, (layer + 1) * bins)];
  const [from, to, peak] = [own.findIndex(Boolean), own.findLastIndex(Boolean), Math.max(...own)];
  return own
    .slice(from, to + 1)
    .flatMap((share, at) => [0, 1].map((end) => [share / peak, low + ((from + at + end) * (high - low)) / bins]));
}

/** Draw each layer's histogram, upright and mirrored.
 * @param {Histograms} histograms @param {string} [shade] replaces the layers' own colours */
export function violins(histograms, warp = (/** @type {number} */ value) => value, shade = undefined) {
  const layers = histograms.zeros.length;
  const together = Math.ceil(layers / MOST_TRACES);
  return Array.from({ length: Math.ceil(layers / together) }, (_, group) => {
    /** @type {(number | null)[][]} */
    const [x, y] = [[], []];
    for (let layer = group * together; layer < Math.min((group + 1) * together, layers); layer++) {
      const side = outlineOf(histograms, layer);
      const outline = [...side, ...side.map(([share, value]) => [-share, value]).reverse()];
      x.push(...outline.map(([share]) => layer + 0.42 * share), null);
      y.push(...outline.map(([, value]) => warp(value)), null);
    }
    const color = shade ?? colourOf(group * together);
    const look = { fill: "toself", fillcolor: css(rgb(color), 0.6), line: { color, width: 1 } };
    return { type: "scatter", mode: "lines", x, y, hoverinfo: "skip", ...look };
  });
}

/** @param {Histograms} histograms */
export function notDrawn({ shares, zeros }, start = "Not drawn: ") {
  const [drawn, zero] = [shares, zeros].map((parts) => [...parts].reduce((a, b) => a + b, 0) / zeros.length);
  /** @param {number} share @param {string} why */
  const words = (share, why) => share > 1e-6 && `${percent(share, share < 0.01 ? 1 : 0)} ${why}`;
  const missing = [words(zero, "are exactly 0"), words(1 - drawn - zero, "overflow")].filter(Boolean);
  return missing.length ? `${start}${missing.join(", ")}` : "";
}

const layerNames = () => state.outline.layers.map(({ name }) => name);

/** Return a CSV row for each bin of each layer, and one for the layer's exact zeros.
 * @param {Histograms | undefined} histograms @returns {Rows} */
export function binRows(histograms, warp = (/** @type {number} */ value) => value, names = layerNames()) {
  if (!histograms) return [];
  const { low, high, shares, zeros } = histograms;
  const bins = shares.shape[1];
  const edge = (/** @type {number} */ bin) => warp(low + (bin * (high - low)) / bins);
  return [...zeros].flatMap((zero, layer) => {
    const name = names[layer];
    const rows = Array.from({ length: bins }, (_, bin) => [
      name,
      edge(bin),
      edge(bin + 1),
      shares[layer * bins + bin],
    ]);
    return [[name, 0, 0, zero], ...rows];
  });
}

/** @param {Rows} rows @param {string[]} first the headings of any columns before the layer's */
export const histogramFile = (rows, ...first) =>
  withNote(
    [[...first, "layer", "from", "to", "share"], ...rows],
    "up to 4,096 values of a layer are counted, and its first and last bins also hold what lies beyond them",
  );

/** A histogram of sizes is counted in powers of ten. @param {number} power */
export const fromPower = (power) => 10 ** power;
