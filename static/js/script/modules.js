/** Each module's readings, in groups that unfold as the model's own tree does, and the histograms of the weights. */

import { button, cells, h, scrollBox, setText } from "../core/dom.js";
import { counted, percent, short, whole } from "../core/format.js";
import { sum } from "../core/numbers.js";
import { Readout } from "../core/watch.js";
import { notDrawn, violins } from "../health/histograms.js";
import { panel } from "../panels/registry.js";
import { layerAxis } from "../plots/by-layer.js";
import { Chart } from "../plots/chart.js";

const MOST_ROWS = 12; // a longer list is folded into groups
const HEADINGS = ["Module", "Parameters", "Gradient norm", "Update ratio", "Dead or saturated"];

/** @typedef {{name: string, modules: ModuleRow[], depth: number, isGroup: boolean}} Row */

const body = h("tbody");
const table = h("table", { "data-testid": "modules" }, h("thead", {}, cells("th", HEADINGS)), body);
export const modulesPanel = panel("modules", "Modules", scrollBox("Readings by module", table));
const modules = new Readout(modulesPanel.element, "modules", () => ({}), show);
/** @type {Set<string>} */
const unfolded = new Set();

modulesPanel.numbers = () => [
  [...HEADINGS, "Units"],
  ...(modules.data ?? []).map((each) => [
    each.name,
    ...[each.parameters, each.grad_norm, each.update_ratio, each.stuck && each.stuck_units, each.units].map(
      (value) => value ?? "",
    ),
  ]),
];

/** Split modules at the first part of their names that differs. If that leaves too many, split them evenly.
 * @param {ModuleRow[]} all @returns {[string, ModuleRow[]][]} */
function split(all) {
  const paths = all.map(({ name }) => name.split("."));
  const differs = paths[0].findIndex((part, at) => paths.some((path) => path[at] !== part));
  /** @type {Map<string, ModuleRow[]>} */
  const groups = new Map();
  for (const [at, path] of paths.entries()) {
    const name = path.slice(0, (differs < 0 ? paths[0].length : differs) + 1).join(".");
    groups.set(name, [...(groups.get(name) ?? []), all[at]]);
  }
  const [parts, size] = [[...groups], Math.ceil(groups.size / MOST_ROWS)];
  if (groups.size <= 2 * MOST_ROWS) return parts;
  return Array.from({ length: Math.ceil(parts.length / size) }, (_, at) => {
    const some = parts.slice(at * size, (at + 1) * size);
    return [`${some[0][0]} to ${some[some.length - 1][0]}`, some.flatMap(([, inside]) => inside)];
  });
}

/** @param {ModuleRow[]} all @param {number} depth @returns {Row[]} */
function rowsOf(all, depth) {
  if (all.length <= MOST_ROWS) return all.map((one) => ({ name: one.name, modules: [one], depth, isGroup: false }));
  return split(all).flatMap(([name, inside]) => {
    if (inside.length === 1) return rowsOf(inside, depth);
    return [
      { name, modules: inside, depth, isGroup: true },
      ...(unfolded.has(name) ? rowsOf(inside, depth + 1) : []),
    ];
  });
}

/** A group gives the range of its modules, so that one odd layer still shows. @param {(number | null)[]} values */
function range(values) {
  const known = values.filter((value) => value !== null);
  if (known.length < values.length) return "–";
  return [...new Set([Math.min(...known), Math.max(...known)].map((value) => short(value, 2)))].join(" to ");
}

/** @param {ModuleRow[]} inside */
function readingsOf(inside) {
  const shares = inside.filter(({ stuck }) => stuck).map((each) => each.stuck_units / each.units);
  return [
    whole(sum(inside.map((each) => each.parameters))),
    range(inside.map((each) => each.grad_norm)),
    range(inside.map((each) => each.update_ratio)),
    shares.length ? `${shares.length > 1 ? "up to " : ""}${percent(Math.max(...shares))}` : "–",
  ];
}

/** @param {Row} row */
function headingOf({ name, modules: inside, depth, isGroup }) {
  const toggle = () => {
    if (!unfolded.delete(name)) unfolded.add(name);
    show(modules.data ?? []);
    [...body.querySelectorAll("button")].find((each) => each.value === name)?.focus();
  };
  const properties = { class: "quiet", value: name, "aria-expanded": unfolded.has(name) };
  const content = isGroup
    ? button([name, h("span", { class: "note" }, counted(inside.length, "layer"))], toggle, properties)
    : name;
  return h("th", { scope: "row", style: `padding-left: ${8 + 16 * depth}px` }, content);
}

let layout = "";
/** The rows are kept while only their numbers change, so that a button keeps its focus. @param {ModuleRow[]} all */
function show(all) {
  const rows = rowsOf(all, 0);
  setText(modulesPanel.note, counted(all.length, "layer"));
  const wanted = JSON.stringify(rows.map(({ name, depth }) => [name, depth]));
  if (wanted !== layout)
    body.replaceChildren(
      ...rows.map((row) =>
        h(
          "tr",
          {},
          headingOf(row),
          HEADINGS.slice(1).map(() => h("td")),
        ),
      ),
    );
  layout = wanted;
  for (const [at, row] of rows.entries()) {
    for (const [column, text] of readingsOf(row.modules).entries()) setText(body.rows[at].cells[column + 1], text);
  }
}

export const weightsChart = new Chart("weight_values", "Weights by layer", weightsFigure);
const weights = weightsChart.watch("weight_values");

function weightsFigure() {
  if (!weights.data?.zeros.length) return null;
  const { low, high, zeros } = weights.data;
  setText(weightsChart.note, notDrawn(weights.data));
  const layout = { xaxis: layerAxis(zeros.length), yaxis: { title: "weight", range: [low, high] } };
  return { traces: violins(weights.data), layout };
}
