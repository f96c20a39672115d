/** A recurrent layer's gates and its state, for each unit at each position. */

import { h, setText } from "../core/dom.js";
import { percent, short, whole } from "../core/format.js";
import { signedColour } from "../core/palette.js";
import { Watch } from "../core/watch.js";
import { panel } from "../panels/registry.js";
import { ExampleBox, example, symbolOf, targetKind } from "./example.js";
import { Heatmaps, LABEL, offer, shareColour, symbolAt } from "./heatmaps.js";

/** What each gate does when it is open. @type {Record<string, string>} */
const WHEN_OPEN = {
  input: "writes to the memory",
  forget: "keeps the memory",
  output: "shows the memory",
  reset: "reads the old state",
  update: "keeps the old state",
};

const box = new ExampleBox();
const maps = new Heatmaps("Gate values and the hidden state, by unit and position");
const layer = h("select", { "aria-label": "Whose gates to draw", hidden: true, onchange: () => watch.refresh() });
box.row.append(layer);
export const gates = panel("gates", "Gates", box.element, maps.canvas, maps.caption);

const fields = () => (targetKind() ? { ...example(), layer: Math.max(layer.selectedIndex, 0) + 1 } : null);
const watch = new Watch(gates.element, "gates", fields, draw, box.refuse);
new ResizeObserver(watch.redraw).observe(maps.canvas);

/** @param {GateValues} shown */
function draw(shown) {
  const { symbols, states, means } = shown;
  const [[rows, columns], named] = [states.shape, Object.entries(shown.gates)];
  box.accept();
  offer(layer, shown.layers, "Layer");
  setText(gates.heading, named.length ? "Gates" : "Hidden state");
  setText(gates.note, rows < shown.units ? `the first ${rows} of ${whole(shown.units)} units` : "");
  const { width, height } = maps.begin();
  const pitch = (height - LABEL) / (named.length + 1);
  /** @param {number} at */
  const place = (at) => ({ left: 0, top: at * pitch + LABEL + 2, width, height: Math.max(pitch - LABEL - 4, 1) });
  /** @param {number} at */
  const above = (at) => at * pitch + LABEL / 2 + 1;

  named.forEach(([name, values], at) => {
    maps.map(place(at), { values, rows, columns }, shareColour, (unit, position, value) => {
      return `At ${symbolAt(symbols, position)}, unit ${unit + 1}’s ${name} gate is ${percent(value)} open.`;
    });
    maps.label(`${name} gate: ${WHEN_OPEN[name]}`, 0, above(at));
    maps.label(
      means[name] === null ? "overflow" : `${percent(means[name])} open`,
      width,
      above(at),
      "right",
      "ink",
    );
  });
  const last = named.length;
  maps.map(place(last), { values: states, rows, columns }, signedColour, (unit, position, value) => {
    return `After ${symbolAt(symbols, position)}, unit ${unit + 1}’s state is ${short(value, 2)}.`;
  });
  maps.label("hidden state", 0, above(last));
  maps.key(signedColour, -1, ["−1", "1"], width, above(last));
  maps.symbols(symbols, { ...place(last), top: height }, "top");
  const meaning = named.length ? "The stronger the blue, the more open a gate is." : "A plain RNN has no gates.";
  maps.explain(`Each row is a unit, and time runs to the right. ${meaning}`);
}

gates.numbers = () => {
  if (!watch.data) return [];
  const { symbols, states } = watch.data;
  const [named, length] = [Object.entries(watch.data.gates), symbols.length];
  const rows = Array.from(states, (state, at) => {
    const where = [Math.floor(at / length) + 1, (at % length) + 1, symbolOf(symbols[at % length])];
    return [...where, ...named.map(([, values]) => values[at]), state];
  });
  return [["unit", "position", "symbol", ...named.map(([name]) => `${name} gate`), "state"], ...rows];
};
