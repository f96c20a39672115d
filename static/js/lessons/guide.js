/** The strip above the stage, which holds one lesson or drill at a time. */

import { send } from "../core/connection.js";
import { button, CROSS, h, iconButton, slot } from "../core/dom.js";
import { emit, state } from "../core/state.js";
import { silenceDoctor } from "../features/doctor.js";
import { kept } from "./memory.js";

const strip = slot("guide").appendChild(h("section", { id: "lesson", "aria-label": "Guide", hidden: true }));
const announcer = slot("status-line").appendChild(h("p", { class: "unseen", "aria-live": "polite" }));
const ownSpeed = kept(sessionStorage, "speed", /** @type {Clock["speed"] | null} */ (null));

/** @typedef {import("../core/dom.js").Child} Child */

/** Take the strip over, or with null give it up. Whoever had it hears "guide". @param {"lesson" | "drill" | null} kind */
export function claimGuide(kind) {
  strip.hidden = !kind;
  strip.replaceChildren();
  setAttribute("guide", kind);
  setPhase(null);
  keepSpeed(Boolean(kind));
  emit("guide", kind);
}

/** Lessons and drills set their own speed, and the learner's comes back afterwards. @param {boolean} guided */
function keepSpeed(guided) {
  const speed = ownSpeed.get();
  ownSpeed.set(guided ? (speed ?? state.clock.speed) : null);
  if (!guided && speed && state.clock.speed !== "max") send("set_speed", { speed });
}

/** The doctor would give the answer away, so it waits until that is known. @param {string | null} phase */
export function setPhase(phase) {
  setAttribute("phase", phase);
  silenceDoctor(![null, "answer", "repair"].includes(phase));
}

/** The style sheet hides or shows parts of the page by these. @param {string} name @param {string | null} value */
function setAttribute(name, value) {
  if (value) document.body.dataset[name] = value;
  else delete document.body.dataset[name];
}

/**
 * @param {{phase: string, title: string, question: string, body: (Child | Child[])[], actions: Child[]}} content
 */
export function showGuide({ phase, title, question, body, actions }) {
  // A learner who is busy with a control keeps the focus, unless this is a new start.
  const focused = document.activeElement;
  const takesFocus = !strip.hasChildNodes() || strip.contains(focused) || focused === document.body;
  const said = h("div", { class: "lesson-body" }, ...body);
  const leave = iconButton("Leave", CROSS, () => claimGuide(null));
  const heading = h("h2", { tabIndex: -1 }, question);
  strip.replaceChildren(
    h("div", { class: "lesson-top" }, h("p", { class: "note" }, title), leave, heading),
    h("div", { class: "lesson-bottom" }, said, h("div", { class: "lesson-actions" }, actions)),
  );
  setPhase(phase);
  emit("phase", phase);
  announcer.textContent = [...said.querySelectorAll("p")].map((part) => part.textContent).join(" ");
  const next = [...strip.querySelectorAll("button")].find((other) => other.matches(".primary:enabled"));
  if (takesFocus) (phase === "predict" ? heading : (next ?? heading)).focus({ preventScroll: true });
}

/** @param {string} label @param {() => unknown} act */
export const primary = (label, act) => button(label, act, { class: "primary" });

/** Buttons of which one can be pressed.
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
