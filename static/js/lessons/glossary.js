/** The glossary, with a way from each term to where it can be seen. */

import { boot, choiceLabel } from "../core/boot.js";
import { button, dialog, h, slot } from "../core/dom.js";
import { showTab } from "../core/tabs.js";
import { revealControl } from "../features/controls.js";
import { course, fetchedOnce } from "./course.js";
import { startLesson } from "./player.js";

/** @typedef {{means: string, lesson: string | null, control: string | null, tab: string | null}} Term */

/** @type {() => Promise<Record<string, Term>>} */
const terms = fetchedOnce("glossary");

const search = h("input", {
  type: "search",
  "aria-label": "Find a term",
  placeholder: "Find a term",
  oninput: filter,
});
const list = h("dl", { class: "glossary" });
const none = h("p", { class: "note", hidden: true }, "No term matches.");
const glossary = dialog("Glossary", search, list, none);

export async function showGlossary() {
  const [all, lessons] = await Promise.all([terms(), course()]);
  list.replaceChildren(...Object.entries(all).map(([name, term]) => entry(name, term, lessons)));
  filter();
  glossary.showModal();
  search.select();
}

/** @param {string} name @param {Term} term @param {Record<string, Lesson>} lessons */
function entry(name, { means, lesson, control, tab }, lessons) {
  const links = [
    lesson && link(`Lesson: ${lessons[lesson].title}`, () => startLesson(lesson)),
    control && link(`Control: ${boot.settings[control].title}`, () => revealControl(control)),
    tab && link(`Tab: ${choiceLabel("", tab)}`, () => openTab(tab)),
  ];
  const words = `${name} ${means}`.toLowerCase();
  return h(
    "div",
    { "data-words": words },
    h("dt", {}, name),
    h("dd", {}, means, h("div", { class: "row" }, links)),
  );
}

/** @param {string} name */
function openTab(name) {
  showTab(name);
  slot(`${name}-tab`).focus();
}

/** @param {string} label @param {() => unknown} go */
function link(label, go) {
  return button(label, () => {
    glossary.close();
    return go();
  });
}

function filter() {
  const wanted = search.value.trim().toLowerCase().replaceAll("iz", "is");
  const entries = [...list.querySelectorAll("[data-words]")];
  const found = entries.filter((entry) =>
    entry.getAttribute("data-words")?.replaceAll("iz", "is").includes(wanted),
  );
  for (const entry of entries) entry.toggleAttribute("hidden", !found.includes(entry));
  none.hidden = found.length > 0;
}
