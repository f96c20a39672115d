/** The lessons that ship with nablab, fetched when they are first wanted. */

import { transport } from "../core/connection.js";

/** @template {keyof Resources} Name @param {Name} name */
export function fetchedOnce(name) {
  /** @type {Resources[Name] | undefined} */
  let content;
  return async () => (content ??= await transport.resource(name));
}

export const course = fetchedOnce("lessons");
export const assignments = fetchedOnce("assignments");
