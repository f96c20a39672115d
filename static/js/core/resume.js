/** The tab keeps a restore point, which brings its runs back after a reload or a restart. It also writes the address. */

import { showDemonstration } from "../share/demonstration.js";
import { Refusal, send, workspace } from "./connection.js";
import { featuresLoaded } from "./features.js";
import { notify } from "./notices.js";
import { activeRun, can, emit, isConcealed, isMoving, on, state } from "./state.js";
import { isEmbedded, isInNotebook, keptInTab, linkBase } from "./storage.js";

/** @typedef {Messages["restore"]["fields"]} RestorePoint */

const PLAYING_MS = 1000; // how old the stored restore point of a moving run may be
const SETTLED_MS = 300; // how long a link must stay the same before it becomes the address

const storedPoint = keptInTab("memento", /** @type {RestorePoint | null} */ (null));
/** The address as the page last wrote or opened it. Any other is a link that the user wants opened. */
const knownHash = keptInTab("known-hash", /** @type {string | null} */ (null));
/** The link of a demonstration stays in the address bar for as long as it describes the run on screen. */
const demonstration = keptInTab("demonstration", { hash: "", run: 0, link: "", step: 0 });
/** The latest outline and clock of this tab's own runs. @type {{outline: FullOutline, clock: Clock} | null} */
let own = null;
let storedAt = -Infinity;
let comingHash = "";
let timer = 0;

// The address may move on while a reload begins, so after one it can be a little older than the known one.
const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
if (arrival?.type === "reload" && knownHash.get() !== null) knownHash.set(location.hash);

const hasNewLink = () => location.hash.length > 1 && location.hash !== knownHash.get();
/** Whether this page was loaded to open a link. */
export const cameForLink = hasNewLink();

/** On a new connection, restore the tab's runs, and then open any new link in the address. */
export function resume() {
  remember();
  const point = storedPoint.get();
  if (point) restore(point);
  openAddress();
}

/** @param {RestorePoint} point */
async function restore(point) {
  try {
    await send("restore", point);
  } catch (error) {
    if (state.connection === "lost") return; // the next connection tries again
    const lost = point.runs.find((run) => run.id === point.active);
    const isBack = state.outline?.runs.some((run) => run.link === lost?.link);
    if (!lost || isBack) throw error;
    await refused(`#step=${lost.step}&${lost.link}`, error);
    // The upload dialog speaks only of the run that was on screen, and the error names the others.
    if (point.runs.length > 1) throw error;
  }
}

/** A link may need a file that is missing. That is not an error: the upload dialog asks for the file.
 * @param {string} link @param {unknown} error */
async function refused(link, error) {
  await featuresLoaded;
  emit("linkRefused", { link, error });
  if (!(error instanceof Refusal && error.reason === "MissingUpload")) throw error;
}

function openAddress() {
  if (hasNewLink()) openLink(location.hash);
  knownHash.set(location.hash);
  comingHash = location.hash;
}

/** Open a nablab link or a TensorFlow Playground link. @param {string} link */
export async function openLink(link) {
  try {
    const opened = await send("open_link", { link });
    if (opened.notes.length) notify(opened.notes.join(" "));
    showDemonstration(opened);
    const [hash] = link.match(/#(\w+=\d+&)*show=[\w-]+&recipe=\d+\.[\w-]+/) ?? [""];
    const { active } = state.outline;
    demonstration.set({ hash, run: active, link: activeRun().link, step: state.clock.places[active].step });
    planAddress();
  } catch (error) {
    await refused(link, error);
  }
}

/** Return a link to the run on screen at this step, or null if its recipe is too large for one. */
export function presentLink() {
  const link = activeRun()?.link;
  const { step, furthest } = state.clock.places[state.outline.active];
  const future = furthest > step ? `furthest=${furthest}&` : "";
  return link ? new URL(`#step=${step}&${future}${link}`, linkBase()) : null;
}

function remember() {
  if (!own) return;
  const { outline, clock } = own;
  const runs = outline.runs.map(({ differences, comparable, charted, flags, stretches, ...info }) => {
    const { step, furthest } = clock.places[info.id];
    return { ...info, step, furthest };
  });
  const { playing, speed, until, stop } = clock;
  const { archive, active } = outline;
  storedPoint.set({ origin: workspace, runs, shelf: archive, active, playing, speed, until, stop });
  storedAt = performance.now();
}

/** Browsers keep every address in their history, so the address of a moving run has no step. */
function hashOnScreen() {
  const link = presentLink();
  if (!link || isConcealed()) return "";
  const [opened, { active }] = [demonstration.get(), state.outline];
  const isAsOpened = isMoving() || opened.step === state.clock.places[active].step;
  if (opened.hash && opened.run === active && opened.link === activeRun().link && isAsOpened) return opened.hash;
  return isMoving() ? `#${activeRun()?.link}` : link.hash;
}

function planAddress() {
  const hash = hashOnScreen();
  if (hash === comingHash || isEmbedded || isInNotebook) return;
  comingHash = hash;
  clearTimeout(timer);
  timer = setTimeout(writeAddress, SETTLED_MS);
}

function writeAddress() {
  // An address that the user has just typed is left for `openAddress`.
  if (location.hash !== knownHash.get() || location.hash === comingHash) return;
  history.replaceState(null, "", comingHash || location.pathname);
  knownHash.set(comingHash);
}

on(["outline", "clock"], () => {
  if (state.following || !can("recipe")) return;
  const isNew = own?.outline !== state.outline;
  own = { outline: state.outline, clock: state.clock };
  if (isNew || !(isMoving() || state.clock.replay) || performance.now() > storedAt + PLAYING_MS) remember();
  planAddress();
});
addEventListener("pagehide", remember);
addEventListener("hashchange", openAddress);
