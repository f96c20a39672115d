/** These functions name a file and hand it to the user. */

import { h } from "../core/dom.js";
import { activeRun, isMoving, state } from "../core/state.js";

const KEEP_MS = 60_000;

/** @param {Blob} content @param {string} name */
export function download(content, name) {
  const href = URL.createObjectURL(content);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_MS);
}

/** Name a file after the run on screen and, if that is at rest, its step. @param {string} ending */
export function fileName(ending) {
  const step = isMoving() ? "" : `-step-${state.clock.step}`;
  return `${slug(activeRun().title).replace(/-step-\d+$/, "") || "run"}${step}${ending}`;
}

/** @param {string} text */
export const slug = (text) => (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join("-");
