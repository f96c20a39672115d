/** The side panel: five settings and Break it, with every other setting folded under them. */

import { action } from "../controls/action.js";
import { control } from "../controls/control.js";
import { applies, GROUPS } from "../controls/groups.js";
import { setUps } from "../controls/set-ups.js";
import "../controls/touch.js";
import { boot } from "../core/boot.js";
import { send } from "../core/connection.js";
import { h, slot } from "../core/dom.js";
import { reveal } from "../core/menu.js";
import { notify } from "../core/notices.js";
import { can, on, state } from "../core/state.js";
import { kept } from "../core/storage.js";

/** @param {Change["action"]} name */
const act = (name) => () => send("act", { change: { action: name } });
const newSeed = () => send("set", { values: { seed: (state.outline.settings.seed + 1) % 2 ** 32 } });

/** The button at the foot of a group. @type {Record<string, HTMLElement>} */
const ACTIONS = {
  network: action("Redraw weights", "Forgets what was learnt. The data and the curves go on.", act("redraw")),
  data: action("New seed", "Starts a new run, with other data points, weights and batches.", newSeed),
  regularise: action(
    "Restore the best checkpoint",
    "Goes on from the weights with the lowest validation loss.",
    act("restore_best"),
  ),
};

/** A fold stays as the user left it, also on later visits.
 * @param {string} title @param {boolean} isOpenAtFirst @param {HTMLElement[]} children */
function fold(title, isOpenAtFirst, ...children) {
  const isOpen = kept(localStorage, `fold ${title}`, isOpenAtFirst);
  const ontoggle = () => isOpen.set(element.open);
  /** @type {HTMLDetailsElement} */
  const element = h("details", { open: isOpen.get(), ontoggle }, h("summary", {}, title), children);
  return element;
}

const [main, ...others] = GROUPS.map(({ id, title, when, controls }) => {
  const body = h("div", { class: "stack", id: `${id}-controls` }, controls.map(control), ACTIONS[id]);
  const group = title ? Object.assign(fold(title, true, body), { className: "group" }) : body;
  if (when) on("outline", () => Object.assign(group, { hidden: !(can("recipe") && when(state.outline)) }));
  return group;
});

const all = fold("All settings", false, ...others);
// It opens at the foot of the panel, where its content would be out of sight.
all.children[0].addEventListener("click", () => requestAnimationFrame(() => all.open && all.scrollIntoView()));
slot("controls").append(h("div", { id: "control-groups" }, main, setUps, all));

export const UNUSED = "It does not apply to the present data and settings.";

/** Go to a setting's control, or say that it does not apply. @param {string} key @param {string} [label] */
export function revealControl(key, label = boot.settings[key].title) {
  const labels = [...slot("controls").querySelectorAll(`[data-key="${key}"]:not([hidden]) > label`)];
  const element = applies(key) && labels.find((each) => each.textContent === label)?.parentElement;
  if (element) goToControl(element);
  else notify(`${label}: ${boot.settings[key].description} ${UNUSED}`);
}

/** Unfold a control and put the focus on it. @param {Element} element */
export function goToControl(element) {
  reveal(element);
  element.scrollIntoView({ block: "center" });
  const input = element.querySelector("select, button, input:not([type=range])") ?? element;
  /** @type {HTMLElement} */ (input).focus();
}
