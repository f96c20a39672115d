/** The browser keeps the learner's progress and their own lesson files between visits. */

import { kept } from "../core/storage.js";

export const finished = kept(localStorage, "finished-lessons", /** @type {string[]} */ ([]));
export const ownLessons = kept(localStorage, "own-lessons", /** @type {Record<string, Lesson>} */ ({}));
export const drillsDone = kept(localStorage, "drills-done", 0);
/** The kind of fault that the learner chose in each drill, by the drill's number. */
export const guesses = kept(localStorage, "drill-guesses", /** @type {Record<number, string>} */ ({}));
export const ownAssignments = kept(localStorage, "own-assignments", /** @type {Record<string, Assignment>} */ ({}));
/** Each student's answers to each assignment. @type {ReturnType<typeof kept<Record<string, string[]>>>} */
export const writtenAnswers = kept(localStorage, "assignment-answers", {});
