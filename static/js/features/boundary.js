/** The large picture shows the decision boundary, the fitted surface, or one neuron's output. */

import { button, h, setText, slot } from "../core/dom.js";
import { amount, sentence, short, whole } from "../core/format.js";
import { can, on, pick, state } from "../core/state.js";
import { Watch } from "../core/watch.js";
import { panel } from "../panels/registry.js";
import { boundaryRows } from "../plots/boundary-rows.js";
import { Brush } from "../plots/brush.js";
import { paintField } from "../plots/field.js";
import { Plane } from "../plots/plane.js";
import { drawCurves, drawPoints, writerOf } from "../plots/scatter.js";

const plane = new Plane("The network's output");
const { back: field, front: dots, badge, pictures } = plane;
field.dataset.testid = "boundary";
const columns = ["Across", "Up"].map((name) => h("select", { "aria-label": name, onchange: pickSlice }));
const slice = h("div", { class: "slice note", hidden: true }, "Slice", columns);
const brush = new Brush(pictures);
const card = panel("boundary", "Decision boundary", slice, plane.element, brush.element);
const { element, heading, note } = card;
card.options.append(brush.tools);
card.numbers = () => (points.data ? boundaryRows(points.data) : []);
const back = button("Show the output", () => pick({ neuron: null }), { class: "unzoom", hidden: true });
pictures.append(back);
slot("picture").append(element);

const hasPlane = () => can("recipe") && ["plane", "table"].includes(state.outline.data.kind);
/** @param {object} fields */
const onPlane = (fields) => (hasPlane() ? fields : null);

const points = new Watch(element, "points", () => onPlane({ axes: state.picked.axes }), showPoints);
const picture = new Watch(
  element,
  "boundary",
  () => onPlane({ axes: state.picked.axes, neuron: state.picked.neuron }),
  showPicture,
  (problem) => setText(badge, sentence(problem)),
);
new ResizeObserver(points.redraw).observe(pictures);
on("picked", picture.redraw);

/** @param {Picture | null} shown */
function showPicture(shown) {
  const { neuron, threshold } = state.picked;
  const classes = neuron ? 0 : state.outline.data.classes.length;
  const overflowed = shown && state.clock.status === "diverged";
  setText(
    badge,
    overflowed ? `Last finite picture: step ${whole(shown.step)}` : shown ? "" : "The outputs overflow",
  );
  if (!shown || !points.data) return;
  const reach = Math.max(-shown.low, shown.high) || 1;
  const plot = framed(points.data);
  if (String(plot.ranges) !== drawnRanges) points.redraw();
  if (plot.axes.length === 1) drawCurves(field, shown, plot, classes);
  else paintField(field, shown, { classes, threshold, range: neuron ? [-reach, reach] : points.data.targets });
  field.dataset.step = String(shown.step);
  const coarse = shown.side < 64 && points.data.axes.length > 1 && `${shown.side}×${shown.side} points`;
  const slow = picture.rest > 0.2 && `every ${short(picture.rest, 1)} s`;
  const moved = classes === 2 && threshold !== 0.5 && `threshold ${short(threshold)}`;
  const [least, most] = points.data.targets;
  const offScale = !classes && reach > 10 * Math.max(-least, most);
  const range = (neuron || offScale) && `${brief(shown.low, 2)} to ${brief(shown.high, 2)}`;
  setText(note, [range, moved, coarse, slow].filter(Boolean).join(" · "));
}

/** An output that has run away has too many digits to write out. @param {number} value */
const brief = (value, digits = 3) => (Math.abs(value) < 1e7 ? amount : short)(value, digits);

let drawnRanges = "";

/** A fitted curve that lies wholly above or below the chart widens it. @param {DataPoints} shown */
function framed(shown) {
  if (shown.axes.length > 1 || state.outline.data.classes.length || !picture.data) return shown;
  const [[across, [bottom, top]], { low, high }] = [shown.ranges, picture.data];
  if (high > bottom && low < top) return shown;
  const [least, most] = [Math.min(low, bottom), Math.max(high, top)];
  const room = (most - least) / 10;
  /** @type {DataPoints["ranges"]} */
  const ranges = [across, [least - room, most + room]];
  return { ...shown, ranges };
}

/** @param {DataPoints} given */
function showPoints(given) {
  const shown = framed(given);
  drawnRanges = String(shown.ranges);
  const { classes, columns: names, target } = state.outline.data;
  drawPoints(dots, shown, classes.length);
  brush.show(shown);
  const titles = [0, 1].map((axis) => names[shown.axes[axis]] ?? (classes.length ? "chance" : target));
  const [across, up] = titles.map(writerOf);
  plane.setAxes(shown.ranges, titles, [across, shown === given ? up : brief]);
  for (const [axis, select] of columns.entries()) select.value = String(shown.axes[axis]);
  picture.redraw();
}

function pickSlice() {
  const axes = columns.map((select) => Number(select.value));
  // Choosing the other axis's column swaps the two.
  pick({ axes: axes[0] === axes[1] ? points.data?.axes.toReversed() : axes });
}

let knownColumns = "";
on("outline", () => {
  if (!can("recipe")) return;
  const { data } = state.outline;
  element.hidden = !hasPlane();
  plane.element.classList.toggle("square", data.drawable);
  slice.hidden = data.columns.length <= 2;
  if (JSON.stringify(data.columns) === knownColumns) return;
  knownColumns = JSON.stringify(data.columns);
  for (const select of columns)
    select.replaceChildren(...data.columns.map((name, value) => h("option", { value }, name)));
});

on(["outline", "picked"], () => {
  if (!state.outline?.data) return;
  const [{ classes, columns: names }, { neuron }] = [state.outline.data, state.picked];
  const fitted = names.length === 1 ? "Fitted curve" : classes.length ? "Decision boundary" : "Fitted surface";
  setText(heading, neuron ? `Layer ${neuron[0]}, unit ${neuron[1]}` : fitted);
  slice.title =
    "The other inputs are held at their median, or commonest category. The points are all rows, wherever those inputs lie.";
  back.hidden = !neuron;
});
