/** Playing a lesson: predict, then run and reveal each scene, then the answer. */

import { Refusal, send } from "../core/connection.js";
import { button, h } from "../core/dom.js";
import { sentence, whole } from "../core/format.js";
import { emit, on, pick, state } from "../core/state.js";
import { course } from "./course.js";
import { choiceButtons, claimGuide, primary, showGuide, verdict } from "./guide.js";
import { finished, lessonPlace } from "./memory.js";
import { isPresenting } from "./present.js";
import { spotlight } from "./spotlight.js";

const SPEEDS = [1, 5, 20, 60, 100, 200, 500, 1000, 5000];
const SCENE_SECONDS = 8;

/**
 * @typedef {object} Place
 * @property {string} name
 * @property {Lesson} lesson
 * @property {"predict" | "run" | "paused" | "reveal" | "astray" | "answer"} phase
 * @property {number} position which scene
 * @property {number | null} choice
 * @property {(SceneReading & {step: number})[]} readings of the scenes so far
 * @property {string} [trouble] why the run on screen is of no use to the lesson
 */

/** @type {Place | null} */
let place = null;
let busy = false;
let wasPlaying = false;
let eager = false; // whether to reveal without waiting to be asked, even when presenting

/**
 * Start a lesson. The page then emits "prediction", with {name, lesson, choice}, whenever the learner picks one.
 * @param {string} name @param {Lesson} [lesson] one that does not ship with nablab
 */
export async function startLesson(name, lesson) {
  lesson ??= new Map(Object.entries(await course())).get(name);
  if (!lesson) throw new Refusal(`there is no lesson named ${name.slice(0, 60)}`, "InputError");
  await send("open_scene", { lesson, position: 0 });
  claimGuide("lesson");
  place = { name, lesson, phase: "predict", position: 0, choice: null, readings: [] };
  show(place);
}

/** The lesson on screen, if there is one. */
export const presentLesson = () => place && { name: place.name, lesson: place.lesson };

/** Do one thing at a time, however quickly the keys are pressed. @param {(place: Place) => Promise<unknown>} work */
async function alone(work) {
  if (busy || !place) return;
  busy = true;
  try {
    await work(place);
  } finally {
    busy = false;
    if (place) show(place);
  }
  follow();
}

export const goOn = () =>
  alone(async (at) => {
    const next = at.position + 1;
    if (at.phase === "predict") await run(at);
    else if (at.phase === "run") await skip(at);
    else if (at.phase === "paused") at.phase = "reveal";
    else if (at.phase === "astray") await openScene(at, at.position);
    else if (at.phase === "reveal" && next < at.lesson.scenes.length) await openScene(at, next);
    else finish(at);
  });

export const goBack = () =>
  alone(async (at) => {
    if (at.phase === "answer") at.phase = "reveal";
    else if (at.position) await openScene(at, at.position - 1);
    else await startLesson(at.name, at.lesson);
  });

/** @param {Place} at @param {number} position */
async function openScene(at, position) {
  await send("open_scene", { lesson: at.lesson, position });
  at.position = position;
  await run(at);
}

/** @param {Place} at */
async function run(at) {
  const { steps, at: from } = at.lesson.scenes[at.position];
  const speed = SPEEDS.find((speed) => speed * SCENE_SECONDS >= steps - (from ?? 0)) ?? "max";
  if (state.clock.speed !== "max") send("set_speed", { speed });
  await send("play", { until: steps });
  [at.phase, wasPlaying, eager] = ["run", true, false];
}

/** @param {Place} at */
function skip(at) {
  eager = true;
  return send("seek", { step: at.lesson.scenes[at.position].steps });
}

/** @param {Place} at */
function finish(at) {
  at.phase = "answer";
  finished.set([...new Set([...finished.get(), at.name])]);
}

/** The learner has the controls too, so the lesson goes by what the run does. */
function follow() {
  if (busy || !place || state.following) return;
  const { playing, step, status, replay } = state.clock;
  const resumed = playing && !wasPlaying;
  wasPlaying = playing;
  if (place.phase === "predict" && playing) alone(run);
  if (place.phase !== "run") return;
  const { steps } = place.lesson.scenes[place.position];
  if (!replay && (step >= steps || status !== "running")) alone(read);
  else if (resumed) send("play", { until: steps });
}

