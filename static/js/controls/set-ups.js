/** Break it: three runs that fail in the textbook ways, and the way back from them. */

import { send } from "../core/connection.js";
import { button, h, icon } from "../core/dom.js";
import { RANK, setStatus } from "../core/notices.js";
import { activeRun, on, state } from "../core/state.js";
import { Measured, thisRun } from "../results/measured.js";
import { action } from "./action.js";

const SET_UPS = [
  {
    lesson: "vanishing-gradients",
    label: "Vanishing gradients",
    about: "Too many sigmoid layers",
    hint: "The gradient fades on its way back through ten sigmoid layers. To cure it, set Activation to ReLU.",
    path: "M2 13v.1M6 13v-1.5M10 13V8M14 13V3",
  },
  {
    lesson: "exploding-gradients",
    label: "Exploding gradients",
    about: "Starting weights too large",
    hint: "Weights that start too large overflow at once. To cure it, set Initialisation to He.",
    path: "M2 13c6 0 9-2 10-10M9.5 5L12 2.5 14 5.5",
  },
  {
    lesson: "dying-relus",
    label: "Dying ReLUs",
    about: "A spike in the learning rate",
    hint: "At step 300 the learning rate jumps to 1 for 50 steps. Watch for crosses on the network: they are dead units.",
    path: "M2.5 2.5h11v11h-11zM6 6l4 4M10 6l-4 4",
  },
];

/** A set-up's hint is shown until its run is changed. @type {Measured<string>} */
const shownHint = new Measured(
  () => ({ ...thisRun(), link: activeRun().link, applied: state.outline.applied }),
  "hint",
);
const showHint = () => setStatus(RANK.hint, shownHint.value);

const buttons = SET_UPS.map(({ lesson, label, about, hint, path }) => {
  const open = async () => {
    await send("open_set_up", { lesson });
    shownHint.record(hint);
    showHint();
  };
  return action(label, about, open, icon(path));
});

const defaults = button("Back to the defaults", () => send("open_first_run"), {
  class: "quiet note",
  title: "Starts a new run with every setting as it was on the first visit",
});
const heading = h("div", { class: "panel-title" }, h("h2", {}, "Break it"), defaults);
export const setUps = h("section", { id: "set-ups", class: "stack" }, heading, buttons);

on("outline", () => {
  showHint();
  // On the first run there is nothing to go back from.
  defaults.hidden = state.outline.active === 1 && !state.outline.flags.length;
});
