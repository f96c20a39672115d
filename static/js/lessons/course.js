/** The lessons that ship with nablab, fetched when they are first wanted. */

import { Refusal } from "../core/connection.js";

/** @param {string} path @returns {() => Promise<Json>} */
export function fetchedOnce(path) {
  /** @type {Json} */
  let content;
  return async () => {
    const response = content ? null : await fetch(path).catch(() => null);
    if (response?.ok) content = await response.json();
    if (!content) throw new Refusal("the server cannot be reached", "Disconnected");
    return content;
  };
}

/** By name, in order. @type {() => Promise<Record<string, Lesson>>} */
export const course = fetchedOnce("lessons");
