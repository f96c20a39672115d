/** A drill: name the hidden fault from the charts, then repair it with the controls. */

import { send, startJob } from "../core/connection.js";
import { button, h } from "../core/dom.js";
import { on, state } from "../core/state.js";
import { showTab } from "../core/tabs.js";
import { choiceButtons, claimGuide, primary, setPhase, showGuide, verdict } from "./guide.js";
import { drillPlace, drillsDone } from "./memory.js";
import { startLesson } from "./player.js";

const SPEED = 200;

/**
 * @typedef {object} Drill
 * @property {number} number
 * @property {Record<string, string>} faults a label for each kind
 * @property {string} [guess]
 * @property {{kind: string, sign: string, lesson: string}} [truth] asked for only once there is a guess
 * @property {{passed: boolean, message: string}} [grade]
 */

/** @type {Drill | null} */
let drill = null;

export async function startDrill(number = drillsDone.get() + 1) {
  // The settings are put out of sight before the faulty ones arrive.
  claimGuide("drill");
  setPhase("diagnose");
  showTab("health");
  try {
    if (state.clock.speed !== "max") await send("set_speed", { speed: SPEED });
    show({ number, faults: await send("open_drill", { number }) });
  } catch (error) {
    claimGuide(null);
    throw error;
  }
}

/** Go on from where a reload left off. */
export function resumeDrill() {
  const left = drillPlace.get();
  if (!left) return;
  claimGuide("drill");
  show(left);
}

/** @param {Drill} at */
function show(at) {
  drill = at;
  drillPlace.set(at);
  showGuide({ title: `Drill ${at.number}`, ...(at.truth ? repairing(at, at.truth) : diagnosing(at)) });
}

/** @param {Drill} at */
function diagnosing(at) {
  const kinds = Object.keys(at.faults);
  const answer = primary("That is my answer", async () => {
    at.truth = await send("reveal_drill", { number: at.number });
    drillsDone.set(Math.max(drillsDone.get(), at.number));
    show(at);
  });
  answer.disabled = !at.guess;
  const choices = choiceButtons(Object.values(at.faults), kinds.indexOf(at.guess ?? ""), (position) => {
    at.guess = kinds[position];
    answer.disabled = false;
  });
  const question = "One thing is wrong with this run, and its settings are hidden. From the charts, what is it?";
  return { phase: "diagnose", question, body: [choices], actions: [answer] };
}

/** @param {Drill} at @param {NonNullable<Drill["truth"]>} truth */
function repairing(at, { kind, sign, lesson }) {
  const { grade, guess = "", faults } = at;
  const right = guess === kind;
  const named = verdict(
    right,
    right ? `Right: ${faults[kind]}.` : `You said “${faults[guess]}”. In fact: ${faults[kind]}.`,
  );
  const graded =
    grade && verdict(grade.passed, `${grade.passed ? "Repaired." : "Not repaired yet."} ${grade.message}`);
  const check = button("Grade my repair", () => gradeRepair(at, check), { class: grade?.passed ? "" : "primary" });
  return {
    phase: "repair",
    question:
      "Now repair it with the controls. Your repair is graded by training it, so any cure that works counts.",
    body: [h("div", { class: "stack" }, named, h("p", {}, sign), graded)],
    actions: [
      button("See the lesson", () => startLesson(lesson), { class: "quiet" }),
      button("Next drill", () => startDrill(at.number + 1), { class: grade?.passed ? "primary" : "" }),
      check,
    ],
  };
}

/** @param {Drill} at @param {HTMLButtonElement} pressed */
async function gradeRepair(at, pressed) {
  Object.assign(pressed, { disabled: true, textContent: "Training your repair…" });
  try {
    at.grade = await startJob("grade_drill", { number: at.number }).result;
  } finally {
    if (drill === at) show(at);
  }
}

on("guide", () => {
  drill = null;
  drillPlace.set(null);
});
