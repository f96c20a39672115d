/** These controls play, pause, step and reset the run, set its speed, and count its steps. */

import { send } from "../core/connection.js";
import { button, h, icon, iconButton, needing, setText, slot } from "../core/dom.js";
import { whole } from "../core/format.js";
import { notify } from "../core/notices.js";
import { hurry, paintCalmly } from "../core/painter.js";
import { can, isMoving, on, state } from "../core/state.js";
import { stopAt } from "../curves/stop-at.js";

const ICONS = {
  Play: "M5 3l8 5-8 5z",
  Pause: "M5.5 3v10M10.5 3v10",
  reset: "M3 8a5 5 0 1 0 1.6-3.7M4.2 1.6v3h3",
  step: "M3.5 3.5l6.5 4.5-6.5 4.5zM12.5 3.5v9",
};
const SPEEDS = [1, 5, 20, 60, 200, 1000, 5000];

function toggle() {
  // The run then goes on as soon as a change lets it.
  if (state.clock && state.clock.status !== "running") notify("This run has halted. Change a setting, or rewind.");
  return send(isMoving() ? "pause" : "play");
}

const play = button([icon(ICONS.Pause), "Pause"], toggle, { class: "primary" });
const reset = iconButton("Reset", ICONS.reset, () => send("reset"));
const stepOnce = iconButton("Step", ICONS.step, () => send("step_once"));
const speed = h(
  "select",
  { id: "speed", onchange: () => send("set_speed", { speed: Number(speed.value) || "max" }) },
  SPEEDS.map((value) => h("option", { value }, `${whole(value)} step${value > 1 ? "s" : ""}/s`)),
  h("option", { value: "max" }, "Max"),
);
const [step, epoch] = [h("b", { "data-testid": "step" }, "0"), h("span", {}, "0")];

const steering = [play, stepOnce, h("label", { for: "speed", class: "note" }, "Speed"), speed];
const epochs = needing("recipe", h("span", { class: "epoch" }, " · epoch ", epoch));
const counter = h("p", { class: "counter" }, "step ", step, epochs);
slot("playback").append(
  needing("recipe", reset),
  ...steering.map((each) => needing("steer", each)),
  stopAt,
  counter,
);

let shownSpeed = "";
function show() {
  const { clock } = state;
  setText(step, whole(clock.step));
  setText(epoch, whole(clock.epoch));
  const name = isMoving() ? "Pause" : "Play";
  if (play.textContent !== name) play.replaceChildren(icon(ICONS[name]), name);
  if (shownSpeed === String(clock.speed)) return;
  shownSpeed = String(clock.speed);
  // A lesson may set a speed of its own.
  if (![...speed.options].some((option) => option.value === shownSpeed)) {
    const faster = [...speed.options].find((option) => !(Number(option.value) < Number(shownSpeed)));
    speed.add(h("option", { value: shownSpeed }, `${whole(Number(shownSpeed))} steps/s`), faster);
  }
  speed.value = shownSpeed;
}

on("clock", () => {
  paintCalmly(show);
  if (!isMoving() || play.textContent === "Play") hurry();
});
on("outline", hurry);

/** A click leaves the focus on a control, but nobody who clicked it expects Space to press it again. */
let clicked = new WeakSet();
const CONTROL = "button, summary, a, select, input, textarea";
addEventListener("pointerdown", ({ target }) => {
  const control = target instanceof Element && (target.closest(CONTROL) ?? target.closest("label")?.control);
  if (control) clicked.add(control);
});

/** Whether Space should play or pause, and not work the control that has the focus. @param {KeyboardEvent} event */
function isPlayKey({ key, target }) {
  const control = /** @type {Element} */ (target).closest(CONTROL);
  if (key !== " " || control?.matches("textarea, input:not([type=range], [type=checkbox], [type=radio])"))
    return false;
  return !control || control.matches("[type=range]") || clicked.has(control);
}

/** @param {KeyboardEvent} event */
function isForTheRun(event) {
  const modified = event.ctrlKey || event.metaKey || event.altKey || event.shiftKey;
  const isInDialog = /** @type {Element} */ (event.target).closest("dialog");
  return !(event.defaultPrevented || modified || isInDialog) && (!state.outline || can("steer"));
}

addEventListener("keydown", (event) => {
  if (event.key === "Tab") clicked = new WeakSet();
  if (!isForTheRun(event)) return;
  const isArrow = event.key === "ArrowRight" || event.key === "ArrowLeft";
  if (isPlayKey(event)) {
    if (!event.repeat) toggle();
  } else if (isArrow && !(/** @type {Element} */ (event.target).closest("input, select, textarea"))) {
    send("step_once", { back: event.key === "ArrowLeft" });
  } else return;
  event.preventDefault();
});
// Firefox presses a button when Space comes up, whatever happened when it went down.
addEventListener("keyup", (event) => isForTheRun(event) && isPlayKey(event) && event.preventDefault());
