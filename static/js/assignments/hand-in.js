/** The dialog with an assignment's task and questions, from which the student hands in. */

import { complaint, fileOperation, send } from "../core/connection.js";
import { button, dialog, h, setText } from "../core/dom.js";
import { counted, whole } from "../core/format.js";
import { state } from "../core/state.js";
import { Watch } from "../core/watch.js";
import { download, slug } from "../files/download.js";
import { writtenAnswers } from "../lessons/memory.js";
import { drawGoal } from "./goal.js";
import { locksInWords } from "./locks.js";

/** @type {{assignment: Assignment, rules: Rules} | null} */
let shown = null;

const task = h("div", { class: "stack" });
const questions = h("div", { class: "stack" });
const goal = h("div", { class: "goals" });
const outcome = h("p", { role: "status" });
const handIn = button("Hand in", write, { class: "primary" });
const sheet = dialog("Your hand-in", task, questions, goal, h("div", { class: "row" }, handIn, outcome));
sheet.classList.add("assignment");
const watch = new Watch(
  goal,
  "goal",
  () => shown && { goal: shown.assignment.goal },
  (parts) => drawGoal(goal, parts),
);

const typedAnswers = () => [...questions.querySelectorAll("textarea")].map(({ value }) => value);

/** The run waits meanwhile, so that the numbers here are those of the file.
 * @param {Assignment} assignment @param {Rules} rules */
export async function showHandIn(assignment, rules) {
  await send("pause");
  await send("arrive");
  shown = { assignment, rules };
  // The seed tells students apart on a shared computer, however they spell their names.
  const key = `${rules.locked.seed} ${assignment.title}`;
  const earlier = writtenAnswers.get()[key] ?? [];
  const oninput = () => writtenAnswers.set({ ...writtenAnswers.get(), [key]: typedAnswers() });
  questions.replaceChildren(
    ...assignment.questions.map((question, at) =>
      h("label", {}, question, h("textarea", { rows: 2, maxLength: 2000, value: earlier[at] ?? "", oninput })),
    ),
  );
  task.replaceChildren(
    h("h3", {}, `${assignment.title} · ${rules.student}`),
    h("p", {}, assignment.brief),
    h("p", { class: "note" }, locksInWords(assignment)),
  );
  setText(outcome, `You hand in the run on screen, at step ${whole(state.clock.step)}.`);
  sheet.showModal();
  watch.refresh();
}

async function write() {
  if (!shown || handIn.ariaDisabled) return;
  const [{ assignment, rules }, answers] = [shown, typedAnswers()];
  const name = `${slug(`${assignment.title} ${rules.student}`).slice(0, 100)}.nablab`;
  const blank = answers.filter((answer) => !answer.trim()).length;
  handIn.ariaDisabled = "true";
  setText(outcome, "Writing the file. It takes about as long as training the run at full speed.");
  try {
    download(await fileOperation("hand_in", { answers }), name);
    const reminder = blank ? ` You have left ${counted(blank, "question")} unanswered.` : "";
    setText(outcome, `Saved as ${name}. Nothing has been sent: give that file to your teacher.${reminder}`);
  } catch (error) {
    setText(outcome, complaint(error));
  } finally {
    handIn.ariaDisabled = null;
  }
}
