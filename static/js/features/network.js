/** The Network tab: the diagram, and beside it either the network's size or one neuron's weights. */

import { h, setText, swatch } from "../core/dom.js";
import { whole } from "../core/format.js";
import { classColour } from "../core/palette.js";
import { on, state } from "../core/state.js";
import { addTab } from "../core/tabs.js";
import { Diagram } from "../network/diagram.js";
import { inspector } from "../network/inspector.js";
import { layerStepper, refill } from "../network/shape.js";
import { remembered } from "../results/remembered.js";

const edges = remembered(
  "edges",
  h("select", {}, h("option", { value: "weights" }, "Weights"), h("option", { value: "gradients" }, "Gradients")),
);
const scale = h("span", { class: "note", "data-testid": "edge-scale" });
const diagram = new Diagram(edges, scale);

const depth = h("div");
const meaning = h("p", { class: "note" });
const crossed = h("span");
const key = h(
  "p",
  { class: "legend" },
  h("span", {}, swatch(classColour(0)), "negative"),
  h("span", {}, swatch(classColour(1)), "positive"),
  crossed,
);
const sizes = h("table", { "data-testid": "parameters" });
const scrolling = { class: "sizes", tabIndex: 0, role: "group", "aria-label": "Parameters by layer" };
const overview = h("div", { class: "overview" }, depth, meaning, key, h("div", scrolling, sizes));
const side = h(
  "div",
  { class: "panel" },
  h("div", { class: "edges row" }, h("label", {}, "Edges ", edges), scale),
  overview,
  inspector,
);
addTab({ name: "network", label: "Network", order: 20 }).append(
  h("div", { id: "network" }, h("div", { class: "panel" }, diagram.element), side),
);

/** @param {"th" | "td"} cell @param {string[]} texts */
const row = (cell, ...texts) => h("tr", {}, ...texts.map((text) => h(cell, {}, text)));

on("outline", () => {
  const { data, layers, parameters } = state.outline;
  const where = { plane: "over the plane", table: "over the slice", images: "for the first validation image" };
  setText(meaning, `Each tile is a neuron's output ${where[data.kind]}. Choose one to see its weights.`);
  const stuck = [...new Set(layers.map((layer) => layer.stuck).filter(Boolean))].join(" or ");
  crossed.replaceChildren(stuck && h("b", { class: "cross" }, "×"), stuck);
  refill(depth, layerStepper());
  const ofInputs = parameters - layers.reduce((sum, layer) => sum + layer.parameters, 0);
  const rows = layers.map(({ units, conv, parameters }, at) =>
    row(
      "td",
      at + 1 < layers.length ? `${at + 1}${conv ? " (conv)" : ""}` : "output",
      whole(units),
      whole(parameters),
    ),
  );
  sizes.replaceChildren(
    h("thead", {}, row("th", "Layer", "Units", "Parameters")),
    h("tbody", {}, ofInputs > 0 && row("td", "input norm", "", whole(ofInputs)), rows),
    h("tfoot", {}, row("td", "all", "", whole(parameters))),
  );
});
