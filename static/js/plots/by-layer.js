/** Charts by layer share these parts: each layer's colour and name, its bar, and the axis of layers. */

import { clamp } from "../core/numbers.js";
import { layerColour } from "../core/palette.js";
import { state } from "../core/state.js";
import { plain } from "./chart.js";

const LONGEST_NAME = 16;

/** @param {number} index */
export const colourOf = (index) => layerColour(index, state.outline.layers.length);

/** A module's name can be long, and its end says the most. @param {number} index */
export function nameOf(index) {
  const name = state.outline.layers[index]?.name ?? "";
  return plain(name.length > LONGEST_NAME ? `…${name.slice(1 - LONGEST_NAME)}` : name);
}

/** Return positions below `count`, with the first and the last. @param {number} count @param {number} most */
export function evenlySpaced(count, most) {
  const length = Math.min(count, most);
  return Array.from({ length }, (_, at) => Math.round((at * (count - 1)) / Math.max(length - 1, 1)));
}

/** Return a bar for each layer. @param {(number | null)[]} y */
export const layerBars = (y) => ({
  type: "bar",
  y,
  marker: { color: y.map((_, at) => colourOf(at)) },
  width: y.length <= 4 ? 0.45 : 0.75,
  hoverinfo: "y",
  x: [...y.keys()],
});

/** A name such as "3 QKV" is too wide to stand under a bar, so only its number does. @param {number} index */
const tickOf = (index) => nameOf(index).replace(/^(\d+) .*/, "$1");

/** @param {number} count */
export function layerAxis(count) {
  const longest = Math.max(...Array.from({ length: count }, (_, at) => tickOf(at).length));
  const room = Math.min(Math.floor(36 / longest), 9); // how many names fit under a narrow chart
  const stride = count <= room ? 1 : Math.ceil((count - 1) / clamp(room - 1, 1, 5));
  const tickvals = Array.from({ length: count }, (_, at) => at).filter((at) => (count - 1 - at) % stride === 0);
  const ticks = { tickvals, ticktext: tickvals.map(tickOf), tickangle: 0 };
  const margin = Math.max(0.6, count / 16); // Plotly hides a name that would cross the chart's edge
  return { title: "layer", ...ticks, range: [-margin, count - 1 + margin], showgrid: false, showline: true };
}

/** Return a CSV row for each layer, from the first.
 * @param {Record<string, ArrayLike<number | null | undefined>>} columns by heading, where null is an overflow @returns {Rows} */
export function rowsByLayer(columns) {
  const lists = Object.values(columns).map((values) =>
    Array.from(values, (value) => (value === null ? Infinity : value)),
  );
  const rows = lists[0].map((_, at) => [state.outline.layers[at]?.name, ...lists.map((values) => values[at])]);
  return [["layer", ...Object.keys(columns)], ...rows];
}