/** @param {Place} at */
async function read(at) {
  const { lesson, position, readings } = at;
  await send("pause");
  try {
    const reading = await send("read_scene", { lesson, position, earlier: readings[position - 1]?.values ?? {} });
    if (!reading) return;
    readings[position] = { ...reading, step: state.clock.step };
    at.trouble = `${reading.figure.label}: ${reading.figure.value}.`;
    if (reading.altered && reading.unmet.length) at.phase = "astray";
    else at.phase = isPresenting() && !eager ? "paused" : "reveal";
  } catch (error) {
    if (!(error instanceof Refusal) || error.reason === "Disconnected") throw error;
    [at.phase, at.trouble] = ["astray", sentence(error.message)];
  }
}

let shown = "";

/** @param {Place} at */
function show(at) {
  const { lesson, phase, position } = at;
  lessonPlace.set(at);
  const [scene, stage] = [lesson.scenes[position], `${position} ${phase}`];
  if (stage === shown) return;
  shown = stage;
  const count =
    phase === "predict" ? "predict" : phase === "answer" ? "answer" : `${position + 1} of ${lesson.scenes.length}`;
  showGuide({ phase, title: `${lesson.title} · ${count}`, question: lesson.question, ...PHASES[phase](at) });
  spotlight(phase === "predict" ? null : scene.show);
  if (phase === "run") pick({ threshold: scene.threshold, neuron: null });
}

/** @param {Place} at */
function whatRuns({ lesson, position, choice }) {
  if (position) return lesson.scenes[position].button;
  return choice === null ? "Watch the marked chart" : `Your prediction: ${lesson.choices[choice]}`;
}

const again = () => button("Run it again", () => alone((at) => openScene(at, at.position)), { class: "quiet" });

/** @type {Record<Place["phase"], (at: Place) => {body: Json[], actions: Json[]}>} */
const PHASES = {
  predict(at) {
    /** @param {number} choice */
    const predict = (choice) => {
      at.choice = choice;
      lessonPlace.set(at);
      emit("prediction", { name: at.name, lesson: at.lesson, choice });
    };
    return { body: [choiceButtons(at.lesson.choices, at.choice, predict)], actions: [primary("Run it", goOn)] };
  },
  run: (at) => ({
    body: [h("p", {}, `${whatRuns(at)}. Running to step ${whole(at.lesson.scenes[at.position].steps)}…`)],
    actions: [button("Skip ahead", goOn)],
  }),
  paused: (at) => ({ body: [h("p", {}, `${whatRuns(at)}. What do you see?`)], actions: [primary("Reveal", goOn)] }),
  astray: ({ trouble }) => ({
    body: [h("p", {}, `With your changes, this run no longer shows what the lesson describes. ${trouble}`)],
    actions: [primary("Run it as written", goOn)],
  }),
  reveal({ lesson, position, readings }) {
    const { figure, text, unmet, altered, step } = readings[position];
    const next = lesson.scenes[position + 1];
    const label = !next ? "The answer" : `${{ fix: "Fix: ", try: "Try: ", symptom: "" }[next.kind]}${next.button}`;
    const number = h("b", { "data-testid": "lesson-figure" }, figure.value);
    const warning = unmet.length ? `This run did not bear out: ${unmet.join("; ")}.` : "";
    return {
      body: [
        h("p", { class: "figure" }, number, h("span", { class: "note" }, figure.label)),
        h(
          "p",
          { "data-testid": "lesson-text" },
          text,
          altered && ` (From your own run, at step ${whole(step)}.)`,
          warning && h("span", { class: "error" }, ` ${warning}`),
        ),
      ],
      actions: [again(), primary(label, goOn)],
    };
  },
  answer({ lesson: { choices, correct, further }, choice, readings, position, name }) {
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
      actions: [primary("Next lesson", () => nextAfter(name))],
    };
  },
};

/** After the last lesson, or a teacher's own, it is back to the gallery. @param {string} name */
async function nextAfter(name) {
  const names = Object.keys(await course());
  const next = names.includes(name) && names[names.indexOf(name) + 1];
  if (next) await startLesson(next);
  else emit("gallery");
}

on("clock", follow);
on("guide", () => {
  [place, shown] = [null, ""];
  lessonPlace.set(null);
  spotlight(null);
  pick({ threshold: 0.5 });
});

/** Go on from where a reload left off. */
export function resumeLesson() {
  const left = lessonPlace.get();
  if (!left) return;
  claimGuide("lesson");
  place = left;
  show(left);
}
