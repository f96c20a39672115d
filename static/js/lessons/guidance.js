/**
 * Which lesson, drill or assignment the page is in, and what that keeps secret.
 *
 * It follows from the run on screen and the learner's place, so a reload, Undo or following the teacher cannot
 * put it out of step. The page loads this before it draws anything, so that no secret shows for a moment.
 */

import { activeRun, emit, isConcealed, on, state } from "../core/state.js";
import { keptInTab } from "../core/storage.js";

const storedPlace = keptInTab("lesson", /** @type {Place | null} */ (null));
/** The learner's place in a lesson. It waits while they follow the teacher. */
export let place = storedPlace.get();

/** Call this after any change to the place. Features then hear "guide". @param {Place | null} next */
export function setPlace(next) {
  place = next;
  storedPlace.set(next);
  update();
}

/** The latest run of an assignment, even if another run is on screen. */
export const assignedRun = () =>
  [activeRun(), ...state.outline.runs.toReversed()].find((run) => run.exercise?.rules);

/** @returns {{kind: "lesson" | "drill" | "assignment", phase: string} | null} */
export function guidance() {
  if (!state.outline || state.following) return null;
  const exercise = activeRun()?.exercise;
  if (exercise && !exercise.lesson) return { kind: "drill", phase: exercise.fault ? "repair" : "diagnose" };
  if (exercise?.rules) return { kind: "assignment", phase: "work" };
  if (place) return { kind: "lesson", phase: phaseOf(place) };
  return assignedRun() ? { kind: "assignment", phase: "away" } : null;
}

/** A scene's text shows only with the run that it describes. @param {Place} at @returns {ShownPhase} */
export function phaseOf({ phase, lesson, position, readings }) {
  const run = activeRun();
  if (phase === "answer") return phase;
  if (run?.exercise?.lesson !== lesson.title || run.exercise.number !== position) return "away";
  const isRead = phase === "paused" || phase === "reveal";
  return isRead && readings[position].link !== run.link ? "changed" : phase;
}

/** The doctor would give the answer away, to a learner or to a class, so it is silent until the answer is known. */
export const isDoctorQuiet = () =>
  state.following ||
  activeRun()?.exercise?.rules?.doctor === false ||
  ![undefined, "away", "answer", "repair", "work"].includes(guidance()?.phase);

function update() {
  const now = guidance();
  // The style sheet uses these to hide or show parts of the page.
  for (const [name, value] of Object.entries({ guide: now?.kind, phase: now?.phase })) {
    if (value) document.body.dataset[name] = value;
    else delete document.body.dataset[name];
  }
  document.body.classList.toggle("concealed", isConcealed());
  emit("guide");
}

on(["outline", "room"], update);
