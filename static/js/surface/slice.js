/** The loss on a slice through the run's own path, with the path on it. */

import { h, setText, sharpContext } from "../core/dom.js";
import { percent, sentence, short, whole } from "../core/format.js";
import { colour } from "../core/palette.js";
import { state } from "../core/state.js";
import { Watch } from "../core/watch.js";
import { withNote } from "../files/csv.js";
import { panel } from "../panels/registry.js";
import { label, paintLosses } from "../plots/contours.js";
import { dot, Plane, pairs, strokePath } from "../plots/plane.js";
import { placer } from "../plots/scatter.js";
import { aboutTheLoss } from "./wording.js";

const DIRECTIONS = ["main direction of the path", "second direction"];

const plane = new Plane("Contours of the training loss, and the run's path across them");
const words = h("p", { class: "note" });
const card = panel("loss_slice", "Slice through the path", plane.element, words);
plane.element.classList.add("square");
export const slicePanel = card.element;

const slice = new Watch(slicePanel, "path_slice", () => ({}), show, refuse);
new ResizeObserver(slice.redraw).observe(plane.pictures);
card.numbers = () => (slice.data ? rowsOf(slice.data) : []);

/** @param {string} problem */
function refuse(problem) {
  plane.clear();
  setText(plane.badge, sentence(problem));
  for (const element of [card.note, words]) setText(element, "");
}

/** @param {LossSlice} shown */
function show(shown) {
  const { steps, losses, ranges, names, share } = shown;
  setText(plane.badge, losses.some(Number.isFinite) ? "" : "The loss overflows");
  setText(
    card.note,
    names.length ? "the whole surface" : `shows ${percent(Math.floor(1000 * share) / 1000, 1)} of the path`,
  );
  setText(words, `${names.length ? WHOLE : explanation(shown)} ${aboutTheLoss(shown.rows)}`);
  plane.setAxes(ranges, names.length ? names : DIRECTIONS, [short, short]);

  const [context, place] = [sharpContext(plane.front), placer(plane.front, ranges)];
  const path = pairs(shown.path).map((at) => place(...at));
  Object.assign(context, {
    strokeStyle: colour("ink"),
    fillStyle: colour("ink"),
    lineWidth: 1.5,
    lineJoin: "round",
  });
  strokePath(context, path);
  for (const at of path) dot(context, at, 1.8);
  const [first, last] = [path[0], path[path.length - 1]];
  paintLosses(plane.back, losses, [
    ...path,
    [first[0], first[1] - 12],
    ...[-16, 16].map((side) => [last[0] + side, last[1] + 15]),
  ]);
  context.fillStyle = colour("accent");
  dot(context, last, 5);
  if (path.length > 1) label(context, `step ${whole(steps[0])}`, [first[0], first[1] - 12], colour("ink"));
  label(context, `step ${whole(steps[steps.length - 1])}`, [last[0], last[1] + 15], colour("accent"));
  plane.back.dataset.lastStep = String(steps.at(-1));
}

const WHOLE = "This network has only two parameters, so nothing is left out.";

/** @param {LossSlice} shown */
function explanation({ path_losses }) {
  const [first, last] = [path_losses[0], path_losses[path_losses.length - 1]].map((loss) => short(loss, 2));
  return (
    `These are the two directions, of ${whole(state.outline.parameters)}, in which the weights moved most. ` +
    `Only the path's end lies on the slice, so the contours under the rest are not its loss, which went from ${first} to ${last}.`
  );
}

/** @param {LossSlice} shown @returns {Rows} */
function rowsOf({ steps, path, path_losses, losses, ranges: [[left, right], [bottom, top]], names, rows }) {
  const last = losses.shape[0] - 1;
  const grid = Array.from(losses, (loss, at) => {
    const [row, column] = [Math.floor(at / (last + 1)), at % (last + 1)];
    return ["grid", null, left + ((right - left) * column) / last, top - ((top - bottom) * row) / last, loss];
  });
  const way = pairs(path).map((place, at) => ["path", steps[at], ...place, path_losses[at]]);
  const headings = ["kind", "step", ...(names.length ? names : DIRECTIONS), "training loss"];
  return withNote([headings, ...grid, ...way], aboutTheLoss(rows));
}
