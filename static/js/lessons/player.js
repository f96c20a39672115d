/** Playing a lesson: predict, then run and reveal each scene, then the answer. */

import { Refusal, send } from "../core/connection.js";
import { sentence } from "../core/format.js";
import { emit, pick, runOnScreen, state } from "../core/state.js";
import { course } from "./course.js";
import { guidance, phaseOf, place, setPlace } from "./guidance.js";
import { guideSpeed, openExercise, showGuide } from "./guide.js";
import { finished } from "./memory.js";
import { contentOf } from "./phases.js";
import { isPresenting } from "./present.js";
import { reportUnknownCharts, spotlight } from "./spotlight.js";

const SPEEDS = [1, 5, 20, 60, 100, 200, 500, 1000, 5000];
const SCENE_SECONDS = 8;

let busy = false;
/** The scene and the run for which a chart was last highlighted. It is null after a reload. */
let spotlit = /** @type {{scene: string | null, run: string} | null} */ (null);

/** @param {string} name @param {Lesson} [lesson] one that does not ship with nablab */
export async function startLesson(name, lesson) {
  lesson ??= new Map(Object.entries(await course())).get(name);
  if (!lesson) throw new Refusal(`there is no lesson named ${name.slice(0, 60)}`, "InputError");
  await openExercise("open_scene", { lesson, position: 0 });
  setPlace({ name, lesson, startedAt: Date.now(), phase: "predict", position: 0, choice: null, readings: [] });
  await reportUnknownCharts(lesson.scenes.map(({ show }) => show));
}

const placeOnScreen = () => (guidance()?.kind === "lesson" ? place : null);

/** Do one thing at a time, however quickly the keys are pressed. @param {(at: Place) => Promise<unknown>} work */
async function oneAtATime(work) {
  const at = placeOnScreen();
  if (busy || !at) return;
  busy = true;
  try {
    await work(at);
  } finally {
    busy = false;
    setPlace(place);
  }
  followRun();
}

/** What the guide's buttons and a presenter's clicker do. */
export const lessonMoves = {
  on() {
    const at = placeOnScreen();
    // Skipping is safe at any moment, so a press is not lost while the scene is still being started.
    return at && phaseOf(at) === "run" ? skip(at) : oneAtATime(goOn);
  },
  back: () =>
    oneAtATime(async (at) => {
      if (at.phase === "answer") at.phase = "reveal";
      else if (at.position) await openScene(at, at.position - 1);
      else await startLesson(at.name, at.lesson);
    }),
  again: () => oneAtATime(reopen),
  resume: () => oneAtATime(play),
};

/** @param {Place} at */
async function goOn(at) {
  const phase = phaseOf(at);
  if (phase === "predict") await run(at);
  else if (phase === "paused") at.phase = "reveal";
  else if (phase === "answer") await nextAfter(at.name);
  else if (at.phase !== "reveal") await reopen(at);
  else if (at.position + 1 < at.lesson.scenes.length) await openScene(at, at.position + 1);
  else finish(at);
}

/** Put the scene back as it is written. One that has not been run yet keeps its prediction. @param {Place} at */
function reopen(at) {
  if (at.phase !== "predict") return openScene(at, at.position);
  return openExercise("open_scene", { lesson: at.lesson, position: 0 });
}

/** @param {Place} at @param {number} position */
async function openScene(at, position) {
  await openExercise("open_scene", { lesson: at.lesson, position });
  at.position = position;
  await run(at);
}

/** @param {Place} at */
async function run(at) {
  const { steps, at: from } = at.lesson.scenes[at.position];
  [at.phase, at.wasSkipped] = ["run", false];
  setPlace(place);
  pick({ neuron: null });
  const length = steps - (from ?? 0);
  const speed = SPEEDS.find((speed) => speed * SCENE_SECONDS >= length) ?? "max";
  // A scene with no steps would leave the speed at its lowest.
  await Promise.all([length > 0 && guideSpeed(speed), play(at)]);
}

