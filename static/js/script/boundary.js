/** The decision boundary of a watched model that has two features. */

import { h, setText, slot } from "../core/dom.js";
import { amount, whole } from "../core/format.js";
import { Watch } from "../core/watch.js";
import { findPanel, panel } from "../panels/registry.js";
import { paintField } from "../plots/field.js";
import { drawPoints } from "../plots/scatter.js";

const field = h("canvas", { "data-testid": "script-boundary", role: "img", "aria-label": "The model's output" });
const dots = h("canvas");
const pictures = h("div", { class: "plane-pictures" }, field, dots);
const axes = [h("div", { class: "axis" }), h("div", { class: "axis upright" })];
const frame = h("div", { class: "plane-frame" }, axes[1], pictures, axes[0]);
const { element, heading, note } = panel(
  "script_boundary",
  "Decision boundary",
  h("div", { class: "plane" }, frame),
);

// This picture takes the place of a run's own.
findPanel("boundary")?.element.toggleAttribute("hidden", true);
element.hidden = true;
delete slot("picture").dataset.needs;
slot("picture").append(element);

const plane = new Watch(slot("status-line"), "script_plane", () => ({}), show);
new ResizeObserver(plane.redraw).observe(pictures);

/** @param {ScriptPicture | null} shown */
function show(shown) {
  element.hidden = !shown;
  if (!shown) return;
  const { picture, points, classes } = shown;
  setText(heading, classes ? "Decision boundary" : "Fitted surface");
  setText(note, `step ${whole(picture.step)}`);
  paintField(field, picture, { classes, range: points.targets });
  drawPoints(dots, points, classes);
  points.ranges.forEach(([low, high], at) => {
    axes[at].replaceChildren(
      ...[amount(low), `feature ${at + 1}`, amount(high)].map((text) => h("span", {}, text)),
    );
  });
}
