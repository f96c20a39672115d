/** These panels show validation images with the network's answers, the worst first. */

import { h, setText } from "../core/dom.js";
import { amount, percent, whole } from "../core/format.js";
import { state } from "../core/state.js";
import { Watch } from "../core/watch.js";
import { withNote } from "../files/csv.js";
import { panel } from "../panels/registry.js";
import { childrenOf, paintTile } from "./tiles.js";

// The order changes at every step, and nobody can read or press a picture that will not stay still.
const HOLD_MS = 600;
// The longer the class names, the wider the cards, and the fewer of them fit in the first panel.
const NARROW = { name: "narrow", letters: 6, first: 12 };
const MEDIUM = { name: "medium", letters: 11, first: 9 };
const WIDE = { name: "wide", first: 4 };

/**
 * @param {string} title
 * @param {boolean} isFirst whether it shows the worst few, or the rest
 * @param {(position: number) => void} choose
 */
export function mistakesPanel(title, isFirst, choose) {
  const grid = h("div", { class: "mistakes" });
  const own = panel(isFirst ? "mistakes" : "more_mistakes", title, grid);
  const { element, note } = own;
  let heldUntil = 0;
  let timer = 0;

  function card() {
    const file = h("span", { class: "file" }, h("bdi", { dir: "ltr" }));
    const caption = h("span", { class: "caption" }, h("span"), h("span"), file);
    const element = h("button", { type: "button", class: "quiet" }, h("canvas"), caption);
    element.onclick = () => choose(Number(element.value));
    return element;
  }

  /** @param {Verdicts} shown */
  function show(shown) {
    const wait = heldUntil - performance.now();
    clearTimeout(timer);
    if (wait > 0) {
      timer = setTimeout(watch.redraw, wait);
      return;
    }
    heldUntil = performance.now() + HOLD_MS;
    const longest = Math.max(...state.outline.data.classes.map((name) => name.length));
    const form = [NARROW, MEDIUM].find(({ letters }) => longest <= letters) ?? WIDE;
    const [from, to] = isFirst ? [0, form.first] : [form.first, Infinity];
    grid.dataset.cards = form.name;
    const cards = childrenOf(grid, shown.positions.slice(from, to).length, card);
    for (const [place, each] of cards.entries()) showCard(each, shown, from + place);
    setText(note, summary(shown));
  }

  const watch = new Watch(element, "predictions", () => (state.outline.data.kind === "images" ? {} : null), show);
  own.numbers = () => (watch.data ? verdictRows(watch.data) : []);
  return element;
}

/** @param {Verdicts} shown */
function verdictRows(shown) {
  const name = (/** @type {number} */ value) => state.outline.data.classes[value] ?? value;
  const rows = Array.from(shown.positions, (position, at) => {
    return [position + 1, shown.files?.[at], name(shown.true[at]), name(shown.predicted[at]), shown.chance?.[at]];
  });
  const headings = ["validation image", "file", "true", "predicted", "chance of the prediction"];
  return withNote([headings, ...rows], `the worst ${rows.length} of ${shown.judged} images that were scored`);
}

/** @param {HTMLButtonElement} card @param {Verdicts} shown @param {number} index */
function showCard(card, shown, index) {
  const [canvas, caption] = card.children;
  const [said, truth, file] = caption.children;
  const path = shown.files?.[index];
  const [predicted, actual, chance] = [shown.predicted[index], shown.true[index], shown.chance?.[index]];
  const { classes } = state.outline.data;
  const [answer, right] = [predicted, actual].map((value) => classes[value] ?? amount(value));
  const verdict = chance === undefined ? "" : predicted === actual ? "right" : "wrong";
  paintTile(/** @type {HTMLCanvasElement} */ (canvas), shown.pictures, index);
  setText(said, Number.isNaN(chance) ? "overflow" : `said ${answer}`);
  setText(truth, `is ${right}`);
  setText(file.children[0], path?.split("/").at(-1) ?? "");
  card.value = String(shown.positions[index]);
  card.dataset.verdict = verdict;
  card.title = `${path ?? `Image ${shown.positions[index] + 1}`} is ${right}. The network said ${answer}`;
  card.title += chance ? `, with a chance of ${percent(chance)}.` : ".";
}

/** @param {Verdicts} shown */
function summary({ chance, wrong, judged }) {
  const among = `${whole(judged)} ${judged < state.outline.data.rows.validation ? "sampled from" : "in"} validation`;
  return chance ? `${whole(wrong)} wrong of ${among}` : `of ${among}`;
}
