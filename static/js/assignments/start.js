/** Starting an assignment: the student reads it and gives their name, from which their seed follows. */

import { complaint } from "../core/connection.js";
import { dialog, errorLine, h, setText } from "../core/dom.js";
import { whole } from "../core/format.js";
import { activeRun, on, state } from "../core/state.js";
import { keptInTab } from "../core/storage.js";
import { openOwnLink } from "../data/upload.js";
import { setPlace } from "../lessons/guidance.js";
import { openExercise } from "../lessons/guide.js";

/** The assignments that this tab has started, by title. A run says which of them it belongs to. */
export const started = keptInTab("assignments", /** @type {Record<string, Assignment>} */ ({}));
const lastName = keptInTab("student", "");

/** @type {Assignment} */
let chosen;
/** Whether the chosen assignment waits for the student to give the teacher's data file. */
let needsData = false;

const about = h("div", { class: "stack" });
const name = h("input", { type: "text", id: "student-name", maxLength: 100, required: true, autocomplete: "name" });
const error = errorLine();
const form = h(
  "form",
  { class: "stack", onsubmit: submit },
  h("label", { for: name.id }, "Your full name"),
  h("div", { class: "row" }, name, h("button", { class: "primary" }, "Start")),
  h("p", { class: "note" }, "Your seed follows from it, so write it as it stands on the class list."),
  error,
);
const sheet = dialog("Start an assignment", about, form);
sheet.classList.add("assignment");

/** @param {Assignment} assignment */
export function askForName(assignment) {
  [chosen, needsData] = [assignment, false];
  about.replaceChildren(
    h("h3", {}, assignment.title),
    h("p", {}, assignment.brief),
    h("p", {}, `A run may take ${whole(assignment.steps)} steps. You may try as many runs as you like.`),
  );
  [name.value, error.textContent] = [lastName.get(), ""];
  sheet.showModal();
  name.focus();
}

/** @param {SubmitEvent} event */
async function submit(event) {
  event.preventDefault();
  try {
    lastName.set(name.value);
    const link = await start(chosen, name.value);
    sheet.close();
    needsData = Boolean(link);
    if (link) await openOwnLink(link);
  } catch (problem) {
    setText(error, complaint(problem));
  }
}

/** @param {Assignment} assignment @param {string} student @param {boolean} [afresh] */
export async function start(assignment, student, afresh = false) {
  started.set({ ...started.get(), [assignment.title]: assignment });
  const link = await openExercise("start_assignment", { assignment, student, afresh });
  if (!link) setPlace(null);
  return link;
}

// The upload dialog opens the link once it has the file, and the assignment then takes that run over.
on("run", () => {
  if (!needsData || !state.outline.settings["data.digest"] || activeRun().exercise) return;
  needsData = false;
  start(chosen, lastName.get());
});
