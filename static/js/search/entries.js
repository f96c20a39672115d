/** Everything that the search box can find: settings, buttons, views, lessons and terms. */

import { askForName } from "../assignments/start.js";
import { exerciseEntries } from "../backprop/exercises.js";
import { applies, GROUPS } from "../controls/groups.js";
import { boot, choiceLabel } from "../core/boot.js";
import { reveal } from "../core/menu.js";
import { isConcealed } from "../core/state.js";
import { goToControl, revealControl, UNUSED } from "../features/controls.js";
import { assignments, course } from "../lessons/course.js";
import { showGlossary, terms } from "../lessons/glossary.js";
import { startLesson } from "../lessons/player.js";
import { allPanels, revealPanel } from "../panels/registry.js";
import { openReport } from "../report/form.js";

/** `also` holds its other names, and `about` is shown under its name.
 * @typedef {{kind: string, name: string, also: string[], about: string, go: () => unknown}} Entry */

/** @returns {Promise<Entry[]>} */
export async function allEntries() {
  const [lessons, tasks, glossary] = await Promise.all([course(), assignments(), terms()]);
  // During a drill, which settings and views apply would give the fault away.
  const onPage = isConcealed()
    ? []
    : [
        ...settings(Object.entries(glossary)),
        ...views(),
        ...folds(),
        ...buttons(),
        ...tools(),
        ...exerciseEntries(),
      ];
  return [
    ...onPage,
    ...Object.entries(lessons).map(([name, { title, topic, about }]) => {
      return { kind: "Lesson", name: title, also: [about, topic], about, go: () => startLesson(name) };
    }),
    ...Object.values(tasks).map((task) => {
      const { title: name, about } = task;
      return { kind: "Assignment", name, also: ["assignment", "homework"], about, go: () => askForName(task) };
    }),
    ...Object.entries(glossary).map(([name, { also, means }]) => {
      return { kind: "Term", name, also, about: means, go: () => showGlossary(name) };
    }),
  ];
}

/** A setting is also found by its choices, its key, and the terms that lead to it.
 * @param {[string, Term][]} glossary @returns {Entry[]} */
function settings(glossary) {
  const specs = GROUPS.flatMap(({ controls }) => controls);
  const entries = specs.map((spec) => {
    const { key } = spec;
    const { title, description, enum: choices = [] } = { ...boot.settings[key], ...spec.schema };
    const leads = glossary.flatMap(([name, { control, also }]) => (control === key ? [name, ...also] : []));
    // With the last word of its key, a choice is also found as "batch norm" or "he init".
    const labels = choices.map((choice) => choiceLabel(key, choice));
    const phrases = labels.map((label) => `${label} ${key.split(".").at(-1)}`);
    const also = spec.label ? [] : [key, ...labels, ...phrases, ...leads];
    const name = spec.label ?? title;
    const about = applies(key) ? description : UNUSED;
    return { kind: "Setting", name, also, about, go: () => revealControl(key, name) };
  });
  return entries.toSorted((one, other) => Number(one.about === UNUSED) - Number(other.about === UNUSED));
}

/** @returns {Entry[]} */
function views() {
  const tabs = usable("[role=tab]").map((tab) => {
    const go = () => {
      tab.click();
      tab.focus();
      reveal(tab);
    };
    return {
      kind: "Tab",
      name: tab.textContent ?? "",
      also: [],
      about: tab.closest(".sections") ? whereIs(tab) : "",
      go,
    };
  });
  const panels = allPanels().filter((panel) => panel.applies);
  return [
    ...tabs,
    ...panels.map(({ name, title, home, menu }) => {
      const tab = labelOf(home.closest("[role=tabpanel]"));
      const go = () => revealPanel(name) && menu.querySelector("button")?.focus({ preventScroll: true });
      return { kind: "View", name: title ?? "", also: [name], about: tab ? whereIs(tab) : "", go };
    }),
  ];
}

/** @param {Element | null} element */
const labelOf = (element) => document.getElementById(element?.getAttribute("aria-labelledby") ?? "");

/** Name the tab in the top row that leads to a tab or a section. @param {Element} tab */
const whereIs = (tab) => `In the ${(labelOf(tab.closest(".sections")) ?? tab).textContent} tab`;

/** The Health tab's folds are named by their buttons. @returns {Entry[]} */
function folds() {
  return usable("#deeper > .row > button").flatMap((opener) => {
    const fold = document.getElementById(opener.getAttribute("aria-controls") ?? "");
    if (!fold) return [];
    const go = () => {
      reveal(fold);
      opener.focus();
    };
    return { kind: "View", name: opener.textContent ?? "", also: [], about: "In the Health tab", go };
  });
}

/** What a header's button leads to. @type {Record<string, string[]>} */
const BEHIND = { Share: ["link", "embed it in a page"], Export: ["save", "download"], "Try fixes": ["doctor"] };

/** A button in the header is pressed. One that changes the run is only shown. @returns {Entry[]} */
function buttons() {
  return usable("#navigation button, #actions > button, #more > button, button.action, .own-data button").map(
    (button) => ({
      kind: "Button",
      name: button.ariaLabel ?? button.textContent ?? "",
      also: BEHIND[button.textContent ?? ""] ?? [],
      about: button.getAttribute("aria-description") ?? button.title,
      go: () => (button.matches(".action") ? goToControl(button) : button.click()),
    }),
  );
}

/** These are Compare's buttons, Stop at, the strip's main button, and the report. @returns {Entry[]} */
function tools() {
  const found = usable("#compare-view > .row > button:enabled, #playback > .menu > button, #lesson button.primary");
  const entries = found.map((button) => {
    const name = button.ariaLabel ?? button.textContent ?? "";
    return { kind: "Button", name, also: [], about: button.title, go: () => goToControl(button) };
  });
  return [...entries, { kind: "Button", name: "Write a report…", also: ["report"], about: "", go: openReport }];
}

/** @param {string} selector */
const usable = (selector) =>
  /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]).filter(({ hidden }) => !hidden);
