/** Before the first sweep, the board shows the runs that the form asks for. */

import { cells, h } from "../core/dom.js";
import { counted } from "../core/format.js";
import { mapTable } from "./results.js";
import { SWEPT } from "./settings.js";
import { listedValues } from "./values.js";

const MOST_CELLS = 400; // a larger map is only counted

/** @typedef {ReturnType<typeof import("./form.js").request>} Request */
/** @typedef {import("./results.js").Axis} Axis */

/** Return the empty map, or a row for each setting. @param {Request} request */
export function planOf({ vary, draws, seeds = 1 }) {
  const axes = vary.map(([key, text]) => ({ key, labels: listedValues(key, text) }));
  const points = draws ?? axes.reduce((count, { labels }) => count * labels.length, 1);
  const isMap = axes.length === 2 && !draws;
  const runs = counted(points * seeds, "run");
  const words = isMap
    ? `${runs} to train. Each cell will show its score, and how it failed.`
    : `${runs} to train, and to rank by their scores. Two settings in a grid make a map.`;
  const element = isMap && points <= MOST_CELLS ? emptyMap(axes[0], axes[1], points) : listOf(axes);
  return { isMap, words, element };
}

/** @param {Axis} down @param {Axis} across @param {number} length */
function emptyMap(down, across, length) {
  const boxes = Array.from({ length }, () => h("span", { class: "planned" }));
  return mapTable(down, across, boxes);
}

/** @param {Axis[]} axes */
function listOf(axes) {
  const rows = axes.map(({ key, labels }) => cells("td", [SWEPT[key].title, labels.join(", ")]));
  return h("table", {}, cells("th", ["Setting", "Values"]), rows);
}
