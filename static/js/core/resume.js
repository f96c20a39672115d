/** The address bar, and the memento with which this tab brings its runs back after a reload or a restart. */

import { Refusal, send } from "./connection.js";
import { featuresLoaded } from "./features.js";
import { notify } from "./notices.js";
import { emit, isConcealed, on, state } from "./state.js";

// The address moves on while a reload begins, so after one it may be a little older than the one noted.
const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
const noted = sessionStorage.getItem("hash");
let written = noted !== null && arrival?.type === "reload" ? location.hash : (noted ?? "");
let writtenAt = -Infinity;
let timer = 0;

/** The first words on a new connection. */
export function resume() {
  if (state.clock) remember();
  const memento = sessionStorage.getItem("memento");
  if (memento) restore(JSON.parse(memento));
  openAddress();
}

/** @param {{runs: {id: number, link: string, step: number}[], active: number}} memento */
async function restore(memento) {
  try {
    await send("restore", memento);
  } catch (error) {
    const lost = memento.runs.find((run) => run.id === memento.active);
    const isBack = state.outline?.runs.some((run) => run.link === lost?.link);
    if (!lost || isBack) throw error;
    await refused(`#step=${lost.step}&${lost.link}`, error);
  }
}

/** A link to someone's own data is no fault: the upload dialog hears of it, and asks for the file.
 * @param {string} link @param {unknown} error */
async function refused(link, error) {
  await featuresLoaded;
  emit("linkRefused", { link, error });
  if (!(error instanceof Refusal && error.reason === "MissingUpload")) throw error;
}

function openAddress() {
  if (location.hash.length > 1 && location.hash !== written) openLink(location.hash);
  written = location.hash;
}

/** Open a nablab link or a TensorFlow Playground link. @param {string} link */
export async function openLink(link) {
  try {
    const notes = await send("open_link", { link });
    if (notes.length) notify(notes.join(" "));
  } catch (error) {
    await refused(link, error);
  }
}

/** A link to the run on screen, at this step; or null if its recipe is too large for one. */
export function presentLink() {
  const link = state.outline.runs.find((run) => run.id === state.outline.active)?.link;
  const { step } = state.clock.places[state.outline.active];
  return link ? new URL(`#step=${step}&${link}`, location.href) : null;
}

function remember() {
  if (state.following) return;
  writtenAt = performance.now();
  const { outline, clock } = state;
  const runs = outline.runs.map(({ differences, comparable, ...label }) => {
    const { step, furthest } = clock.places[label.id];
    return { ...label, step, furthest };
  });
  const memento = { runs, active: outline.active, playing: clock.playing, speed: clock.speed, until: clock.until };
  sessionStorage.setItem("memento", JSON.stringify(memento));
  // An address that the user has just typed is left for `openAddress`.
  if (location.hash !== written) return;
  written = isConcealed() ? "" : (presentLink()?.hash ?? "");
  history.replaceState(null, "", written || location.pathname);
  sessionStorage.setItem("hash", written);
}

/** Remember now, unless that was done within the last `gap` milliseconds. @param {number} gap */
function rememberSoon(gap) {
  clearTimeout(timer);
  const wait = writtenAt + gap - performance.now();
  if (wait > 0) timer = setTimeout(remember, wait);
  else remember();
}

// Browsers limit how often the address may change.
on("clock", () => rememberSoon(state.clock.playing ? 1000 : 300));
on("outline", () => rememberSoon(300));
addEventListener("hashchange", openAddress);
