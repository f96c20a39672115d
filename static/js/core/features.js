/** Each file in features/ adds its own part of the page. */

import { boot } from "./boot.js";
import { on } from "./state.js";

/** @param {string[]} paths */
const load = (paths) => Promise.all(paths.map((path) => import(new URL(path, document.baseURI).href)));

const PATIENCE_MS = 1000;
const firstPicture = new Promise((resolve) => {
  on("view", () => setTimeout(resolve, 50));
  setTimeout(resolve, PATIENCE_MS);
});

/** The first screen's features come first, so that nothing holds up the first picture. */
export const featuresLoaded = load(boot.firstFeatures)
  .then(() => firstPicture)
  .then(() => load(boot.features));
