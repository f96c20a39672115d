/** The buttons and keys that open lessons, assignments, drills and the glossary. */

import { showAssignment } from "../assignments/bar.js";
import { askForName } from "../assignments/start.js";
import { button, insert, slot } from "../core/dom.js";
import { featuresLoaded } from "../core/features.js";
import { on, state } from "../core/state.js";
import { assignments, course } from "../lessons/course.js";
import { drillMoves, showDrill, startDrill } from "../lessons/drill.js";
import { showGallery } from "../lessons/gallery.js";
import { showGlossary } from "../lessons/glossary.js";
import { guidance } from "../lessons/guidance.js";
import { followRun, lessonMoves, showLesson, startLesson } from "../lessons/player.js";

slot("navigation").append(button("Lessons", showGallery, { class: "quiet" }));
insert(slot("more"), button("Drills", startDrill), 10);
insert(slot("more"), button("Glossary", showGlossary), 20);
on("gallery", showGallery);

// A presenter's clicker sends these two keys.
addEventListener("keydown", (event) => {
  const [kind, inControl] = [
    guidance()?.kind,
    /** @type {Element} */ (event.target).closest("input, select, dialog"),
  ];
  const moves = kind === "drill" ? drillMoves : lessonMoves;
  const move = { PageDown: moves.on, PageUp: moves.back }[event.key];
  if (!move || !kind || kind === "assignment" || inControl) return;
  event.preventDefault();
  move();
});

let hasReadAddress = false;
async function openLessonInAddress() {
  if (hasReadAddress) return;
  hasReadAddress = true;
  const address = new URL(location.href);
  const name = address.searchParams.get("lesson");
  if (!name) return;
  address.searchParams.delete("lesson");
  history.replaceState(null, "", address);
  const assignment = !Object.hasOwn(await course(), name) && new Map(Object.entries(await assignments())).get(name);
  await (assignment ? askForName(assignment) : startLesson(name));
}

// A scene marks a chart of another feature, so the guide waits for them all.
featuresLoaded.then(() => {
  on(["guide", "clock"], () => state.clock && showLesson());
  on(["guide", "outline"], showDrill);
  on(["guide", "clock"], showAssignment);
  on("clock", followRun);
  on("clock", openLessonInAddress);
});
