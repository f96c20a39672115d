/** What a sweep can vary: the settings, and also the depth and the width, which the workspace turns into layers. */

import { applies } from "../controls/groups.js";
import { boot } from "../core/boot.js";
import { state } from "../core/state.js";

// Seeds have a field of their own, and results on different data do not compare.
const UNSWEPT = /^(seed|data\.name)$/;
const SHAPE = {
  "model.depth": { title: "Depth", type: "integer" },
  "model.width": { title: "Width", type: "integer" },
};

/** @type {Record<string, Schema & {title: string}>} */
export const SWEPT = Object.fromEntries(
  Object.entries(boot.settings).flatMap((entry) => [
    ...(entry[0] === "model.hidden" ? Object.entries(SHAPE) : []),
    entry,
  ]),
);

/** @param {string} key */
export const canVary = (key) => !UNSWEPT.test(key) && applies(key in SHAPE ? "model.hidden" : key);

/** Whether the hidden layers on screen differ from a sweep's only in a depth or a width that it varied.
 * @param {string[]} varied @param {Record<string, unknown>} under the settings that the sweep began from */
export function hasSweptShape(varied, under) {
  const [now, then] = [state.outline.settings["model.hidden"], /** @type {number[]} */ (under["model.hidden"])];
  const hasDepth = varied.includes("model.depth") || now.length === then.length;
  const hasWidths = now.every((units, at) => units === (then[at] ?? then.at(-1) ?? units));
  return hasDepth && (varied.includes("model.width") || hasWidths);
}
