/** The strip above the stage, which shows one lesson, drill or assignment at a time. */

import { send } from "../core/connection.js";
import { button, CROSS, h, iconButton, slot } from "../core/dom.js";
import { activeRun, emit, on, state } from "../core/state.js";
import { keptInTab } from "../core/storage.js";
import { guidance, place, setPlace } from "./guidance.js";

/** @typedef {import("../core/dom.js").Child} Child */
/** @typedef {{title: string, question: string, body: (Child | Child[])[], actions: Child[]}} Content */

const strip = slot("guide").appendChild(h("section", { id: "lesson", "aria-label": "Guide", hidden: true }));
const announcer = slot("status-line").appendChild(h("p", { class: "unseen", "aria-live": "polite" }));
const ownSpeed = keptInTab("speed", /** @type {Clock["speed"] | null} */ (null));
let shown = "";

/** Open a scene or a drill. A follower hears "exercise" first, and goes back to their own runs for it.
 * @type {typeof send} */
export const openExercise = (command, ...fields) => {
  emit("exercise");
  return send(command, ...fields);
};

async function leave() {
  await send("leave_exercise");
  setPlace(null);
}

/** Lessons and drills set their own speed, and the learner's speed comes back afterwards. @param {Clock["speed"]} speed */
export async function guideSpeed(speed) {
  if (state.clock.speed === "max") return;
  ownSpeed.set(ownSpeed.get() ?? state.clock.speed);
  await send("set_speed", { speed });
}

function restoreSpeed() {
  const speed = ownSpeed.get();
  if (!speed || place || state.following || activeRun()?.exercise) return;
  ownSpeed.set(null);
  if (state.clock.speed !== "max") send("set_speed", { speed });
}

/** Fill the strip, unless it shows this already.
 * @param {unknown[]} facts all that the content depends on @param {() => Content} content */
export function showGuide(facts, content) {
  if (JSON.stringify(facts) === shown) return;
  shown = JSON.stringify(facts);
  const { title, question, body, actions } = content();
  // A learner who is busy with a control keeps the focus, unless this is a new start.
  const focused = document.activeElement;
  const takesFocus = strip.hidden || strip.contains(focused) || focused === document.body || isAsking();
  const said = h("div", { class: "lesson-body" }, ...body);
  const heading = h("h2", { tabIndex: -1 }, question);
  strip.replaceChildren(
    h("div", { class: "lesson-top" }, h("p", { class: "note" }, title), iconButton("Leave", CROSS, leave), heading),
    h("div", { class: "lesson-bottom row" }, said, h("div", { class: "lesson-actions row" }, actions)),
  );
  strip.hidden = false;
  announcer.textContent = [...said.querySelectorAll("p")].map((part) => part.textContent).join(" ");
  const next = [...strip.querySelectorAll("button")].find((other) => other.matches(".primary:enabled"));
  if (takesFocus) (isAsking() ? heading : (next ?? heading)).focus({ preventScroll: true });
}

const isAsking = () => ["predict", "diagnose"].includes(guidance()?.phase ?? "");

on("guide", () => {
  if (guidance()) return;
  [strip.hidden, shown] = [true, ""];
  strip.replaceChildren();
  restoreSpeed();
});

/** @param {string} label @param {() => unknown} act */
export const primary = (label, act) => button(label, act, { class: "primary" });

/** @param {string} label @param {() => unknown} act */
export const quiet = (label, act) => button(label, act, { class: "quiet" });

/** Make a group of buttons, of which only one is pressed at a time.
 * @param {string[]} labels @param {number | null} chosen @param {(position: number) => void} choose */
export function choiceButtons(labels, chosen, choose) {
  const buttons = labels.map((label, position) => {
    const press = () => {
      for (const [at, other] of buttons.entries()) other.ariaPressed = String(at === position);
      choose(position);
    };
    return button(label, press, { "aria-pressed": position === chosen });
  });
  return h("div", { class: "row choices", role: "group", "aria-label": "Your answer" }, buttons);
}

/** @param {boolean} right @param {string} text */
export const verdict = (right, text) => h("p", { class: `verdict ${right ? "right" : "wrong"}` }, text);
