/** The controls of an assignment's locked settings are switched off. The workspace would refuse them in any case. */

import { boot } from "../core/boot.js";

/** @param {Rules | null | undefined} rules */
export function showLocks(rules) {
  document.body.classList.toggle("fixed-layers", Object.hasOwn(rules?.locked ?? {}, "model.hidden"));
  // No assignment allows other seeds or pretrained weights.
  for (const button of document.querySelectorAll(".other-start"))
    button.toggleAttribute("disabled", Boolean(rules));
  for (const control of document.querySelectorAll(".control[data-key]")) {
    const isLocked = Object.hasOwn(rules?.locked ?? {}, control.getAttribute("data-key") ?? "");
    if (isLocked === control.classList.contains("locked")) continue;
    control.classList.toggle("locked", isLocked);
    for (const input of control.querySelectorAll("input, select, button"))
      input.toggleAttribute("disabled", isLocked);
  }
}

/** @type {Record<string, string>} */
const SECTIONS = { data: "the inputs' preparation", model: "the network", train: "the training settings" };

/** Say what the teacher has locked, and what is always locked. @param {Assignment} assignment */
export function locksInWords({ locked, free }) {
  const list = (/** @type {string[]} */ keys) =>
    keys.map((key) => SECTIONS[key] ?? boot.settings[key].title).join(", ");
  const always = "The data and your seed are fixed, and no weight may be typed in.";
  const exceptions = free.length ? `, except for ${list(free)}` : "";
  return locked.length ? `Locked: ${list(locked)}${exceptions}. ${always}` : always;
}
