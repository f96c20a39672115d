/** The way to one exercise from the search box or the glossary. They also load where there are no exercises. */

import { boot } from "../core/boot.js";
import { findPanel, revealPanel } from "../panels/registry.js";

export const hasExercises = () => Boolean(findPanel("by_hand")?.applies);

/** @returns {import("../search/entries.js").Entry[]} */
export const exerciseEntries = () =>
  Object.entries(hasExercises() ? boot.exercises : {}).map(([name, { title, about }]) => {
    return { kind: "Exercise", name: title, also: [`${title} by hand`], about, go: () => openExercise(name) };
  });

/** @param {string} name */
export function openExercise(name) {
  const chooser = revealPanel("by_hand")?.element.querySelector("select");
  if (!chooser) return;
  chooser.value = name;
  chooser.dispatchEvent(new Event("change"));
  chooser.focus({ preventScroll: true });
}
