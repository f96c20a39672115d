/** One labelled control. It shows the run's value, sends a new one, and says beside itself what was wrong. */

import { boot } from "../core/boot.js";
import { Refusal } from "../core/connection.js";
import { h, setText } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { can, on, state } from "../core/state.js";
import { change } from "../data/change.js";
import { ArrowGesture } from "./gesture.js";
import { widgetFor } from "./widgets.js";

/**
 * @typedef {object} Spec
 * @property {SettingKey} key
 * @property {string} [label] replaces the setting's own, in a control that shows only part of it
 * @property {(outline: Outline) => unknown} [when] says whether it applies to this run
 * @property {[number, number]} [slider] its ends; it is logarithmic unless it starts at 0 or below
 * @property {Partial<SettingSchema>} [schema] replaces parts of the setting's own
 * @property {{from(value: unknown): unknown, to(shown: unknown, value: unknown): unknown}} [convert] turns the
 *   setting into what is shown, and what is entered into the setting
 * @property {import("./widgets.js").Maker} [widget]
 * @property {boolean} [wide] puts the widget under the label
 */

/** The values that are sent and not yet answered, by setting. @type {Map<string, unknown>} */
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
  const id = spec.label ? `${key}-${spec.label.toLowerCase()}` : key;
  const error = h("p", { class: "error", id: `${id}-error`, role: "alert" });
  const explanation = h(
    "span",
    { id: `${id}-about`, hidden: true },
    `${schema.description} A change ${schema.effect}.`,
  );

  /** @param {string} problem */
  const complain = (problem) => {
    setText(error, problem && sentence(problem.replace(`${key}: `, "")));
    widget.input.ariaInvalid = String(Boolean(problem));
  };
  const gesture = new ArrowGesture();
  /** @param {() => unknown} read */
  const commit = (read) => gesture.whenOver(() => apply(read));
  /** @param {() => unknown} read */
  const apply = async (read) => {
    try {
      const sent = set(key, convert ? convert.to(read(), latest(key)) : read());
      if (!widget.input.matches("input")) show(); // a second press builds on the first, whenever the answer comes
      await sent;
      complain("");
      show();
    } catch (problem) {
      if (!(problem instanceof Refusal || problem instanceof RangeError)) throw problem;
      complain(problem.message);
      // Typed text stays, to be corrected. Anything else goes back to what the run really uses.
      if (!widget.input.matches("[type=text]")) show();
    }
  };
  const show = () => gesture.isOn || widget.show(convert ? convert.from(latest(key)) : latest(key));

  const widget = (spec.widget ?? widgetFor(schema))({ ...spec, schema, commit });
  const label = h(
    "label",
    { for: id, id: `${id}-label`, "data-effect": schema.effect },
    spec.label ?? schema.title,
  );
  widget.input.id = id;
  widget.input.setAttribute("aria-describedby", `${explanation.id} ${error.id}`);
  if (widget.input.role === "group") widget.input.setAttribute("aria-labelledby", label.id);
  const properties = {
    class: spec.wide ? "control wide" : "control",
    "data-about": explanation.textContent,
    "data-key": key,
  };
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
    complain("");
    show();
  });
  return element;
}
