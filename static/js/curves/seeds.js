/** Runs that differ only in their seed are drawn as one band. */

import { colour, css, rgb } from "../core/palette.js";
import { curve, state } from "../core/state.js";
import { line, loggable, OVERFLOW } from "../plots/axes.js";
import { timed } from "./epochs.js";
import { withGaps } from "./stretches.js";

const BAND_POINTS = 150;

/** Draw the lowest, the highest and the median of a curve. A run that has overflowed counts as the worst.
 * @param {string} name of the curve @param {number[]} ids @param {import("./stretches.js").Span[]} spans */
export function seedBand(name, ids, spans) {
  const curves = ids.map((id) => curve(name, id));
  const ends = curves.map(({ steps }) => steps.at(-1) ?? 0);
  const overflowed = ids.map((id) => state.clock.places[id].status === "diverged");
  const end = Math.min(Math.max(...ends), ...ends.filter((_, at) => !overflowed[at]));
  const worst = name.endsWith("loss") ? OVERFLOW : 0;
  /** @param {number} run @param {number} step */
  const valueAt = (run, step) =>
    step > ends[run] ? worst : curves[run].columns[0][curves[run].steps.findLastIndex((at) => at <= step)];
  const x = Array.from({ length: BAND_POINTS + 1 }, (_, at) => Math.round((end * at) / BAND_POINTS));
  const sorted = x.map((step) => ids.map((_, run) => valueAt(run, step)).sort((a, b) => a - b || 0));
  /** @param {number} rank @param {string} label @param {PlotStyle} style */
  const ranked = (rank, label, style) => {
    const y = sorted.map((values) => (values[Math.floor(rank)] + values[Math.ceil(rank)]) / 2);
    return line(timed(withGaps({ x, y: loggable(y) }, spans)), label, style);
  };
  const fillcolor = css(rgb(colour("validation")), 0.14);
  return [
    ranked(0, "lowest", { width: 0 }),
    { ...ranked(ids.length - 1, "highest", { width: 0 }), fill: "tonexty", fillcolor },
    ranked((ids.length - 1) / 2, `median of ${ids.length}`, { color: colour("ink"), width: 1.5 }),
  ];
}
