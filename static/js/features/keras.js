/** This panel shows the Keras code for the present settings, and marks the lines that the last change touched. */

import { button, copyText, h, setText } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { addTab } from "../core/tabs.js";
import { Watch } from "../core/watch.js";
import { panel } from "../panels/registry.js";

const listings = [h("pre", { class: "code" }), h("pre", { class: "code" })];
const both = h("div", { class: "listings" }, listings);
const { element, note } = panel("keras", "The same network in Keras", both);
const copy = button("Copy the code", copyCode);
note.append(h("span", { class: "row" }, "It follows the controls. Export adds the trained weights.", copy));
addTab({ name: "keras", label: "Keras", order: 90 }).append(element);

let shown = "";
new Watch(element, "keras_code", () => ({}), show, refused);

/** @param {string} code */
function show(code) {
  if (code === shown) return;
  const old = new Set((shown || code).split("\n"));
  const split = code.search(/^(class|def train)/m);
  [code.slice(0, split), code.slice(split)].forEach((part, index) => {
    const lines = part.trimEnd().split("\n");
    listings[index].replaceChildren(...lines.map((line) => h(old.has(line) ? "span" : "mark", {}, `${line}\n`)));
  });
  shown = code;
  setText(copy, "Copy the code");
}

/** @param {string} message */
function refused(message) {
  shown = "";
  setText(listings[0], sentence(message));
  setText(listings[1], "");
}

async function copyCode() {
  await copyText(both, shown);
  setText(copy, "Copied");
}
