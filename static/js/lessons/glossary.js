/** The glossary, with a way from each term to where it can be seen. */

import { hasExercises, openExercise } from "../backprop/exercises.js";
import { boot, choiceLabel } from "../core/boot.js";
import { button, dialog, h, slot } from "../core/dom.js";
import { showTab } from "../core/tabs.js";
import { revealControl } from "../features/controls.js";
import { matching } from "../search/matching.js";
import { course, fetchedOnce } from "./course.js";
import { startLesson } from "./player.js";

/** @type {() => Promise<Record<string, Term>>} */
export const terms = fetchedOnce("glossary");

const search = h("input", {
  type: "search",
  "aria-label": "Find a term",
  placeholder: "Find a term",
  oninput: filter,
});
const list = h("dl", { class: "glossary" });
const none = h("p", { class: "note", hidden: true }, "No term matches.");
const glossary = dialog("Glossary", search, list, none);
/** @type {{element: HTMLElement, name: string, also: string[], about: string}[]} */
let entries = [];

export async function showGlossary(typed = search.value) {
  const [all, lessons] = await Promise.all([terms(), course()]);
  entries = Object.entries(all).map(([name, term]) => ({
    element: entry(name, term, lessons),
    name,
    also: term.also,
    about: term.means,
  }));
  search.value = typed;
  filter();
  glossary.showModal();
  search.select();
}

/** @param {string} name @param {Term} term @param {Record<string, Lesson>} lessons */
function entry(name, { means, lesson, exercise, control, tab }, lessons) {
  const links = [
    lesson && link(`Lesson: ${lessons[lesson].title}`, () => startLesson(lesson)),
    exercise && hasExercises() && link(`By hand: ${boot.exercises[exercise].title}`, () => openExercise(exercise)),
    control && link(`Control: ${boot.settings[control].title}`, () => revealControl(control)),
    tab && link(`Tab: ${choiceLabel("", tab)}`, () => openTab(tab)),
  ];
  return h("div", {}, h("dt", {}, name), h("dd", {}, means, h("div", { class: "row" }, links)));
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
  const found = matching(entries, search.value);
  list.replaceChildren(...found.map(({ element }) => element));
  none.hidden = found.length > 0;
}
