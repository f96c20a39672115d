/** The timeline: scrub to any step, undo, and ask what a change did. */

import { send } from "../core/connection.js";
import { button, dialog, h, iconButton, needing, slot } from "../core/dom.js";
import { whole } from "../core/format.js";
import { paintCalmly } from "../core/painter.js";
import { activeRun, on, state } from "../core/state.js";

const FLAG = "M4 15V2h8l-2.5 3 2.5 3H4";
const UNDO = "M3 6h7a3.5 3.5 0 0 1 0 7H6M6 3L3 6l3 3";
const FLAG_PIXELS = 32;
const KNOB = 12; // pixels wide, as in timeline.css

const scrubber = h("input", { type: "range", min: 0, max: 0, "aria-label": "Timeline" });
const flags = h("div", { class: "ruler-flags" });
const undo = iconButton("Undo", UNDO, () => send("undo"));
const ticks = h("div", { class: "ruler-ticks", "aria-hidden": true });
const caption = h("span", { class: "note", title: "Drag the marker back to any earlier step" }, "Rewind");
slot("timeline").append(caption, h("div", { class: "ruler" }, ticks, scrubber, flags), needing("recipe", undo));

// While a seek is under way, only the latest position is kept, so the picture keeps up with the drag.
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

const listed = h("div", { class: "stack", role: "radiogroup", "aria-label": "Changes here" });
let chosen = 0;
/** @param {string} label @param {() => unknown} act */
const choice = (label, act) =>
  button(label, () => {
    menu.close();
    return act();
  });
const menu = dialog(
  "A change",
  listed,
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
on("run", () => menu.close());

/** @param {number} change its place in the log */
function nameOf(change) {
  const { step, label } = state.outline.flags[change];
  return `Step ${whole(step)}: ${label}`;
}

/** @param {number[]} changes */
function openMenu(changes) {
  chosen = changes[0];
  const rows = changes.map((change) => {
    const onchange = () => {
      chosen = change;
    };
    const properties = { type: "radio", name: "change", checked: change === chosen, hidden: changes.length < 2 };
    return h("label", { class: "row" }, h("input", { ...properties, onchange }), nameOf(change));
  });
  listed.replaceChildren(...rows);
  menu.showModal();
}

/** @param {number[]} changes */
function flagButton(changes) {
  const name =
    changes.length > 3 ? `${nameOf(changes[0])}, and ${changes.length - 1} more` : changes.map(nameOf).join("; ");
  const mark = iconButton(name, FLAG, () => openMenu(changes));
  if (changes.length > 1) mark.append(h("span", { class: "flag-count" }, changes.length));
  return mark;
}

/** Flags that would cover each other share a button. Those beyond the ruler wait at its end. @param {number} end */
function groupFlags(end) {
  /** @type {{share: number, changes: number[]}[]} */
  const groups = [];
  for (const [change, { step }] of state.outline.flags.entries()) {
    const [share, last] = [Math.min(step / end, 1), groups.at(-1)];
    if (last && (share - last.share) * trackWidth < FLAG_PIXELS) last.changes.push(change);
    else groups.push({ share, changes: [change] });
  }
  return groups;
}

let trackWidth = 0;
new ResizeObserver(([{ contentRect }]) => {
  trackWidth = contentRect.width;
  if (state.clock) paintCalmly(show);
}).observe(flags);

on("outline", () => {
  const { applied, runs, archive } = state.outline;
  undo.hidden = !applied && ![...runs, ...archive].some((run) => run.id === activeRun().previous);
  paintCalmly(show);
});
on("clock", () => paintCalmly(show));

/** @type {Flag[]} */
let shownFlags = [];
let shownGroups = "";
let shownEnd = 0;
const brief = new Intl.NumberFormat("en-US", { notation: "compact" });

/** A run has no last step, so the ruler always goes on past it, to a round number. @param {number} furthest */
function rulerFor(furthest) {
  const least = Math.max(1.25 * furthest, 100);
  const decade = 10 ** Math.floor(Math.log10(least));
  const multiple = [1, 2, 5].find((each) => each * decade >= least) ?? 10;
  return { end: multiple * decade, gap: (multiple * decade) / (multiple === 2 ? 4 : 5) };
}

function show() {
  // A replay shows where it is going.
  const { step, furthest } = state.clock.replay ? state.clock.places[state.outline.active] : state.clock;
  const { end, gap } = rulerFor(furthest);
  if (!dragging && !seeking) {
    Object.assign(scrubber, { max: furthest, value: step });
    scrubber.style.width = `${Math.round(KNOB + (trackWidth * furthest) / end)}px`;
  }
  if (end !== shownEnd) {
    const marks = Array.from({ length: end / gap + 1 }, (_, at) =>
      h("span", {}, h("span", {}, brief.format(at * gap))),
    );
    ticks.replaceChildren(...marks);
    shownEnd = end;
  }
  const groups = groupFlags(end);
  const firsts = String(groups.map(({ changes }) => changes[0]));
  if (shownFlags !== state.outline.flags || shownGroups !== firsts) {
    flags.replaceChildren(...groups.map(({ changes }) => flagButton(changes)));
    [shownFlags, shownGroups] = [state.outline.flags, firsts];
  }
  for (const [at, mark] of [...flags.querySelectorAll("button")].entries()) {
    mark.style.left = `${(100 * groups[at].share).toFixed(1)}%`;
  }
}
