/** How much of the last prediction's gradient reaches each earlier symbol. */

import { h, setText } from "../core/dom.js";
import { counted, short } from "../core/format.js";
import { colour } from "../core/palette.js";
import { Watch } from "../core/watch.js";
import { line, logAxis, loggable } from "../plots/axes.js";
import { Chart } from "../plots/chart.js";
import { targetKind } from "./example.js";

const caption = h("p", { class: "note caption-line", "data-testid": "reach" });
export const gradient = new Chart("gradient_by_position", "Gradient by position", figure, "position-chart");
gradient.element.append(caption);

const fields = () => (targetKind() ? {} : null);
const now = new Watch(gradient.element, "gradient_by_position", fields, () => gradient.update());
const start = new Watch(gradient.element, "starting_gradient_by_position", fields, () => gradient.update());

/** @param {ArrayLike<number>} sizes */
const points = (sizes) => ({
  x: Array.from(sizes, (_, at) => sizes.length - 1 - at),
  y: loggable(Array.from(sizes)),
});

function figure() {
  if (!now.data) return null;
  const [present, first] = [points(now.data), points(start.data ?? [])];
  setText(caption, inWords([...now.data]));
  const traces = [
    line(first, "at the start", { color: colour("muted"), dash: "dash", width: 1.5 }),
    { ...line(present, "now", { color: colour("accent"), width: 2 }), mode: "lines+markers", marker: { size: 5 } },
  ];
  // Time runs to the right, as it does in the other panels, so the distances count down.
  const range = [now.data.length - 0.5, -0.5];
  const dtick = now.data.length <= 12 ? 1 : undefined;
  const xaxis = { title: "symbols back from the last", range, dtick, showgrid: false, showline: true };
  const yaxis = logAxis("gradient norm", [present.y, first.y], [0.01, 1]);
  return { traces, layout: { xaxis, yaxis, showlegend: true } };
}

/** @param {number[]} sizes */
function inWords(sizes) {
  const [furthest, last] = [sizes[0], sizes[sizes.length - 1]];
  if (!sizes.every(Number.isFinite)) return "The gradient overflows.";
  if (!sizes.some(Boolean)) return "The last prediction’s gradient is exactly 0 at every symbol.";
  if (!sizes.slice(0, -1).some(Boolean)) return "The last prediction’s gradient reaches only the last symbol.";
  const far = `The symbol ${counted(sizes.length - 1, "place")} back`;
  if (!furthest) return `${far} gets a gradient of exactly 0, which a log axis cannot show.`;
  if (!last) return "The last symbol gets a gradient of exactly 0, which a log axis cannot show.";
  return `${far} gets ${short(furthest / last, 2)} times the last one’s gradient, from the last prediction’s loss.`;
}
