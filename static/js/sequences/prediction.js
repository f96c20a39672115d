/** The network's answer at each position of an example, and the probabilities behind one of them. */

import { h, setText } from "../core/dom.js";
import { percent } from "../core/format.js";
import { Watch } from "../core/watch.js";
import { childrenOf } from "../images/tiles.js";
import { panel } from "../panels/registry.js";
import { ExampleBox, example, symbolOf, targetKind } from "./example.js";

const MOST_BARS = 28;
const LABELLED_BARS = 3;

const box = new ExampleBox();
const strip = h("div", { class: "strip", role: "radiogroup", "aria-label": "Position", "data-testid": "strip" });
const bars = h("div", { class: "chances", role: "img", "aria-label": "The probability of each symbol" });
const caption = h("p", { class: "note caption-line", "data-testid": "prediction" });
export const prediction = panel("prediction", "Prediction", box.element, strip, bars, caption);

const fields = () => (targetKind() ? example() : null);
const watch = new Watch(prediction.element, "sequence_prediction", fields, draw, box.refuse);

/** The position that the user chose, and the example in which they chose it. Any other example shows its last. */
let picked = { position: 0, text: /** @type {string | null} */ (null) };

strip.onchange = () => {
  const position = [...strip.querySelectorAll("input")].findIndex((radio) => radio.checked);
  picked = { position, text: watch.data?.text ?? null };
  watch.redraw();
};

const cell = () =>
  h("label", {}, h("input", { type: "radio", name: "position", class: "unseen" }), h("b"), h("span"));
const bar = () => h("div", {}, h("small"), h("i"), h("b"));

/** Return a row of chances for each prediction. @param {ExamplePrediction} shown */
function rowsOf({ chances }) {
  const [count, classes] = chances.shape;
  return Array.from({ length: count }, (_, at) => [...chances.subarray(at * classes, (at + 1) * classes)]);
}

/** An overflow gives −1. @param {number[]} chances */
const likeliest = (chances) => chances.indexOf(Math.max(...chances));

/** @param {ExamplePrediction} shown */
function draw(shown) {
  const [{ symbols, targets }, rows] = [shown, rowsOf(shown)];
  const silent = symbols.length - rows.length; // with one label, only the last position predicts
  const position = picked.text === shown.text && picked.position >= silent ? picked.position : symbols.length - 1;
  box.accept();
  setText(prediction.heading, targetKind() === "next" ? "Next symbol" : "Prediction");
  setText(prediction.note, "input above, answers below");
  childrenOf(strip, symbols.length, cell).forEach((label, at) => {
    const [radio, read, said] = label.children;
    const [answer, target] = [at < silent ? -1 : likeliest(rows[at - silent]), targets[at - silent] ?? -1];
    Object.assign(radio, { checked: at === position, disabled: at < silent });
    setText(read, symbolOf(symbols[at]));
    setText(said, symbolOf(answer));
    // Many symbols could fairly come next in a text, so a miss there is not marked as a mistake.
    const miss = targetKind() === "next" ? "" : "wrong";
    label.dataset.answer = target < 0 || answer < 0 ? "" : answer === target ? "right" : miss;
  });
  drawBars(rows[position - silent], targets[position - silent]);
  setText(caption, inWords(rows[position - silent], targets[position - silent], position));
}

/** The symbols keep their order, so that only the heights move. @param {number[]} chances @param {number} target */
function drawBars(chances, target) {
  const ranked = [...chances.keys()].sort((a, b) => chances[b] - chances[a]);
  const shown = [...new Set([target, ...ranked])].filter((id) => id >= 0).slice(0, MOST_BARS);
  shown.sort((a, b) => a - b);
  const isCrowded = shown.length > 8;
  const labelled = isCrowded ? ranked.slice(0, LABELLED_BARS) : ranked;
  childrenOf(bars, shown.length, bar).forEach((column, at) => {
    const [[number, , symbol], id] = [column.children, shown[at]];
    const chance = chances[id] || 0;
    column.style.setProperty("--chance", chance.toFixed(3));
    column.classList.toggle("target", id === target);
    setText(number, labelled.includes(id) && chance >= (isCrowded ? 0.05 : 0.005) ? percent(chance) : "");
    setText(symbol, symbolOf(id));
  });
}

/** @param {number[]} chances @param {number} target @param {number} position */
function inWords(chances, target, position) {
  const answer = likeliest(chances);
  if (answer < 0) return "The outputs overflow.";
  const isNext = targetKind() === "next";
  const where = targetKind() === "one" ? "At the end" : `${isNext ? "After" : "At"} position ${position + 1}`;
  const said = `${where}, its first choice is “${symbolOf(answer)}”, at ${percent(chances[answer])}.`;
  if (target < 0) return said;
  if (target === answer) return `${said} ${isNext ? "The example has that too" : "That is right"}.`;
  return `${said} ${isNext ? "The example has" : "The right answer is"} “${symbolOf(target)}”, at ${percent(chances[target])}.`;
}

prediction.numbers = () => {
  if (!watch.data) return [];
  const [{ symbols }, rows] = [watch.data, rowsOf(watch.data)];
  const first = symbols.length - rows.length;
  const headings = ["position", "symbol", ...rows[0].map((_, id) => `probability of ${symbolOf(id)}`)];
  return [headings, ...rows.map((chances, at) => [first + at + 1, symbolOf(symbols[first + at]), ...chances])];
};
