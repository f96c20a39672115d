/** The way in to lessons, drills, the glossary and present mode. */

import { button, slot } from "../core/dom.js";
import { on } from "../core/state.js";
import { resumeDrill, startDrill } from "../lessons/drill.js";
import { showGallery } from "../lessons/gallery.js";
import { showGlossary } from "../lessons/glossary.js";
import { goBack, goOn, presentLesson, resumeLesson, startLesson } from "../lessons/player.js";

slot("navigation").append(
  button("Lessons", showGallery, { class: "quiet" }),
  button("Drills", startDrill, { class: "quiet" }),
  button("Glossary", showGlossary, { class: "quiet" }),
);
on("gallery", showGallery);

// A presenter's clicker sends these two keys.
addEventListener("keydown", (event) => {
  const move = { PageDown: goOn, PageUp: goBack }[event.key];
  const inControl = /** @type {Element} */ (event.target).closest("input, select, dialog");
  if (!move || inControl || !presentLesson()) return;
  event.preventDefault();
  move();
});

let arrived = false;
on("clock", () => {
  if (arrived) return;
  arrived = true;
  const address = new URL(location.href);
  const name = address.searchParams.get("lesson");
  address.searchParams.delete("lesson");
  history.replaceState(null, "", address);
  if (name) startLesson(name);
  else {
    resumeLesson();
    resumeDrill();
  }
});
