/** An embedded page is a figure in someone else's page. It starts only when the reader scrolls to it. */

import { whenSeen } from "../core/dom.js";
import { retried } from "../core/retry.js";
import { isEmbedded } from "../core/storage.js";

/** Besides the settings, `controls=` in the address may name these. */
export const PARTS = { play: "Play and Reset", speed: "Speed", timeline: "Timeline" };
/** Of the two pictures, only one applies to any run. */
export const USUAL_PANELS = ["boundary", "mistakes", "loss"];

document.body.classList.toggle("embedded", isEmbedded);

/** This resolves when the page may start its workspace. */
export const inView = new Promise((resolve) => {
  if (!isEmbedded) return resolve(null);
  const arranged = retried(() => import("./figure.js"));
  whenSeen(document.documentElement, (seen) => seen && resolve(arranged));
});
