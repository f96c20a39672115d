/** The prediction, the attention maps and the gates all follow one example, which the user can type. */

import { button, errorLine, h, setText } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { emit, state } from "../core/state.js";
import { Measured } from "../results/measured.js";

/** While no text is typed, the example is the validation row with this number.
 * @type {Measured<{text: string, number: number}>} */
const chosen = new Measured(() => ({ symbols: state.outline.data?.classes }), "sequence example");

/** The fields that name the example in a view. */
export const example = () => chosen.value ?? { text: "", number: 1 };

/** What kind of targets the run on screen has, or null if its data are not sequences. */
export const targetKind = () => state.outline?.data?.sequences ?? null;

/** @param {number} id */
export const symbolOf = (id) => state.outline.data.classes[id] ?? "";

/** @param {Partial<ReturnType<typeof example>>} changes */
function choose(changes) {
  chosen.record({ ...example(), ...changes });
  emit("picked");
}

/** Make a text box for symbols.
 * @param {string} label @param {string} placeholder @param {(text: string) => void} typed */
export function symbolBox(label, placeholder, typed) {
  const plain = { autocomplete: "off", autocapitalize: "none", spellcheck: false };
  const box = h("input", { type: "text", "aria-label": label, placeholder, maxLength: 1000, ...plain });
  box.oninput = () => typed(box.value);
  return box;
}

/** Each panel has a box of its own, so that it also works when it is shown alone. */
export class ExampleBox {
  #box = symbolBox("Example", "Type an example…", (text) => choose({ text }));
  #problem = errorLine();
  #another = button("Another", () => choose({ text: "", number: example().number + 1 }), {
    title: "Show the next validation example",
  });
  row = h("div", { class: "row" }, this.#box, this.#another);
  element = h("div", { class: "example" }, this.row, this.#problem);

  accept = () => this.#say("");

  /** The style sheet hides the rest of the panel, which belongs to an earlier example. @param {string} message */
  refuse = (message) => this.#say(sentence(message));

  /** @param {string} problem */
  #say(problem) {
    if (this.#box.value !== example().text) this.#box.value = example().text;
    this.#box.ariaInvalid = String(Boolean(problem));
    setText(this.#problem, problem);
  }
}
