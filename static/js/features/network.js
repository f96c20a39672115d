/** The first tab: the network's diagram, and under it each layer's gradient norm and dead units. */

import { cells, h, scrollBox, setText, slot, swatch } from "../core/dom.js";
import { counted, whole } from "../core/format.js";
import { classColour } from "../core/palette.js";
import { can, on, state } from "../core/state.js";
import { addTab } from "../core/tabs.js";
import { Diagram, hasPictures } from "../network/diagram.js";
import { inspector } from "../network/inspector.js";
import { layerStepper, refill } from "../network/shape.js";
import { findPanel, panel } from "../panels/registry.js";
import { rowsByLayer } from "../plots/by-layer.js";
import { remembered } from "../results/remembered.js";
import "./layers.js";

const MOST_LISTED = 4; // of the frozen layers, in the key

const edges = remembered(
  "edges",
  h(
    "select",
    { "aria-label": "Edges" },
    h("option", { value: "weights" }, "Weights"),
    h("option", { value: "gradients" }, "Gradients"),
  ),
);
const [scale, stuckKey] = [h("span", { "data-testid": "edge-scale" }), h("span")];
const frozenKey = h("span", { "data-testid": "frozen" });
const [lineKey, barKey] = [h("span", { class: "line-key" }), h("span", { class: "bar-key" })];
const diagram = new Diagram(edges, scale);

const network = panel("network", "Network", h("div", { class: "network-body" }, diagram.element, inspector));
const depth = h("span", { class: "depth" });
network.heading.after(depth, diagram.note);
network.note.classList.add("legend");
network.note.append(lineKey, barKey, stuckKey, frozenKey, diagram.maskKey);

const meaning = h("p", { class: "note" });
const sizes = h("table", { "data-testid": "parameters" });
const edgeOptions = h("div", {}, h("label", {}, "Edges", edges), h("p", { class: "note" }, scale));
network.options.append(meaning, edgeOptions, scrollBox("Parameters by layer", sizes, "sizes"));

network.numbers = () => {
  const [{ layers }, now] = [state.outline, diagram.readings.data?.layers ?? []];
  return rowsByLayer({
    units: layers.map((layer) => layer.units),
    parameters: layers.map((layer) => layer.parameters),
    "gradient norm": now.map((layer) => layer.grad_norm),
    "dead units": now.map((layer) => layer.dead),
    "saturated units": now.map((layer) => layer.saturated),
  });
};

addTab({ name: "network", label: "Network", order: 0 });
slot("network").append(network.element);
slot("layers-now").append(...["gradients", "dead"].flatMap((name) => findPanel(name)?.element ?? []));

function showEdgeKeys() {
  const [negative, positive] = [0, 1].map((sign) => swatch(classColour(sign)));
  lineKey.replaceChildren(`${edges.selectedOptions[0].text}:`, negative, "negative", positive, "positive");
  barKey.replaceChildren(swatch("var(--edge)"), `size of the ${edges.value}`);
}
edges.addEventListener("change", showEdgeKeys);
showEdgeKeys();

/** @type {Record<string, string>} */
const TILES = { plane: "over the plane", table: "over the slice", images: "for the first validation image" };
const MASKS =
  " Dashed units are dropped for the first example of a step's batch; every example has its own mask. A filter loses single pixels, which are not drawn.";

on("outline", () => {
  const { data, layers } = state.outline;
  const parts = hasPictures()
    ? `Each tile is a unit's output ${TILES[data.kind]}. Choose one to see its weights. Edges fade where the gradient is under 0.001.`
    : "Each box is a layer, and a taller one has more units.";
  const masks = hasPictures() && state.outline.settings["model.dropout"] ? MASKS : "";
  setText(meaning, `${parts} The band is each layer's gradient norm, on a log scale.${masks}`);
  lineKey.hidden = barKey.hidden = edgeOptions.hidden = !hasPictures();
  const stuck = [...new Set(layers.map((layer) => layer.stuck).filter(Boolean))].join(" or ");
  stuckKey.replaceChildren(stuck && h("b", { class: "stuck-mark" }, hasPictures() ? "×" : ""), stuck);
  const frozen = can("recipe") ? state.outline.settings["train.frozen"].toSorted((a, b) => a - b) : [];
  const which =
    frozen.length > MOST_LISTED
      ? counted(frozen.length, "layer")
      : `${frozen.length > 1 ? "layers" : "layer"} ${frozen.join(", ")}`;
  setText(frozenKey, frozen.length ? `Frozen: ${which}` : "");
  refill(depth, hasPictures() ? layerStepper() : counted(layers.length, "layer"));
  listSizes();
});

function listSizes() {
  const { layers, parameters } = state.outline;
  const ofInputs = parameters - layers.reduce((sum, layer) => sum + layer.parameters, 0);
  const rows = layers.map(({ name, units, conv, parameters }) =>
    cells("td", [name === "out" ? "output" : `${name}${conv ? " (conv)" : ""}`, whole(units), whole(parameters)]),
  );
  sizes.replaceChildren(
    h("thead", {}, cells("th", ["Layer", "Units", "Parameters"])),
    h("tbody", {}, ofInputs > 0 && cells("td", ["input norm", "", whole(ofInputs)]), rows),
    h("tfoot", {}, cells("td", ["all", "", whole(parameters)])),
  );
}
