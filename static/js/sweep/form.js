/** This form asks which settings to sweep, their values, and how many runs each one gets. */

import { button, CROSS, h, iconButton } from "../core/dom.js";
import { readNumber } from "../core/format.js";
import { on, state } from "../core/state.js";
import { keptInTab } from "../core/storage.js";
import { canVary, SWEPT } from "./settings.js";
import { labelsOf, plainValues, written } from "./values.js";

const MOST_SETTINGS = 6;
/** @type {Record<string, string>} */
const USUAL_VALUES = {
  "model.init_gain": "0, 0.01, 0.1, 0.3, 1, 3, 10, 100",
  "train.lr": "1e-5, 1e-4, 0.001, 0.01, 0.1, 1, 10, 100",
  "train.batch_size": "2, 8, 32, 128",
  "train.l2": "0, 1e-4, 0.001, 0.01, 0.1",
  "model.hidden": "[4], [32], [32, 32], [32, 32, 32, 32]",
  "model.dropout": "0, 0.1, 0.3, 0.5",
  "model.depth": "1, 2, 4, 8",
  "model.width": "2, 8, 32, 128",
};

/** @type {{key: HTMLSelectElement, values: HTMLInputElement, element: HTMLElement}[]} */
let axes = [];
export const axisList = h("div", { class: "stack" });
export const addButton = button("Add a setting", () => addAxis().focus(), { class: "quiet" });
const mode = h(
  "select",
  { id: "sweep-mode", onchange: showMode },
  h("option", { value: "grid" }, "Grid"),
  h("option", { value: "random" }, "Random"),
);
const [draws, seeds, steps] = Object.entries({ draws: 30, seeds: 1, steps: 1000 }).map(([name, value]) =>
  h("input", { type: "text", inputMode: "numeric", id: `sweep-${name}`, value }),
);
/** @param {string} label @param {HTMLElement} input */
const field = (label, input) => h("div", {}, h("label", { for: input.id, class: "note" }, label), input);
const drawsField = field("Draws", draws);
export const hint = h("p", { class: "note" }, "A span such as 0.001..1 is drawn from, too.");

const countFields = [field("Search", mode), drawsField, field("Seeds", seeds), field("Steps", steps)];
export const countsRow = h("div", { class: "sweep-counts" }, countFields);

function showMode() {
  drawsField.hidden = hint.hidden = mode.value === "grid";
}

/** List the settings that have a control now. The chosen one is always listed, so that its row can keep it.
 * @param {HTMLSelectElement} select @param {string} chosen */
function offerSettings(select, chosen) {
  const keys = Object.keys(SWEPT).filter((key) => key === chosen || canVary(key));
  if (String(keys) === String([...select.options].map(({ value }) => value))) return;
  select.replaceChildren(...keys.map((value) => h("option", { value }, SWEPT[value].title)));
  select.value = chosen;
}

/** A row whose setting does not apply is hidden and left out, until it applies again. */
function showWhatApplies() {
  for (const { key, element } of axes) {
    offerSettings(key, key.value);
    element.hidden = !canVary(key.value);
  }
  addButton.disabled = axes.filter(({ element }) => !element.hidden).length >= MOST_SETTINGS;
}
on("outline", showWhatApplies);

/** @param {string[]} typed a setting's key, and its values */
function addAxis(...typed) {
  const key = h("select", {
    "aria-label": "Setting to vary",
    onchange: () => (values.value = valuesFor(key.value)),
  });
  offerSettings(
    key,
    typed[0] ??
      Object.keys(USUAL_VALUES).find((name) => axes.every((axis) => axis.key.value !== name)) ??
      "train.lr",
  );
  const values = h("input", {
    type: "text",
    "aria-label": "Values to try",
    value: typed[1] ?? valuesFor(key.value),
  });
  const remove = iconButton("Stop varying this", CROSS, () => {
    element.remove();
    axes = axes.filter((axis) => axis.element !== element);
    showWhatApplies();
    addButton.focus();
    store();
  });
  const element = axisList.appendChild(h("div", { class: "sweep-axis" }, key, values, remove));
  axes.push({ key, values, element });
  showWhatApplies();
  store();
  return key;
}

/** @param {string} key */
function valuesFor(key) {
  if (key in USUAL_VALUES) return USUAL_VALUES[key];
  const now = state.outline.settings[/** @type {SettingKey} */ (key)];
  const labels = Object.values(labelsOf(key));
  return labels.length && !Array.isArray(now) ? labels.join(", ") : written(key, now);
}

/** Return the fields of a sweep job. @returns {Jobs["sweep"]["fields"]} @throws {RangeError} */
export function request() {
  /** @param {HTMLInputElement} input */
  const count = (input) => {
    try {
      return readNumber(input.value, true);
    } catch (error) {
      throw new RangeError(`${input.labels?.[0].textContent} ${/** @type {Error} */ (error).message}`);
    }
  };
  return {
    vary: axes
      .filter(({ element }) => !element.hidden)
      .map(({ key, values }) => [key.value, plainValues(key.value, values.value)]),
    seeds: count(seeds),
    steps: count(steps),
    draws: mode.value === "random" ? count(draws) : null,
  };
}

/** @type {(() => unknown)[]} */
const listeners = [];
/** @param {() => unknown} listener */
export const onChange = (listener) => listeners.push(listener);

function store() {
  for (const listener of listeners) listener();
  const vary = axes.map(({ key, values }) => [key.value, values.value]);
  stored.set({ vary, counts: counts.map((input) => input.value) });
}

const counts = [mode, draws, seeds, steps];
const stored = keptInTab("sweep form", {
  vary: /** @type {string[][]} */ ([[], []]),
  counts: /** @type {string[]} */ ([]),
});
const left = stored.get();
for (const [at, value] of left.counts.entries()) counts[at].value = value;
for (const axis of left.vary) addAxis(...axis);
for (const part of [axisList, countsRow])
  for (const event of ["input", "change"]) part.addEventListener(event, store);
showMode();
