/** The input elements. A setting's JSON Schema decides which one it gets. */

import { choiceLabel } from "../core/boot.js";
import { button, h } from "../core/dom.js";
import { exact, readNumber, readNumbers } from "../core/format.js";

/** @typedef {{key: string, schema: Schema, slider?: [number, number], commit: (read: () => unknown) => void}} WidgetOptions */
/** @template [Value=unknown]
 * @typedef {(options: WidgetOptions) => {input: HTMLElement, element?: HTMLElement, show(value: Value): void}} WidgetFactory */

const NOTCHES = 200;

/** @param {Schema} schema @returns {WidgetFactory} */
export function widgetFor(schema) {
  const { type, items, prefixItems, enum: names } = schema.anyOf?.[0] ?? schema;
  if (names) return choice;
  if (type === "boolean") return checkbox;
  if (type !== "array") return number;
  return items?.enum ? toggles : prefixItems?.[0].type === "array" ? grid : list;
}

/** @param {string} key @param {string[]} [names] */
export const options = (key, names = []) => names.map((value) => h("option", { value }, choiceLabel(key, value)));

/** @param {Record<string, unknown>} [properties] */
export const textBox = (properties) =>
  h("input", { type: "text", autocomplete: "off", spellcheck: false, ...properties });

/** @type {WidgetFactory} */
function choice({ key, schema, commit }) {
  const input = h("select", { onchange: () => commit(() => input.value) }, options(key, schema.enum));
  return { input, show: (value) => Object.assign(input, { value }) };
}

/** @type {WidgetFactory} */
function checkbox({ commit }) {
  const input = h("input", { type: "checkbox", onchange: () => commit(() => input.checked) });
  return { input, show: (checked) => Object.assign(input, { checked }) };
}

/** @type {WidgetFactory<number[] | null>} */
function list({ schema, commit }) {
  const read = () => (input.value.trim() || !schema.anyOf ? readNumbers(input.value) : null);
  const input = textBox({ placeholder: "none", onchange: () => commit(read) });
  return { input, show: (values) => Object.assign(input, { value: values?.map(exact).join(", ") ?? "" }) };
}

/** @type {WidgetFactory<number[][]>} */
function grid({ schema, commit }) {
  const places = [...(schema.prefixItems ?? []).keys()];
  const read = () => cells.map((row) => row.map((cell) => readNumber(cell.value)));
  /** @type {HTMLInputElement[][]} */
  const cells = places.map((row) =>
    places.map((column) => textBox({ "aria-label": `Row ${row + 1}, column ${column + 1}` })),
  );
  return {
    input: h("div", { class: "kernel", role: "group", onchange: () => commit(read) }, cells.flat()),
    show: (rows) => cells.flat().map((cell, index) => Object.assign(cell, { value: exact(rows.flat()[index]) })),
  };
}

/** @type {WidgetFactory<string[]>} */
function toggles({ key, schema, commit }) {
  const names = schema.items?.enum ?? [];
  /** @param {string} flipped */
  const read = (flipped) => names.filter((name, at) => (buttons[at].ariaPressed === "true") !== (name === flipped));
  /** @type {HTMLButtonElement[]} */
  const buttons = names.map((name) => button(choiceLabel(key, name), () => commit(() => read(name))));
  return {
    input: h("div", { class: "toggles", role: "group" }, buttons),
    show: (chosen) =>
      buttons.map((each, at) => each.setAttribute("aria-pressed", String(chosen.includes(names[at])))),
  };
}

/** A setting that does not apply to the run may be null. @param {number | null} value */
const written = (value) => (value === null ? "" : exact(value));

/** A text box, with a slider if the setting has ends for one. ↑ and ↓ in the box move the slider. @type {WidgetFactory<number | null>} */
function number({ schema, slider, commit }) {
  const whole = schema.type === "integer";
  const send = () => commit(() => readNumber(input.value, whole));
  const input = textBox({ onchange: send });
  if (!slider) return { input, show: (value) => Object.assign(input, { value: written(value) }) };

  const [warp, unwarp] = slider[0] > 0 ? [Math.log, Math.exp] : [Number, Number];
  const [low, high] = slider.map((end) => warp(end));
  const follow = () => {
    const value = Number(unwarp(low + ((high - low) * range.valueAsNumber) / NOTCHES).toPrecision(2));
    input.value = exact(whole ? Math.round(value) : value);
  };
  // The text box is the control that keyboards and screen readers use.
  const range = h("input", {
    type: "range",
    max: NOTCHES,
    tabIndex: -1,
    "aria-hidden": true,
    oninput: follow,
    onchange: send,
  });
  input.addEventListener("keydown", (event) => {
    const [move, before] = [{ ArrowUp: 1, ArrowDown: -1 }[event.key], input.value];
    if (!move) return;
    event.preventDefault();
    for (let tries = 0; tries < 10 && input.value === before; tries++) {
      range.valueAsNumber += 5 * move;
      follow();
    }
    send();
  });
  return {
    input,
    element: h("div", { class: "slider" }, range, input),
    show(value) {
      input.value = written(value);
      range.valueAsNumber = Math.max((NOTCHES * (warp(value ?? 0) - low)) / (high - low), 0);
    },
  };
}
