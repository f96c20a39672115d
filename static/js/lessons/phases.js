/** What the guide says and offers in each phase of a lesson. */

import { button, h } from "../core/dom.js";
import { whole } from "../core/format.js";
import { setPlace } from "./guidance.js";
import { choiceButtons, primary, quiet, verdict } from "./guide.js";

/** @typedef {Pick<import("./guide.js").Content, "body" | "actions">} Words */
/** @typedef {Record<"on" | "again" | "resume", () => unknown>} Moves */
/** Whether the run is paused short of the scene's end, or has left the step where it was read.
 * @typedef {{isWaiting: boolean, hasMoved: boolean}} Progress */

/** @param {Place} at @param {ShownPhase} phase @param {Progress} progress @param {Moves} moves */
export function contentOf(at, phase, progress, moves) {
  const { title, question, scenes } = at.lesson;
  const count = ["predict", "answer"].includes(at.phase) ? at.phase : `${at.position + 1} of ${scenes.length}`;
  return { title: `${title} · ${count}`, question, ...PHASES[phase](at, moves, progress) };
}

/** @param {Place} at */
function whatRuns({ lesson, position, choice }) {
  if (position) return lesson.scenes[position].button;
  return choice === null ? "Watch the marked chart" : `Your prediction: ${lesson.choices[choice]}`;
}

/** @param {Place} at @param {Moves} moves */
function onwards({ lesson, position }, moves) {
  const next = lesson.scenes[position + 1];
  const label = !next ? "The answer" : `${{ fix: "Fix: ", try: "Try: ", symptom: "" }[next.kind]}${next.button}`;
  return [quiet("Run it again", moves.again), primary(label, moves.on)];
}

/** Once a scene is revealed, the learner can go on, whatever run is on screen.
 * @param {string} words @returns {(at: Place, moves: Moves) => Words} */
const elsewhere = (words) => (at, moves) => ({
  body: [h("p", {}, words)],
  actions: at.phase === "reveal" ? onwards(at, moves) : [primary("Back to the lesson's run", moves.again)],
});

/** @type {Record<ShownPhase, (at: Place, moves: Moves, progress: Progress) => Words>} */
const PHASES = {
  predict(at, moves) {
    const choices = choiceButtons(at.lesson.choices, at.choice, (choice) =>
      setPlace(Object.assign(at, { choice })),
    );
    return { body: [choices], actions: [primary("Run it", moves.on)] };
  },
  run(at, moves, { isWaiting }) {
    const end = whole(at.lesson.scenes[at.position].steps);
    return {
      body: [
        h("p", {}, `${whatRuns(at)}. ${isWaiting ? `Paused before step ${end}.` : `Running to step ${end}…`}`),
      ],
      actions: [button("Skip ahead", moves.on), isWaiting && primary("Go on", moves.resume)],
    };
  },
  paused: (at, moves) => ({
    body: [h("p", {}, `${whatRuns(at)}. What do you see?`)],
    actions: [primary("Reveal", moves.on)],
  }),
  mismatch: ({ problem }, moves) => ({
    body: [h("p", {}, problem)],
    actions: [primary("Run it as written", moves.again)],
  }),
  away: elsewhere("The run on screen is not the lesson's."),
  changed: elsewhere("The run has changed since the lesson measured it."),
  reveal(at, moves, { hasMoved }) {
    const { figure, text, unmet, altered, step } = at.readings[at.position];
    const number = h("b", { "data-testid": "lesson-figure" }, figure.value);
    const label = hasMoved ? `${figure.label}, at step ${whole(step)}` : figure.label;
    const warning = unmet.length ? `This run did not bear out: ${unmet.join("; ")}.` : "";
    return {
      body: [
        h("p", { class: "figure" }, number, h("span", { class: "note" }, label)),
        h(
          "p",
          { "data-testid": "lesson-text" },
          text,
          altered && ` (From your own run, at step ${whole(step)}.)`,
          warning && h("span", { class: "error" }, ` ${warning}`),
        ),
      ],
      actions: onwards(at, moves),
    };
  },
  answer({ lesson: { choices, correct, further }, choice, readings, position }, moves) {
    const [answer, caveat] = readings[position].closing;
    const right = choice === null || choice === correct - 1;
    const opening = choice === null ? "" : right ? "You were right: " : `You said “${choices[choice]}”. In fact: `;
    const parts = [
      h("div", { class: "stack" }, verdict(right, `${opening}${choices[correct - 1]}.`), h("p", {}, answer)),
      h(
        "div",
        { class: "stack" },
        caveat && h("p", {}, h("b", {}, "Caveat. "), caveat),
        further.length > 0 && h("p", { class: "further" }, h("b", {}, "Try next. "), further.join(" ")),
      ),
    ];
    return {
      body: [h("div", { class: "answer" }, parts)],
      actions: [primary("Next lesson", moves.on)],
    };
  },
};
