/** This dialog takes a file, shows how it was read, and starts a run on it. */

import { boot } from "../core/boot.js";
import { complaint, fileOperation, send } from "../core/connection.js";
import { button, dialog, errorLine, h, row, setText, stack } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { openLink } from "../core/resume.js";
import { emit, on, state } from "../core/state.js";
import { isInNotebook } from "../core/storage.js";
import { change } from "./change.js";
import { preview } from "./preview.js";

/** @type {(keyof DataChoices)[]} */
const OF_THE_COLUMNS = ["target", "task", "group", "time", "kinds", "na_is_label"];
/** @type {(keyof DataChoices)[]} */
const OF_THE_CELLS = ["header", "separator", "encoding", "sheet"];
/** @type {(keyof DataChoices)[]} */
export const READING = [...OF_THE_COLUMNS, ...OF_THE_CELLS, "decimal", "day_first", "lines", "rules"];
/** Generated sequences have a length too, so it is not only a way to read a file. @type {(keyof DataChoices)[]} */
const CHOICES = [...READING, "length"];

const NEEDS_FILE =
  "This link’s run was made on someone’s own data, which a link never holds. Give the same file to open it.";

/** The file that is being read: its digest, the user's corrections, and the last report on it.
 * @type {{digest: string | null, choices: DataChoices, report: UploadReport | null}} */
let file = { digest: "", choices: {}, report: null };
/** A link that is waiting for its file. @type {string | null} */
let waitingLink = null;
let work = new AbortController();

const chooser = h("input", { type: "file", hidden: true, onchange: takeChosen });
const choose = button("Choose a file", () => chooser.click(), { class: "primary" });
const request = h("p", { class: "request" }, NEEDS_FILE);
const pasted = h("textarea", { rows: 3, "aria-label": "Paste a table", placeholder: "…or paste a table here" });
const readTyped = button("Read this table", () => take(new Blob([pasted.value])), { hidden: true });
pasted.addEventListener("input", () => Object.assign(readTyped, { hidden: !pasted.value.trim() }));
const FORMATS =
  "Tables: CSV, TSV or xlsx, zipped or not. Images: a zip of labelled pictures, npz, HDF5 or mat. Text: txt.";
const ways = row(choose, "or drop one anywhere on the page", chooser);
const dropZone = h("div", { class: "drop-zone stack" }, ways, h("p", { class: "note" }, FORMATS));
const PRIVACY = isInNotebook
  ? "Your file goes to the notebook's kernel, which keeps it until it stops."
  : boot.site
    ? "Your file never leaves this browser, which keeps it until a week has passed without use."
    : "Only you can open what you upload. It is deleted after a day without use.";
const SENDING = boot.site ? "Opening…" : "Uploading…";
const privacy = h("p", { class: "note" }, PRIVACY);
const intake = stack(request, dropZone, pasted, readTyped, privacy);
const understood = h("div", { class: "stack understood" });
const bar = h("progress", { max: 1, "aria-label": "Progress" });
const doing = h("span", { class: "note", role: "status" });
const progress = h("div", { class: "row", hidden: true }, bar, doing);
const problem = errorLine();
const train = button("Train on this", start, { class: "primary" });
const another = button("Use another file", () => openUpload());
const actions = h("div", { class: "row upload-actions" }, progress, another, train);
export const sheet = dialog("Your own data", intake, understood, problem, actions);
sheet.addEventListener("close", () => sheet.open || work.abort());

/** @param {boolean} hasFile */
function show(hasFile) {
  intake.hidden = hasFile;
  understood.hidden = train.hidden = another.hidden = !hasFile;
  sheet.classList.toggle("wide", hasFile);
  if (!sheet.open) sheet.showModal();
}

/** @param {string | null} [link] one that needs a file before it can open */
export function openUpload(link = null) {
  work.abort();
  waitingLink = link;
  request.hidden = !link;
  setText(problem, "");
  pasted.value = "";
  readTyped.hidden = true;
  show(false);
  choose.focus();
}

/** Cancel any work under way, and do this instead. If it fails, the dialog says why.
 * @param {(signal: AbortSignal) => Promise<unknown>} steps */
async function attempt(steps) {
  work.abort();
  const own = new AbortController();
  work = own;
  setText(problem, "");
  try {
    await steps(own.signal);
  } catch (error) {
    const words = complaint(error);
    if (!own.signal.aborted) setText(problem, words);
  } finally {
    if (work === own) progress.hidden = true;
  }
}

