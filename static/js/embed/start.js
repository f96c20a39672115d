/** An embedded page costs nothing until the reader scrolls to it. */

import { whenSeen } from "../core/dom.js";
import { isEmbedded } from "../core/storage.js";

/** This resolves when the page may start its workspace. */
export const inView = new Promise((resolve) => {
  if (isEmbedded) whenSeen(document.documentElement, (seen) => seen && resolve(null));
  else resolve(null);
});
