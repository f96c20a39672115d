/** A drill: name the hidden fault from the charts, then repair it. The run on screen says which drill it is. */

import { send, startJob } from "../core/connection.js";
import { button, h } from "../core/dom.js";
import { activeRun, state } from "../core/state.js";
import { keptInTab } from "../core/storage.js";
import { showTab } from "../core/tabs.js";
import { fetchedOnce } from "./course.js";
import { guidance, setPlace } from "./guidance.js";
import { choiceButtons, guideSpeed, openExercise, primary, quiet, showGuide, verdict } from "./guide.js";
import { drillsDone, guesses } from "./memory.js";
import { startLesson } from "./player.js";

const SPEED = 200;

/** @typedef {Grade & {of: string}} GradeOfRun */

/** @type {() => Promise<Resources["faults"]>} */
const allFaults = fetchedOnce("faults");
const lastGrade = keptInTab("grade", /** @type {GradeOfRun | null} */ (null));
let isGrading = false;

const drillOnScreen = () => (guidance()?.kind === "drill" && activeRun()?.exercise) || null;

/** A grade holds only for one recipe and one count of changes made. */
const repairOnScreen = () => `${state.outline.applied} ${activeRun()?.link}`;

export async function startDrill(number = drillsDone.get() + 1) {
  await allFaults();
  await openExercise("open_drill", { number, answered: number <= drillsDone.get() && number in guesses.get() });
  setPlace(null);
  showTab("network");
  await guideSpeed(SPEED);
}

/** @param {number} number */
async function reveal(number) {
  await send("reveal_drill", { number });
  if (number === drillsDone.get() + 1) drillsDone.set(number);
}

/** A presenter's clicker makes these moves. A class answers aloud, so the fault can be shown without a choice. */
export const drillMoves = {
  on() {
    const drill = drillOnScreen();
    return drill && (drill.fault ? startDrill(drill.number + 1) : reveal(drill.number));
  },
  back() {
    const drill = drillOnScreen();
    return drill && drill.number > 1 && startDrill(drill.number - 1);
  },
};

export async function showDrill() {
  if (!drillOnScreen()) return;
  const faults = await allFaults();
  const drill = drillOnScreen();
  if (!drill) return;
  const { number, fault } = drill;
  const grade = lastGrade.get()?.of === repairOnScreen() ? lastGrade.get() : null;
  showGuide(["drill", number, fault, grade, isGrading], () => {
    const { actions, ...words } = fault ? repairing(number, faults, fault, grade) : diagnosing(number, faults);
    const back = number > 1 && quiet("Previous drill", drillMoves.back);
    return { title: `Drill ${number}`, ...words, actions: [back, ...actions] };
  });
}

/** @param {number} number @param {Resources["faults"]} faults */
function diagnosing(number, faults) {
  const [kinds, labels] = [Object.keys(faults), Object.values(faults).map(({ label }) => label)];
  const guess = guesses.get()[number];
  const answer = primary("That is my answer", () => reveal(number));
  answer.disabled = !guess;
  const choices = choiceButtons(labels, kinds.indexOf(guess), (position) => {
    guesses.set({ ...guesses.get(), [number]: kinds[position] });
    answer.disabled = false;
  });
  const question = "One thing is wrong with this run, and its settings are hidden. From the charts, what is it?";
  return { question, body: [choices], actions: [answer] };
}

/** @param {number} number @param {Resources["faults"]} faults @param {string} fault @param {GradeOfRun | null} grade */
function repairing(number, faults, fault, grade) {
  const [{ label, sign, lesson }, guess] = [faults[fault], guesses.get()[number]];
  const right = !guess || guess === fault;
  const opening = !guess ? "" : right ? "Right: " : `You said “${faults[guess].label}”. In fact: `;
  const graded =
    grade && verdict(grade.passed, `${grade.passed ? "Repaired." : "Not repaired yet."} ${grade.message}`);
  return {
    question:
      "Now repair it with the controls. Your repair is graded by training it, so any cure that works counts.",
    body: [h("div", { class: "stack" }, verdict(right, `${opening}${label}.`), h("p", {}, sign), graded)],
    actions: [
      quiet("See the lesson", () => startLesson(lesson)),
      button("Next drill", drillMoves.on, { class: grade?.passed ? "primary" : "" }),
      button(isGrading ? "Training your repair…" : "Grade my repair", () => gradeRepair(number), {
        class: grade?.passed ? "" : "primary",
        disabled: isGrading,
      }),
    ],
  };
}

/** @param {number} number */
async function gradeRepair(number) {
  isGrading = true;
  showDrill();
  try {
    await send("arrive"); // a change that is still on its way is part of the repair
    const of = repairOnScreen();
    const grade = await startJob("grade_drill", { number }).result;
    if (grade) lastGrade.set({ ...grade, of });
  } finally {
    isGrading = false;
    showDrill();
  }
}
