/** In "Do it by hand", the learner types every number of a new problem, and is told the first wrong one. */

import { Sheet } from "../backprop/sheet.js";
import { boot } from "../core/boot.js";
import { button, h, row } from "../core/dom.js";
import { clamp } from "../core/numbers.js";
import { keptInTab } from "../core/storage.js";
import { addTab } from "../core/tabs.js";
import { viewOnce, Watch } from "../core/watch.js";
import { panel } from "../panels/registry.js";

const MOST_SEEDS = 99_999;
const anySeed = () => 1 + Math.floor(Math.random() * MOST_SEEDS);

/** An unfinished problem is still there after a reload. */
const kept = keptInTab("by hand", { exercise: "backward", seed: anySeed(), texts: /** @type {string[]} */ ([]) });
let { exercise, seed } = kept.get();
/** @type {Sheet | undefined} */
let sheet;

const choices = Object.entries(boot.exercises).map(([value, { title }]) => h("option", { value }, title));
const chooser = h("select", { "aria-label": "Exercise", onchange: () => pose(chooser.value, seed) }, choices);
const number = h("input", {
  type: "number",
  min: 1,
  max: MOST_SEEDS,
  title: "The same number gives everyone the same problem",
  onchange: () => pose(exercise, clamp(Math.round(Number(number.value)), 1, MOST_SEEDS)),
});
const fresh = button("New problem", () => pose(exercise, anySeed()));
const place = h("div");
const toolbar = row(chooser, h("label", {}, "Problem number", number), fresh);
const card = panel("by_hand", "Do it by hand", toolbar, place);
card.element.classList.add("backprop", "by-hand");
card.numbers = () => sheet?.rows() ?? [];
addTab({ name: "by-hand", label: "Exercises", order: 30, under: "backprop" }).append(card.element);

const watch = new Watch(card.element, "by_hand", () => ({ exercise, seed }), show);
[chooser.value, number.value] = [exercise, String(seed)];

/** @param {string} name @param {number} chosenSeed */
function pose(name, chosenSeed) {
  [chooser.value, number.value] = [name, String(chosenSeed)];
  if (name === exercise && chosenSeed === seed) return;
  [exercise, seed, sheet] = [name, chosenSeed, undefined];
  kept.set({ exercise, seed, texts: [] });
  place.inert = true; // the old problem stays until the new one comes, so that the page does not jump
  watch.refresh();
}

/** @param {PosedProblem} posed */
function show(posed) {
  if (sheet) return;
  const which = { exercise, seed };
  sheet = new Sheet(posed, kept.get().texts, (answers) => viewOnce("hand_marks", { ...which, answers }));
  sheet.element.oninput = () => kept.set({ ...which, texts: sheet?.texts ?? [] });
  place.replaceChildren(sheet.element);
  place.inert = false;
}