/** @param {Place} at */
const play = (at) => send("play", { until: at.lesson.scenes[at.position].steps });

/** @param {Place} at */
function skip(at) {
  at.wasSkipped = true;
  return send("seek", { step: at.lesson.scenes[at.position].steps });
}

/** @param {Place} at */
function finish(at) {
  at.phase = "answer";
  finished.set([...new Set([...finished.get(), at.name])]);
}

/** After the last lesson, or a teacher's own, the learner returns to the gallery. @param {string} name */
async function nextAfter(name) {
  const names = Object.keys(await course());
  const next = names.includes(name) && names[names.indexOf(name) + 1];
  if (next) await startLesson(next);
  else emit("gallery");
}

/** @param {Place} at */
function hasEnded({ lesson, position }) {
  const { step, status } = state.clock;
  return step >= lesson.scenes[position].steps || status !== "running";
}

/** The learner has the controls too, so the lesson follows what the run really does. */
export function followRun() {
  const at = placeOnScreen();
  if (busy || !at || state.connection !== "open") return;
  const [phase, { playing, replay, until }] = [phaseOf(at), state.clock];
  if (phase === "predict" && playing) oneAtATime(run).catch(unlessDisconnected);
  if (phase !== "run" || replay) return;
  if (hasEnded(at)) oneAtATime(read).catch(unlessDisconnected);
  else if (playing && until !== at.lesson.scenes[at.position].steps) oneAtATime(play).catch(unlessDisconnected);
}

/** The next connection starts with a clock, and the lesson then tries again. @param {unknown} error */
function unlessDisconnected(error) {
  if (!(error instanceof Refusal && error.reason === "Disconnected")) throw error;
}

/** @param {Place} at */
async function read(at) {
  const { lesson, position, readings } = at;
  await send("pause");
  try {
    const reading = await send("read_scene", { lesson, position, earlier: readings[position - 1]?.values ?? {} });
    if (!reading) return;
    readings[position] = reading;
    const { label, value } = reading.figure;
    at.problem = `With your changes, this run no longer shows what the lesson describes. ${label}: ${value}.`;
    if (reading.altered && reading.unmet.length) at.phase = "mismatch";
    else at.phase = isPresenting() && !at.wasSkipped ? "paused" : "reveal";
  } catch (error) {
    if (!(error instanceof Refusal) || error.reason === "Disconnected") throw error;
    [at.phase, at.problem] = ["mismatch", `The lesson cannot measure this run. ${sentence(error.message)}`];
  }
}

export function showLesson() {
  const at = placeOnScreen();
  if (busy && at) return;
  updateSpotlight(at);
  if (!at) return;
  const [phase, { playing, replay, step }] = [phaseOf(at), state.clock];
  const isWaiting = phase === "run" && !(playing || replay || hasEnded(at));
  const hasMoved = phase === "reveal" && step !== at.readings[at.position].step;
  showGuide(["lesson", at.startedAt, at.position, at.phase, phase, isWaiting, hasMoved], () =>
    contentOf(at, phase, { isWaiting, hasMoved }, lessonMoves),
  );
}

/** Highlight the scene's chart, and set the scene's threshold. A reload leaves the learner on their tab. @param {Place | null} at */
function updateSpotlight(at) {
  const scene = at && !["predict", "away"].includes(phaseOf(at)) ? at.lesson.scenes[at.position] : null;
  const now = { scene: at && scene && `${at.startedAt} ${at.position} ${at.phase}`, run: runOnScreen() };
  const before = spotlit;
  spotlit = now;
  const isNewScene = now.scene !== (before?.scene ?? null);
  if (isNewScene) spotlight(scene?.show ?? null, before !== null);
  if (isNewScene || (scene && now.run !== before?.run)) pick({ threshold: scene?.threshold ?? 0.5 });
}
