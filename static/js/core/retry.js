/** Parts of the page are fetched after the rest, and one lost request must not leave it half built.
 * A network can lose one, and Chromium now and then cancels those that are on their way to a service worker. */

import { pin } from "./notices.js";

const PAUSES_MS = [200, 2000];

/** @template Part @param {() => Promise<Part>} load @returns {Promise<Part>} */
export async function retried(load, pauses = PAUSES_MS) {
  try {
    return await load();
  } catch (error) {
    if (!pauses.length) {
      pin("Part of the page did not load. Reload to try again.", "bad");
      throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, pauses[0]));
    return retried(load, pauses.slice(1));
  }
}
