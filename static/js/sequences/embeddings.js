/** Each symbol stands at its embedding, projected onto the plane in which the embeddings vary most. */

import { h, setText, sharpContext } from "../core/dom.js";
import { percent, sentence, whole } from "../core/format.js";
import { classColour, colour, css, rgb } from "../core/palette.js";
import { state } from "../core/state.js";
import { Watch } from "../core/watch.js";
import { panel } from "../panels/registry.js";
import { symbolOf, targetKind } from "./example.js";

const RADIUS = 10;
const VOWELS = /^[aeiou]$/i;

const canvas = h("canvas", { class: "drawing", role: "img", "aria-label": "A map of the symbols' embeddings" });
const caption = h("p", { class: "note caption-line" });
export const embeddings = panel("embeddings", "Embeddings", canvas, caption);

const watch = new Watch(embeddings.element, "embeddings", () => (targetKind() ? {} : null), draw, refuse);
new ResizeObserver(watch.redraw).observe(canvas);

/** @param {string} message */
function refuse(message) {
  sharpContext(canvas);
  setText(caption, sentence(message));
}

/** @param {EmbeddingMap} shown */
function draw({ points, explained, width: dimensions }) {
  const [context, { clientWidth: width, clientHeight: height }] = [sharpContext(canvas), canvas];
  const axes = [0, 1].map((axis) => points.filter((_, at) => at % 2 === axis));
  const [[left, right], [bottom, top]] = axes.map((values) => [Math.min(...values), Math.max(...values)]);
  // Both axes share one scale, so that distances are true.
  const scale = Math.min((width - 3 * RADIUS) / (right - left || 1), (height - 3 * RADIUS) / (top - bottom || 1));
  const symbols = Array.from(axes[0], (_, id) => symbolOf(id));
  // A generated task's letters are only names, so their being vowels would mean nothing.
  const marksVowels = !state.outline.data.is_generated && symbols.some((symbol) => VOWELS.test(symbol));
  Object.assign(context, { font: "13px ui-monospace, Menlo, Consolas, monospace", textAlign: "center" });
  context.textBaseline = "middle";
  symbols.forEach((symbol, id) => {
    const x = width / 2 + (axes[0][id] - (left + right) / 2) * scale;
    const y = height / 2 - (axes[1][id] - (bottom + top) / 2) * scale;
    context.fillStyle = css(rgb(classColour(marksVowels && VOWELS.test(symbol) ? 0 : 1)), 0.22);
    context.beginPath();
    context.arc(x, y, RADIUS, 0, 2 * Math.PI);
    context.fill();
    context.fillStyle = colour("ink");
    context.fillText(symbol, x, y);
  });
  setText(embeddings.note, `2 of ${whole(dimensions)} directions: ${percent(explained)} of the variance`);
  const vowels = marksVowels ? " Vowels are orange." : "";
  setText(
    caption,
    `Each symbol starts as a random vector. Training can pull those that act alike together.${vowels}`,
  );
}

embeddings.numbers = () => {
  const points = watch.data?.points ?? [];
  const rows = Array.from({ length: points.length / 2 }, (_, id) => [
    symbolOf(id),
    points[2 * id],
    points[2 * id + 1],
  ]);
  return [["symbol", "across", "up"], ...rows];
};
