/** The Backprop tab: one example and one weight under the microscope. */

import { nudgePanel, softmaxPanel, updatePanel } from "../backprop/details.js";
import { stepper } from "../backprop/stepper.js";
import { valleyChart } from "../backprop/valley.js";
import { shown } from "../backprop/working.js";
import { send } from "../core/connection.js";
import { button, h, row, setText } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { clamp } from "../core/numbers.js";
import { on, state } from "../core/state.js";
import { addTab } from "../core/tabs.js";
import { Watch } from "../core/watch.js";
import { Measured, thisRun } from "../results/measured.js";

const NO_GRAPH =
  "A sequence model uses each weight at many positions, so there is no one path to draw. " +
  "For backpropagation through time, see Gradient by position in the Sequence tab.";
/** With no unit, the server picks the layer's steepest weight. */
const START = { example: 1, layer: 1, unit: /** @type {number | null} */ (null), input: 1 };
/** @type {Measured<typeof START>} */
const chosen = new Measured(thisRun, "followed weight");

const boxes = { example: box("example", 1), layer: box("layer", 1), unit: box("unit", 1), input: box("input", 0) };
const choosers = row(
  h("label", {}, "Training example", boxes.example),
  h("label", {}, "Weight in layer", boxes.layer),
  h("label", {}, "to unit", boxes.unit),
  h("label", {}, "from input (0 is the bias)", boxes.input),
  button("Steepest", () => pick({ unit: null }), { title: "Follow this layer's weight with the largest gradient" }),
);
choosers.style.display = "contents"; // its parts wrap with the toolbar's own
const notForSequences = h("p", { hidden: true, "data-testid": "no-graph" }, NO_GRAPH);
const toolbar = row(
  choosers,
  notForSequences,
  button("Smallest network", () => send("open_worked_step"), { title: "Open a run with one unit and one example" }),
);
const remarks = h("p", { class: "note" });
const graph = stepper(([layer, unit, input]) => choose({ layer, unit, input }));
const [softmax, nudge, update] = [softmaxPanel(), nudgePanel(() => watch.refresh()), updatePanel()];
graph.element.append(remarks);

const tab = addTab({ name: "backprop", label: "Backprop", order: 40, ownSection: "One example" });
tab.classList.add("backprop");
const details = h("div", { class: "panels" }, nudge.element, update.element, valleyChart.element);
tab.append(toolbar, graph.element, softmax.element, details);

const fields = () => (state.outline.data.sequences ? null : { ...(chosen.value ?? START), nudge: nudge.size() });
const panels = [graph, softmax, nudge, update].map(({ element }) => element);
for (const element of [...panels, valleyChart.element]) element.classList.add("backprop"); // it may be shown alone
const watch = new Watch([tab, ...panels], "microscope", fields, show, (message) =>
  setText(remarks, sentence(message)),
);

on("run", graph.showEverything);
on("outline", () => {
  const isSequence = Boolean(state.outline.data?.sequences);
  notForSequences.hidden = !isSequence;
  for (const element of [choosers, graph.element, nudge.element, update.element]) element.hidden = isSequence;
  softmax.element.hidden ||= isSequence;
});

/** @param {keyof typeof START} name @param {number} min */
function box(name, min) {
  const onchange = () => {
    const number = clamp(Math.round(Number(input.value)), min, Number(input.max) || min);
    input.value = String(number);
    pick(name === "layer" ? { layer: number, unit: null } : { [name]: number });
  };
  const input = h("input", { type: "number", min, onchange });
  return input;
}

/** @param {Partial<typeof START>} choices */
function choose(choices) {
  chosen.record({ ...(chosen.value ?? START), ...choices });
  watch.refresh();
}

/** Make a choice, and end any stepping through the equations. @param {Partial<typeof START>} choices */
function pick(choices) {
  graph.showEverything();
  choose(choices);
}

/** @param {Trace} trace */
function show(trace) {
  const [layer, unit, input] = trace.weight;
  const { layers, data } = state.outline;
  const values = { example: trace.example, layer, unit, input };
  const most = {
    example: data.rows.train,
    layer: layers.length,
    unit: layers[layer - 1]?.units,
    input: trace.fan_in,
  };
  for (const name of /** @type {(keyof typeof boxes)[]} */ (Object.keys(boxes))) {
    boxes[name].max = String(most[name]);
    if (document.activeElement !== boxes[name]) boxes[name].value = String(values[name]);
  }
  for (const part of [graph, softmax, nudge, update]) part.show(trace);
  setText(remarks, remarksOn(trace).join(" "));
  // The steepest weight changes as the run goes on, so keep to the one that was picked.
  if (!chosen.value?.unit) choose({ unit, input });
}

/** Return the remarks that the drawing cannot show. @param {Trace} trace */
function remarksOn({ label, given, scaled_target, whole, weight, equations }) {
  const { settings, data, layers } = state.outline;
  const target = data.classes.length ? `Its class is ${data.classes[label]}` : `Its target is ${shown(label)}`;
  const batchNorm = settings["model.norm"] === "batch" || settings["model.input_norm"];
  return [
    "y" in given ? `${target}, so y = ${shown(given.y)}${scaled_target ? " after scaling" : ""}.` : `${target}.`,
    given.c !== 1 && `Its class has the weight c = ${shown(given.c)}.`,
    !whole && "Only the way from the followed weight to the loss is drawn; rest is the unit's other terms.",
    equations.some(({ working }) => working.rule.includes("others")) &&
      "In a sum, others stands for the classes that are not drawn.",
    layers[weight[0] - 1]?.conv && "Of all the pixels that use this weight, this one adds most to its gradient.",
    settings["model.dropout"] > 0 && "Dropout is off for this example.",
    batchNorm && "Batch norm uses its running statistics here.",
  ].filter(Boolean);
}
