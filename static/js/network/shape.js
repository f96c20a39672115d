/** Buttons that add and remove layers and units. */

import { boot } from "../core/boot.js";
import { send } from "../core/connection.js";
import { button, h } from "../core/dom.js";
import { counted } from "../core/format.js";
import { state } from "../core/state.js";
import { keepingChoice } from "./selection.js";

/** @typedef {"model.conv" | "model.hidden"} SizesKey */

const NEW_LAYER = 4;

/** Find the setting that holds a hidden layer's size, and the index in it. @param {number} layer counted from 1
 * @returns {{key: SizesKey, index: number, noun: string}} */
function entryOf(layer) {
  const blocks = state.outline.settings["model.conv"].length;
  return layer <= blocks
    ? { key: "model.conv", index: layer - 1, noun: "filter" }
    : { key: "model.hidden", index: layer - 1 - blocks, noun: "unit" };
}

/** @param {number} layer */
export function unitStepper(layer, brief = false) {
  const { key, index, noun } = entryOf(layer);
  /** @param {number[]} sizes @param {number} by */
  const resized = (sizes, by) => sizes.with(index, sizes[index] + by);
  const [count, most] = [state.outline.settings[key][index], boot.settings[key].items?.maximum ?? 0];
  const names = [`Remove a ${noun} from layer ${layer}`, `Add a ${noun} to layer ${layer}`];
  return stepper(key, brief ? String(count) : counted(count, noun), names, [count > 1, count < most], resized);
}

export function layerStepper() {
  const key = "model.hidden";
  /** @param {number[]} sizes @param {number} by */
  const resized = (sizes, by) => (by < 0 ? sizes.slice(0, -1) : [...sizes, sizes.at(-1) ?? NEW_LAYER]);
  const count = state.outline.settings[key].length;
  const possible = [count > 0, count < (boot.settings[key].maxItems ?? 0)];
  const noun = state.outline.settings["model.conv"].length ? "dense layer" : "hidden layer";
  return stepper(key, counted(count, noun), ["Remove the last layer", "Add a layer"], possible, resized);
}

/** Quick clicks wait for each other, so that each one counts. */
let last = /** @type {Promise<unknown>} */ (Promise.resolve());

/**
 * @param {SizesKey} key @param {string} text @param {string[]} names @param {boolean[]} possible
 * @param {(sizes: number[], by: number) => number[]} resized
 */
function stepper(key, text, names, possible, resized) {
  const [fewer, more] = [-1, 1].map((by, at) => {
    const resize = () =>
      keepingChoice(() => send("set", { values: { [key]: resized(state.outline.settings[key], by) } }));
    const click = () => {
      last = last.then(resize, resize);
    };
    const properties = { "aria-label": names[at], title: `${names[at]}. It starts a new run.` };
    return button(by < 0 ? "−" : "+", click, { ...properties, disabled: !possible[at] });
  });
  return h("span", { class: "stepper" }, fewer, h("span", {}, text), more);
}

/** Replace an element's children, and keep the focus on the button of the same name.
 * @param {HTMLElement} parent @param {(Node | string)[]} children */
export function refill(parent, ...children) {
  const name = parent.contains(document.activeElement) && document.activeElement?.ariaLabel;
  parent.replaceChildren(...children);
  [...parent.querySelectorAll("button")].find((each) => each.ariaLabel === name)?.focus();
}
