/** Bias and variance: fits to other training sets, drawn over each other, and the parts of their error. */

import { h, headedRow, setText, sharpContext, swatch } from "../core/dom.js";
import { counted, percent, sentence, short, whole } from "../core/format.js";
import { paintCalmly } from "../core/painter.js";
import { colour } from "../core/palette.js";
import { state } from "../core/state.js";
import { Watch } from "../core/watch.js";
import { panel } from "../panels/registry.js";
import { contour, strokePieces } from "../plots/contours.js";
import { Plane, strokePath } from "../plots/plane.js";
import { drawPoints, placer, writerOf } from "../plots/scatter.js";

const plane = new Plane("Networks trained on other training sets, drawn over each other");
const keyed = (/** @type {string} */ ink, /** @type {string} */ name) =>
  h("span", {}, swatch(`var(--${ink})`), name);
const truthKey = keyed("ink", "the truth, dashed");
const key = h("div", { class: "legend" }, keyed("gradient", "each fit"), keyed("train", "their mean"), truthKey);
const about = h("p", { class: "note" });
const fitsCard = panel("refits", "Fits to other training sets", plane.element, key, about);

const PARTS = /** @type {const} */ ([
  ["bias", "train", "How far the mean fit is from the truth. A larger network or longer training lowers it."],
  ["variance", "gradient", "How far the fits are from their mean. More rows or regularisation lowers it."],
  ["noise", "edge", "How far the targets are from the truth. No model can lower it."],
]);
const parts = PARTS.map(([name, ink, meaning]) => {
  const [title, value, share] = [h("span"), h("span"), h("span")];
  const row = headedRow([swatch(`var(--${ink})`), title], value, share);
  row.cells[0].removeAttribute("title");
  const [bar, note] = [h("span", { style: `background: var(--${ink})` }), h("p", { class: "note" })];
  return { name, meaning, title, value, share, row, bar, note };
});
const [errorName, error] = [h("span"), h("span")];
const totalRow = headedRow(errorName, error, "");
totalRow.cells[0].removeAttribute("title");
const sums = h(
  "div",
  { class: "stack" },
  h(
    "div",
    { class: "error-bar" },
    parts.map(({ bar }) => bar),
  ),
  h(
    "table",
    {},
    parts.map(({ row }) => row),
    totalRow,
  ),
  parts.map(({ note }) => note),
);
const partsCard = panel("error_parts", "Parts of the error", sums);
export const refitPanels = [fitsCard.element, partsCard.element];

/** The axes that the points were last drawn for. */
let drawnRanges = "";
const fits = new Watch(refitPanels, "refitted", () => ({}), show, refuse);
const points = new Watch(fitsCard.element, "points", () => ({}), showPoints);
new ResizeObserver(() => [fits.redraw(), points.redraw()]).observe(plane.pictures);
fitsCard.numbers = () => (fits.data ? rowsOf(fits.data) : []);
partsCard.numbers = () => {
  if (!fits.data) return [];
  const { bias, variance, noise, error } = fits.data.parts;
  const known = noise === null ? { "bias and noise": bias, variance } : { bias, variance, noise };
  const rows = Object.entries({ ...known, error }).map(([name, value]) => [name, value ?? Infinity]);
  return [["part", "mean squared error"], ...rows];
};

/** @param {string} problem */
function refuse(problem) {
  plane.clear();
  drawnRanges = "";
  setText(plane.badge, sentence(problem));
  for (const element of [fitsCard.note, about]) setText(element, "");
  setText(partsCard.note, "not measured");
  sums.hidden = key.hidden = true;
}

/** The run's own points are drawn faintly, where they have the same axes as the fits. */
function showPoints() {
  if (!fits.data || !points.data) return;
  if (points.data.axes.length !== fits.data.axes.length) sharpContext(plane.back);
  else drawPoints(plane.back, points.data, state.outline.data.classes.length);
}

