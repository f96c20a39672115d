/** The side panel: the set-ups, the settings, and a line that explains the control under the pointer. */

import { control } from "../controls/control.js";
import { GROUPS } from "../controls/groups.js";
import { send } from "../core/connection.js";
import { button, h, slot } from "../core/dom.js";
import { RANK, setStatus } from "../core/notices.js";
import { activeRun, can, on, state } from "../core/state.js";
import { Measured, thisRun } from "../results/measured.js";

const SET_UPS = [
  [
    "vanishing-gradients",
    "Vanishing gradients",
    "Ten sigmoid layers starve the first of gradient. Cure it: choose ReLU.",
  ],
  [
    "exploding-gradients",
    "Exploding gradients",
    "Weights that start too large overflow at once. Cure it: choose He.",
  ],
  ["dying-relus", "Dying ReLUs", "At step 300 the rate jumps to 1 for 50 steps. Watch the dead ReLUs."],
];

/** @param {string} label @param {string} about @param {() => unknown} act */
const action = (label, about, act) => button(label, act, { "data-about": about, "aria-description": about });
/** @param {Change["action"]} name */
const act = (name) => () => send("act", { change: { action: name } });
/** @param {HTMLElement[]} buttons */
const row = (...buttons) => h("div", { class: "buttons" }, buttons);

const setUps = SET_UPS.map(([lesson, label, about]) => action(label, about, () => setUp(lesson, about)));

/** A set-up's hint is shown until its run is changed. @type {Measured<string>} */
const hint = new Measured(() => ({ ...thisRun(), link: activeRun().link, applied: state.outline.applied }), "hint");
const showHint = () => setStatus(RANK.hint, hint.value);
on("outline", showHint);

/** @param {string} lesson @param {string} words */
async function setUp(lesson, words) {
  await send("open_set_up", { lesson });
  hint.record(words);
  showHint();
}

const newSeed = () => send("set", { values: { seed: (state.outline.settings.seed + 1) % 2 ** 32 } });
/** @type {Record<string, HTMLElement>} */
const BUTTONS = {
  training: row(
    action("Redraw weights", "Draws new random weights at this step. The curves go on.", act("redraw")),
    action("New seed", "Starts again with other data points, weights and batches.", newSeed),
  ),
  regularise: row(
    action(
      "Restore the best checkpoint",
      "Goes on from the weights with the lowest validation loss.",
      act("restore_best"),
    ),
  ),
};

const groups = GROUPS.map(({ id, title, when, controls }) => {
  const body = h("div", { class: "stack", id: `${id}-controls` }, controls.map(control), BUTTONS[id]);
  const group = title
    ? h("details", { class: "group" }, h("summary", {}, title), body)
    : h("div", { class: "group" }, body);
  if (when) on("outline", () => Object.assign(group, { hidden: !(can("recipe") && when(state.outline)) }));
  return group;
});

const legend = h(
  "span",
  { class: "effects" },
  "A change keeps the weights, unless it",
  h(
    "span",
    {},
    h("span", { "data-effect": "redraws the weights" }, "redraws them"),
    " or ",
    h("span", { "data-effect": "starts a new run" }, "starts a new run"),
  ),
);
const explanation = h("p", { id: "explanation", class: "note", "aria-hidden": true }, legend);
const defaults = action("Back to the defaults", "Starts a new run with every setting as it was at first.", () =>
  send("open", { recipe: {} }),
);
defaults.className = "quiet note";
const heading = h("div", { class: "panel-title" }, h("h2", {}, "Break it"), defaults);
const breakIt = h("div", { class: "group", id: "set-ups" }, heading, row(...setUps));
const list = h("div", { id: "control-groups" }, breakIt, groups);
slot("controls").append(list, explanation);

/** @param {Element | null} element */
const explain = (element) =>
  explanation.replaceChildren(element?.closest("[data-about]")?.getAttribute("data-about") ?? legend);
for (const kind of ["pointerover", "focusin"])
  list.addEventListener(kind, ({ target }) => explain(/** @type {Element} */ (target)));
list.addEventListener("pointerleave", () => explain(document.activeElement));

/** Unfold a setting's control and put the focus on it. @param {string} key */
export function revealControl(key) {
  const element = list.querySelector(`[data-key="${CSS.escape(key)}"]`);
  element?.closest("details")?.setAttribute("open", "");
  element?.scrollIntoView({ block: "center" });
  /** @type {HTMLElement | null | undefined} */ (
    element?.querySelector("select, button, input:not([type=range])")
  )?.focus();
}
