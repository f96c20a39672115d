/** These panels show the first layer's filters, and the feature maps of one image. */

import { send } from "../core/connection.js";
import { button, h, setText } from "../core/dom.js";
import { counted, whole } from "../core/format.js";
import { on, state } from "../core/state.js";
import { viewOnce, Watch } from "../core/watch.js";
import { panel } from "../panels/registry.js";
import { childrenOf, keyOf, paintSheet, paintTile, pixelHeadings, pixelRows, tiles } from "./tiles.js";

const FIRST_CONVOLUTIONS = [8, 16];

/** "32 of 64 units" @param {Sheet} sheet @param {number} units @param {string} noun */
function howMany({ levels }, units, noun) {
  return `${levels.shape[0] < units ? `${levels.shape[0]} of ` : ""}${counted(units, noun)}`;
}

const weights = tiles("The first layer's weights");
const [meaning, key] = [h("p", { class: "note" }), h("p", { class: "legend" })];
const filters = panel("filters", "Learnt filters", meaning, weights, key);
filters.element.id = "filters";
filters.numbers = async () => {
  const values = await viewOnce("filter_values", {});
  return [["unit", "channel", ...pixelHeadings(values.shape[3])], ...pixelRows(values)];
};

new Watch(filters.element, "filters", () => ({}), showFilters);

/** @param {Sheet} sheet */
function showFilters(sheet) {
  const { conv, units } = state.outline.layers[0];
  setText(filters.note, `layer 1, ${howMany(sheet, units, conv ? "filter" : "unit")}`);
  const what = conv ? "a filter's 3×3 weights" : "a unit's weights by pixel";
  setText(meaning, `Each tile is ${what}, on its own scale.`);
  paintSheet(weights, sheet);
  key.replaceChildren(...keyOf(sheet));
}

const number = h("input", { type: "number", min: 1, value: 1, oninput: () => watch.refresh() });
const [image, total] = [h("canvas", { role: "img", "aria-label": "The chosen image" }), h("span")];
const layers = h("div", { class: "stack" });
const chooser = h("div", { class: "row chooser" }, image, h("label", {}, "Validation image ", number), total);
const invitation = h(
  "div",
  { class: "stack invitation" },
  h("p", {}, "A convolution slides small filters over the image. Each leaves a map of where it found its pattern."),
  button("Add two convolutions", () => send("set", { values: { "model.conv": FIRST_CONVOLUTIONS } })),
);
const maps = panel("feature_maps", "Feature maps", chooser, layers, invitation);
maps.element.id = "feature-maps";
maps.numbers = async () => {
  const found = await viewOnce("feature_map_values", wanted());
  const rows = found.flatMap((values, layer) => pixelRows(values).map((row) => [layer + 1, ...row]));
  return [["layer", "map", ...pixelHeadings(found[0]?.shape[2] ?? 0)], ...rows];
};

const watch = new Watch(chooser, "feature_maps", wanted, showMaps);

function wanted() {
  const chosen = Math.min(Math.round(number.valueAsNumber) || 1, state.outline.data.rows.validation);
  return { position: Math.max(chosen, 1) - 1 };
}

/** @param {{image: Sheet, layers: Sheet[]}} shown */
function showMaps(shown) {
  paintTile(image, shown.image, 0);
  const figure = () => h("figure", {}, h("figcaption", { class: "note" }), tiles("One layer's feature maps"));
  for (const [index, { children }] of childrenOf(layers, shown.layers.length, figure).entries()) {
    const [sheet, units] = [shown.layers[index], state.outline.layers[index]?.units ?? 0];
    setText(children[0], `Layer ${index + 1}: ${howMany(sheet, units, "map")} of ${sheet.size.join("×")}`);
    paintSheet(children[1], sheet);
  }
}

on("outline", () => {
  const [{ conv }, count] = [state.outline.layers[0], state.outline.data.rows.validation];
  [chooser.hidden, layers.hidden, invitation.hidden] = [!conv, !conv, conv];
  setText(maps.note, conv ? "activations, each on its own scale" : "");
  setText(total, `of ${whole(count)}`);
  number.max = String(count);
});

export const learnt = [filters.element, maps.element];

/** @param {number} position in the validation split */
export function showMapsOf(position) {
  number.valueAsNumber = position + 1;
  watch.refresh();
  maps.element.scrollIntoView({ block: "nearest" });
}
