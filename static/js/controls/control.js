/** One labelled control. It shows the run's value and sends a new one. An error appears under it. */

import { boot } from "../core/boot.js";
import { complaint } from "../core/connection.js";
import { h, setText } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { can, on, state } from "../core/state.js";
import { change } from "../data/change.js";
import { explanationOf } from "./explanations.js";
import { ArrowGesture } from "./gesture.js";
import { widgetFor } from "./widgets.js";

/**
 * @typedef {object} Spec
 * @property {SettingKey} key
 * @property {string} [label] replaces the setting's own, in a control that shows only part of it
 * @property {(outline: Outline) => unknown} [when] says whether it applies to this run
 * @property {[number, number]} [slider] gives its two ends. It is logarithmic unless it starts at 0 or below
 * @property {Partial<SettingSchema>} [schema] replaces parts of the setting's own
 * @property {{from(value: unknown): unknown, to(shown: unknown, value: unknown): unknown}} [convert] turns the
 *   setting into what is shown, and what is entered into the setting
 * @property {import("./widgets.js").WidgetFactory} [widget]
 * @property {boolean} [wide] puts the widget under the label
 */

/** These values were sent, and the server has not answered yet. @type {Map<string, unknown>} */
const unanswered = new Map();

/** A setting as the user last left it. @param {SettingKey} key */
const latest = (key) => (unanswered.has(key) ? unanswered.get(key) : state.outline.settings[key]);

/** @param {SettingKey} key @param {unknown} value */
async function set(key, value) {
  unanswered.set(key, value);
  try {
    await change({ [key]: value });
  } finally {
    if (unanswered.get(key) === value) unanswered.delete(key);
  }
}

/** @param {Spec} spec */
export function control(spec) {
  const { key, convert } = spec;
  const schema = { ...boot.settings[key], ...spec.schema };
  const id = spec.label ? `${key}-${spec.label.toLowerCase().replaceAll(" ", "-")}` : key;
  const error = h("p", { class: "error", id: `${id}-error`, role: "alert" });
  const explanation = h("p", { class: "note", id: `${id}-about` });

  /** @param {string} message */
  const showError = (message) => {
    // The message starts with the setting's title, which the label beside it already gives.
    const rest = message.startsWith(schema.title) ? message.replace(/^[^:]*: /, "") : message;
    setText(error, rest && sentence(rest));
    widget.input.ariaInvalid = String(Boolean(message));
  };
  const gesture = new ArrowGesture();
  /** @param {() => unknown} read */
  const apply = async (read) => {
    try {
      const sent = set(key, convert ? convert.to(read(), latest(key)) : read());
      if (!widget.input.matches("input")) show(); // a second press builds on the first, whenever the answer comes
      await sent;
      showError("");
      show();
    } catch (problem) {
      showError(complaint(problem));
      // Typed text stays, so that the user can correct it. Any other input goes back to what the run really uses.
      if (!widget.input.matches("[type=text]")) show();
    }
  };
  const show = () => {
    setText(explanation, explanationOf(key, schema, latest(key)));
    if (!gesture.isOn) widget.show(convert ? convert.from(latest(key)) : latest(key));
  };

  const widget = (spec.widget ?? widgetFor(schema))({
    ...spec,
    schema,
    commit: (read) => gesture.whenOver(() => apply(read)),
  });
  const label = h("label", { for: id, id: `${id}-label` }, spec.label ?? schema.title);
  widget.input.id = id;
  widget.input.setAttribute("aria-describedby", `${explanation.id} ${error.id}`);
  if (widget.input.role === "group") widget.input.setAttribute("aria-labelledby", label.id);
  const properties = { class: spec.wide ? "control wide" : "control", "data-key": key };
  const element = h("div", properties, label, widget.element ?? widget.input, error, explanation);

  gesture.listen(element);

  let [shown, run] = ["", 0];
  on("outline", () => {
    if (!can("recipe")) return;
    const { outline } = state;
    element.hidden = spec.when ? !spec.when(outline) : false;
    // Only a new value is written, so that a box which is being typed in is left alone.
    const value = JSON.stringify([
      outline.settings[key],
      spec.widget && outline.layers,
      outline.settings["data.digest"],
    ]);
    const isStale = value !== shown || (outline.active !== run && !element.contains(document.activeElement));
    [shown, run] = [value, outline.active];
    if (!isStale) return;
    showError("");
    show();
  });
  return element;
}
