/** The timeline: scrub to any step, undo, and ask what a change did. */

import { send } from "../core/connection.js";
import { button, dialog, h, iconButton, setText, slot } from "../core/dom.js";
import { whole } from "../core/format.js";
import { paintCalmly } from "../core/painter.js";
import { on, state } from "../core/state.js";

const FLAG = "M4 15V2h8l-2.5 3 2.5 3H4";
const UNDO = "M3 6h7a3.5 3.5 0 0 1 0 7H6M6 3L3 6l3 3";
const MOST_FLAGS = 40;

const scrubber = h("input", { type: "range", min: 0, max: 0, "aria-label": "Timeline" });
const flags = h("div", { class: "track-flags" });
const undo = iconButton("Undo", UNDO, () => send("undo"));
slot("timeline").append(undo, h("div", { class: "track" }, scrubber, flags));

// While one seek is on its way only the latest position waits, so the picture keeps up with the hand.
let seeking = false;
let dragging = false;
async function seek() {
  if (seeking) return;
  seeking = true;
  try {
    for (let step = -1; step !== scrubber.valueAsNumber; ) {
      step = scrubber.valueAsNumber;
      await send("seek", { step });
    }
  } finally {
    seeking = false;
  }
}
scrubber.addEventListener("input", seek);
scrubber.addEventListener("pointerdown", () => {
  dragging = true;
});
for (const end of ["pointerup", "pointercancel"]) {
  addEventListener(end, () => {
    dragging = false;
  });
}

const about = h("p");
let chosen = 0;
/** @param {string} label @param {() => unknown} act */
const choice = (label, act) =>
  button(label, () => {
    menu.close();
    return act();
  });
const menu = dialog(
  "A change",
  about,
  h(
    "div",
    { class: "row" },
    choice("What if I had not?", () => send("what_if_not", { change: chosen })),
    choice("Rewind to just before", () =>
      send("seek", { step: Math.max(state.outline.flags[chosen].step - 1, 0) }),
    ),
  ),
  h("p", { class: "note" }, "The twin goes on from here with the same seed, without this change or any after it."),
);

on("outline", () => {
  const { outline } = state;
  const marks = outline.flags.map(({ step, label }, index) => {
    const name = `Step ${whole(step)}: ${label}`;
    const mark = iconButton(name, FLAG, () => {
      chosen = index;
      setText(about, name);
      menu.showModal();
    });
    return Object.assign(mark, { value: String(step) });
  });
  flags.replaceChildren(...marks.slice(-MOST_FLAGS));
  const previous = outline.runs.find((run) => run.id === outline.active)?.previous;
  undo.disabled = !outline.applied && !outline.runs.some((run) => run.id === previous);
  paintCalmly(show);
});
on("clock", () => paintCalmly(show));

function show() {
  const { step, furthest } = state.clock.places[state.outline.active];
  if (!dragging && !seeking) Object.assign(scrubber, { max: furthest, value: step });
  for (const mark of flags.querySelectorAll("button")) {
    mark.hidden = Number(mark.value) > furthest;
    mark.style.left = `${((100 * Number(mark.value)) / (furthest || 1)).toFixed(1)}%`;
  }
}
