/** Each head of a transformer block has a map of where every position looks. */

import { h } from "../core/dom.js";
import { percent } from "../core/format.js";
import { Watch } from "../core/watch.js";
import { panel } from "../panels/registry.js";
import { ExampleBox, example, symbolOf, targetKind } from "./example.js";
import { Heatmaps, LABEL, offer, shareColour, symbolAt } from "./heatmaps.js";

const GAP = 8;
const box = new ExampleBox();
const maps = new Heatmaps("Attention maps, one for each head");
const block = h("select", {
  "aria-label": "Whose attention to draw",
  hidden: true,
  onchange: () => watch.refresh(),
});
box.row.append(block);
export const attention = panel("attention", "Attention", box.element, maps.canvas, maps.caption);

const fields = () => (targetKind() ? { ...example(), block: Math.max(block.selectedIndex, 0) + 1 } : null);
const watch = new Watch(attention.element, "attention_maps", fields, draw, box.refuse);
new ResizeObserver(watch.redraw).observe(maps.canvas);

/** Attention that is spread over many positions is faint at each, so small shares get more of the scale.
 * @type {import("./heatmaps.js").Scale} */
const scale = (share) => shareColour(Math.sqrt(Math.max(share, 0)));

/** @param {BlockAttention} shown */
function draw(shown) {
  const { symbols, weights } = shown;
  const [heads, length] = weights.shape;
  box.accept();
  offer(block, shown.blocks, "Block");
  const { width, height } = maps.begin();
  const { columns, side } = tiling(heads, width, height - LABEL);
  const margin = (width - columns * (side + LABEL + GAP) + GAP) / 2;
  const spare = height - LABEL - Math.ceil(heads / columns) * (side + 2 * LABEL + GAP / 2);
  for (let head = 0; head < heads; head++) {
    const left = margin + LABEL + (head % columns) * (side + LABEL + GAP);
    const top = spare / 2 + 2 * LABEL + Math.floor(head / columns) * (side + 2 * LABEL + GAP / 2);
    const place = { left, top, width: side, height: side };
    const values = weights.subarray(head * length ** 2, (head + 1) * length ** 2);
    maps.map(place, { values, rows: length, columns: length }, scale, (query, key, share) => {
      return `Head ${head + 1}: ${symbolAt(symbols, query)} gives ${percent(share)} of its attention to ${symbolAt(symbols, key)}.`;
    });
    maps.label(`Head ${head + 1}`, left, top - 1.5 * LABEL);
    maps.symbols(symbols, place, "top");
    maps.symbols(symbols, place, "left");
  }
  maps.key(scale, 0, ["0", "100%"], width, height - LABEL / 2);
  const mask = shown.causal ? " Later ones are masked." : "";
  maps.explain(`A row shows how its symbol shares its attention among those along the top.${mask}`);
}

/** Choose the number of columns that gives the largest square maps.
 * @param {number} count @param {number} width @param {number} height */
function tiling(count, width, height) {
  const choices = Array.from({ length: count }, (_, at) => {
    const [columns, rows] = [at + 1, Math.ceil(count / (at + 1))];
    const side = Math.min((width + GAP) / columns - LABEL - GAP, height / rows - 2 * LABEL - GAP / 2);
    return { columns, side: Math.max(side, 1) };
  });
  return choices.reduce((best, choice) => (choice.side > best.side ? choice : best));
}

attention.numbers = () => {
  const headings = ["head", "position", "symbol", "looks at position", "its symbol", "attention"];
  if (!watch.data) return [headings];
  const { symbols, weights } = watch.data;
  const length = symbols.length;
  const rows = Array.from(weights, (share, at) => {
    const [head, query, key] = [Math.floor(at / length ** 2), Math.floor(at / length) % length, at % length];
    return [head + 1, query + 1, symbolOf(symbols[query]), key + 1, symbolOf(symbols[key]), share];
  });
  return [headings, ...rows];
};