/** @param {OtherFits} shown */
function show(shown) {
  const [context, place] = [sharpContext(plane.front), placer(plane.front, shown.ranges)];
  /** @param {NumberArray} values @param {number} count how many curves or planes there are */
  function stroke(values, count) {
    const size = values.length / count;
    for (let start = 0; start < values.length; start += size) {
      const own = values.subarray(start, start + size);
      if (shown.axes.length === 2) strokePieces(context, contour(own, 0));
      else
        strokePath(
          context,
          Array.from(own, (y, at) => place(along(shown.ranges[0], at / (size - 1)), y)),
        );
    }
  }
  const planes = shown.axes.length === 2 ? shown.mean.shape[0] : 1;
  Object.assign(context, { strokeStyle: colour("gradient"), globalAlpha: 0.35, lineWidth: 1, lineJoin: "round" });
  stroke(shown.fits, planes * shown.fits.shape[0]);
  Object.assign(context, { strokeStyle: colour("train"), globalAlpha: 1, lineWidth: 3, lineCap: "round" });
  stroke(shown.mean, planes);
  Object.assign(context, { strokeStyle: colour("ink"), lineWidth: 1.5 }).setLineDash([5, 5]);
  if (shown.truth) stroke(shown.truth, 1);
  if (String(shown.ranges) !== drawnRanges) showPoints();
  drawnRanges = String(shown.ranges);
  plane.back.dataset.lastStep = String(shown.step);
  paintCalmly(describe);
}

/** @param {number[]} range @param {number} share */
const along = ([low, high], share) => low + share * (high - low);

/** @param {OtherFits} shown */
function axisNames({ axes }) {
  const { columns, classes, target } = state.outline.data;
  return [columns[axes[0]], columns[axes[1]] ?? (classes.length ? `chance of ${classes.at(-1)}` : target)];
}

function describe() {
  if (!fits.data) return;
  const { step, goal, is_fresh, overflowed, axes, ranges, truth, parts: found } = fits.data;
  const [count, names, { columns, classes }] = [fits.data.fits.shape[0], axisNames(fits.data), state.outline.data];
  sums.hidden = key.hidden = false;
  truthKey.hidden = !truth;
  plane.element.classList.toggle("square", axes.length === 2 && state.outline.data.drawable);
  plane.setAxes(ranges, names, names.map(writerOf));
  setText(
    plane.badge,
    overflowed ? `${overflowed} of the fits overflowed` : found.error === null ? "The fits overflow" : "",
  );
  setText(
    fitsCard.note,
    step < goal ? `training: step ${whole(step)} of ${whole(goal)}` : `after ${counted(step, "step")}`,
  );
  const rows = is_fresh ? "newly generated rows" : "rows drawn from the run's own, with replacement";
  const held = columns.length > axes.length ? " The other inputs are held at their median." : "";
  const start = state.outline.settings["model.pretrained"]
    ? "the pretrained layers, its own output layer"
    : "its own start";
  setText(about, `${count} networks with the present settings. Each has ${start}, and ${rows}.${held}`);

  setText(partsCard.note, `Mean squared error${classes.length ? " of the chances" : ""}, on unseen rows`);
  setText(errorName, "Total");
  setText(error, short(found.error));
  for (const { name, meaning, title, value, share, row, bar, note } of parts) {
    const isMixed = name === "bias" && found.noise === null;
    const own = found.error ? Number(found[name]) / found.error : 0;
    row.hidden = note.hidden = name === "noise" && found.noise === null;
    setText(title, isMixed ? "Bias² and noise" : { bias: "Bias²", variance: "Variance", noise: "Noise" }[name]);
    setText(value, short(found[name]));
    setText(share, found.error ? percent(own) : "");
    setText(note, `${title.textContent}: ${(isMixed ? MIXED : meaning).replace("How", "how")}`);
    bar.style.width = percent(own, 1);
  }
}

const MIXED =
  "How far the mean fit is from the targets. The truth is not known here, so the two cannot be told apart.";

/** @param {OtherFits} shown @returns {Rows} */
function rowsOf(shown) {
  const { fits: all, mean, truth, ranges, axes } = shown;
  const [side, isFlat] = [mean.shape[mean.shape.length - 1], axes.length === 2];
  const numbers = Array.from({ length: all.shape[0] }, (_, fit) => fit);
  const rows = Array.from(mean, (value, at) => {
    const [line, x] = [Math.floor(at / side), along(ranges[0], (at % side) / (side - 1))];
    const y = along(ranges[1], 1 - (line % side) / (side - 1));
    const place = isFlat ? [x, y, state.outline.data.classes[1 + Math.floor(line / side)]] : [x];
    return [...place, value, ...numbers.map((fit) => all[fit * mean.length + at]), ...(truth ? [truth[at]] : [])];
  });
  const [across, up] = axisNames(shown);
  const place = isFlat ? [across, up, "class whose logit's lead is given"] : [across];
  return [[...place, "mean", ...numbers.map((fit) => `fit ${fit + 1}`), ...(truth ? ["truth"] : [])], ...rows];
}