/** @param {string} text @param {number} [share] of the way, if that is known */
function report(text, share) {
  progress.hidden = false;
  setText(doing, text);
  if (share === undefined) bar.removeAttribute("value");
  else bar.value = share;
}

on("picturesDecoded", ({ done, total }) => {
  if (!progress.hidden)
    report(done < total ? "Decoding the pictures…" : "Reading…", done < total ? done / total : undefined);
});

function takeChosen() {
  if (chooser.files?.length) take(chooser.files[0]);
  chooser.value = "";
}

/** @param {Blob} content a file, or pasted text */
export function take(content) {
  if (content instanceof File && /\.(nablab|toml)$/i.test(content.name)) {
    sheet.close();
    return emit("runDropped", content);
  }
  openUpload(sheet.open ? waitingLink : null);
  return attempt(async (signal) => {
    report(SENDING, 0);
    const { digest } = await fileOperation("upload", {}, content, {
      signal,
      progress: (share) => report(SENDING, share),
    });
    if (waitingLink) return openWaitingLink(waitingLink, signal, "that is not the file that the run was made on");
    file = { digest, choices: {}, report: null };
    await read(signal).catch((error) => {
      if (signal.aborted || !(content instanceof File && /\.(txt|md)$/i.test(content.name))) throw error;
      file.choices = { task: "text" }; // it is not a table
      return read(signal);
    });
    train.focus();
  });
}

/** Open a link that needs a file. The dialog asks for the file unless this visitor has uploaded it.
 * @param {string} link */
export function openOwnLink(link) {
  openUpload(link);
  return attempt((signal) => openWaitingLink(link, signal, ""));
}

/** @param {string} link @param {AbortSignal} signal @param {string} ifAbsent */
async function openWaitingLink(link, signal, ifAbsent) {
  report("Reading…");
  const { found } = await fileOperation("link", { link }, null, { signal });
  if (!found) return setText(problem, ifAbsent && sentence(ifAbsent));
  sheet.close();
  await openLink(link);
}

/** Show how the run's own file was read, to be corrected. */
export function reviewUpload() {
  const { settings } = state.outline;
  const choices = Object.fromEntries(CHOICES.map((key) => [key, settings[`data.${key}`]]));
  file = { digest: settings["data.digest"], choices, report: null };
  waitingLink = null;
  understood.replaceChildren();
  show(true);
  attempt(read);
}

/** @param {DataChoices} changes */
function correct(changes) {
  const wasText = file.choices.task === "text";
  if ("task" in changes && (changes.task === "text") !== wasText) file.choices = { rules: file.choices.rules };
  if ("lines" in changes) delete file.choices.length;
  // Reading the cells differently can change the columns, and a new target can change the task.
  /** @type {(keyof DataChoices)[]} */
  const stale = OF_THE_CELLS.some((key) => key in changes) ? OF_THE_COLUMNS : "target" in changes ? ["task"] : [];
  for (const key of wasText ? [] : stale) delete file.choices[key];
  if ("sheet" in changes) delete file.choices.header;
  Object.assign(file.choices, changes);
  attempt(read);
}

/** @param {AbortSignal} signal */
async function read(signal) {
  train.disabled = true;
  report("Reading…");
  try {
    file.report = await fileOperation("read", { data: { digest: file.digest, ...file.choices } }, null, { signal });
    train.disabled = false;
  } finally {
    if (!signal.aborted) redraw();
  }
}

function redraw() {
  const focused = understood.contains(document.activeElement) && document.activeElement?.id;
  const scrolled = understood.querySelector(".scrolling")?.scrollLeft ?? 0;
  understood.replaceChildren(...preview(file.report, file.choices, correct));
  show(true);
  understood.querySelector(".scrolling")?.scrollTo(scrolled, 0);
  if (focused) document.getElementById(focused)?.focus();
}

function start() {
  return attempt(async () => {
    // The run may have this file already, read in another way, so every reading setting is given.
    const unset = Object.fromEntries(CHOICES.map((key) => [key, boot.settings[`data.${key}`].default]));
    const settings = Object.entries({ ...unset, digest: file.digest, ...file.report?.settings });
    report("Preparing…");
    const values = Object.fromEntries(settings.map(([key, value]) => [`data.${key}`, value]));
    await change(values).catch(async (error) => {
      if (error.reason !== "MissingUpload") throw error;
      // Another tab's preview of the same file has taken this one's place.
      await fileOperation("read", { data: Object.fromEntries(settings) });
      await change(values);
    });
    await send("play");
    sheet.close();
  });
}
