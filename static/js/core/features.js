/** Each file in features/ adds its own part of the page. */

import { boot } from "./boot.js";
import { retried } from "./retry.js";
import { can, on, state } from "./state.js";
import { isEmbedded } from "./storage.js";

/** @param {string[]} paths */
const load = (paths) =>
  Promise.all(paths.map((path) => retried(() => import(new URL(path, document.baseURI).href))));

const LONGEST_WAIT_MS = 1000;
const firstPicture = new Promise((resolve) => {
  on("view", () => setTimeout(resolve, 50));
  setTimeout(resolve, LONGEST_WAIT_MS);
});

/** These work for any source. The others need a recipe. */
const FOR_ANY_SOURCE = /\/(doctor|health|more|network|script|theme)\.js$/;
/** A figure in another page joins no class, and takes no file or pasted link. */
const NOT_IN_A_FIGURE = /\/(class|own-data|share)\.js$/;
const features = boot.features.filter((path) => !(isEmbedded && NOT_IN_A_FIGURE.test(path)));
const outlined = new Promise((resolve) => on("outline", () => resolve(null)));

/** The first screen's features come first, so that nothing holds up the first picture. */
export const featuresLoaded = load(boot.firstFeatures)
  .then(() => Promise.all([firstPicture, outlined]))
  .then(() => load(features.filter((path) => can("recipe") || FOR_ANY_SOURCE.test(path))));

// The style sheet hides each element whose `data-needs` names an ability that is not listed here.
on("outline", () => {
  document.body.dataset.abilities = state.outline.abilities.join(" ");
});
