/** This module draws the computation graph, with values above the edges and gradients below. */

import { svg } from "../core/dom.js";
import { short } from "../core/format.js";
import { followed, gradientOf } from "./working.js";

const [LOOSEST_ROW, MARGIN, LINE] = [150, 4, 12];
// A graph of few rows has each name on a line above its value, so that it is narrow enough to be drawn at full size.
const [FEW_ROWS, STACKED, FLAT] = [6, { row: 48, edge: 58, lift: LINE }, { row: 35, edge: 72, lift: 0 }];

/** @typedef {{left: number, start: number, end: number, y: number}} Place a node, then its edge */

/** A long label goes on two lines. @param {string} label */
const linesOf = (label) => (label.match(/^(.{4,}?[ -])(.{4,})$/u) ?? ["", label]).slice(1);

/** @param {Wire[][]} columns @param {(wire: Wire) => string} nodeOf */
function layOut(columns, nodeOf) {
  const rows = Math.max(3, ...columns.map((column) => column.length));
  const sizes = rows <= FEW_ROWS ? STACKED : FLAT;
  const height = sizes.row * rows;
  /** @type {Record<string, Place>} */
  const places = {};
  let width = MARGIN;
  columns.forEach((column, index) => {
    const straight =
      column.length === columns[index - 1]?.length && column.every((wire) => wire.sources.length < 2);
    const left = width + (index === 0 || straight ? 0 : 20 + 2 * column.length);
    const letters = Math.max(...column.flatMap((wire) => linesOf(nodeOf(wire))).map((line) => line.length));
    const start = left + (letters && 14 + 6 * letters);
    const spacing = Math.min(height / column.length, LOOSEST_ROW);
    width = start + sizes.edge;
    column.forEach(({ name }, row) => {
      places[name] = {
        left,
        start,
        end: width,
        y: (height + sizes.lift) / 2 + (row - (column.length - 1) / 2) * spacing,
      };
    });
  });
  return { places, width: width + MARGIN, height, lift: sizes.lift };
}

/** Draw the graph with the results of the `solved` equations. The `current` one stands out.
 * @param {Trace} trace @param {Equation[]} solved @param {Equation} current */
export function drawGraph(trace, solved, current) {
  const wires = trace.columns.flat();
  /** An input is labelled with the data's own name for it. @param {Wire} wire */
  const nodeOf = (wire) => {
    const name = trace.inputs[trace.columns[0].indexOf(wire)];
    return name && name !== wire.name ? name.replace(/^(.{13}).{2,}/u, "$1…") : wire.node;
  };
  const { places, width, height, lift } = layOut(trace.columns, nodeOf);
  const found = new Map(solved.map((equation) => [equation.symbol, equation]));
  const lit = new Set([current.wire, ...current.uses]);

  const links = wires.flatMap(({ name, sources }) =>
    sources.map((source) => {
      const [from, to] = [places[source], places[name]];
      const middle = (from.end + to.left) / 2;
      const d = `M${from.end},${from.y}C${middle},${from.y} ${middle},${to.y} ${to.left},${to.y}`;
      return svg("path", { d, class: lit.has(name) && lit.has(source) ? "lit" : "" });
    }),
  );

  /** @param {Wire} wire */
  const edge = (wire) => {
    const { name, value, node, weight } = wire;
    const { left, start, end, y } = places[name];
    const updated = weight && found.get(`new ${name}`);
    const number = node && !found.has(name) ? "?" : short(value);
    const hasGradient = name === "L" ? found.has("L") : found.has(gradientOf(name));
    const below = updated ? `→ ${updated.working.result}` : hasGradient ? short(wire.gradient) : "";
    const x = (start + end) / 2;
    const above = lift ? [`${name} = `, svg("tspan", { x, dy: lift }, number)] : [`${name} = ${number}`];
    const group = svg(
      "g",
      { "data-wire": name },
      svg("rect", {
        class: "pad",
        x: start + 2,
        y: y - 16 - lift,
        width: end - start - 4,
        height: 32 + lift,
        rx: 4,
      }),
      svg("path", { d: `M${left},${y}H${end}` }),
      svg("text", { class: "value", x, y: y - 4 - lift }, ...above),
      svg("text", { class: "gradient", x, y: y + 12 }, below),
    );
    group.classList.toggle("lit", lit.has(name));
    group.classList.toggle("current", name === current.wire);
    group.classList.toggle("followed", wire === followed(trace));
    group.classList.toggle("updated", Boolean(updated));
    if (nodeOf(wire)) {
      const lines = linesOf(nodeOf(wire));
      const top = y - 5 - (LINE * lines.length) / 2;
      group.append(
        svg("rect", { class: "node", x: left, y: top, width: start - left, height: 2 * (y - top), rx: 11 }),
        ...lines.map((line, at) => svg("text", { x: (left + start) / 2, y: top + 15 + LINE * at }, line)),
      );
    }
    return group;
  };

  const drawing = svg("svg", { viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" });
  drawing.append(...links, ...wires.map(edge));
  drawing.style.setProperty("--width", `${width}px`);
  return drawing;
}
