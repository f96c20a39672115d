/** The Export dialog saves and loads a run, and downloads its model, curves and pictures. */

import { complaint, fileOperation, send } from "../core/connection.js";
import { button, dialog, errorLine, h, insert, row, setText, slot } from "../core/dom.js";
import { percent, short, whole } from "../core/format.js";
import { on, state } from "../core/state.js";
import { Watch } from "../core/watch.js";
import { take } from "../data/upload.js";
import { download, fileName, slug } from "../files/download.js";
import { allPanels, revealPanel } from "../panels/registry.js";
import { FORMATS } from "../panels/saving.js";
import { openReport } from "../report/form.js";

const DATA_FILES = /\.(csv|tsv|tab|xlsx|npz|h5|hdf5|mat|gz|tgz|tar)$/i;
// A gap is clear if it is this share of the chance loss, or of the best loss.
const CLEAR_GAP = { ofChance: 0.05, ofBest: 0.25 };
const SOLVED = 0.001; // of the chance loss; a smaller gap is the jitter of a solved problem

const chooser = h("input", { type: "file", hidden: true, "data-testid": "load-file", onchange: loadChosen });
const withRows = h("input", { type: "checkbox" });
const rowsChoice = h("label", { class: "row" }, withRows, "Include my rows, so that the scripts can retrain");
const rowsWarning = h("p", { class: "warning" }, "The saved file includes the rows of your data.");
const betterWords = h("p", { class: "warning" });
const restore = () => attempt(() => send("pause").then(() => send("act", { change: { action: "restore_best" } })));
const better = h("div", { class: "row", hidden: true }, betterWords, button("Use those weights", restore));
const pictures = h("div", { class: "row" });
const progress = h("p", { class: "note", role: "status" });
const problem = errorLine();

const sheet = dialog(
  "Export",
  section(
    "This run",
    "One .nablab file with the recipe, weights, curves and checkpoints. Training goes on from it.",
    row(
      offer("Save", ".nablab", () => fileOperation("save", {}), "primary"),
      button("Load…", () => chooser.click(), { title: "A saved run, or a recipe in TOML or JSON" }),
      chooser,
    ),
    rowsWarning,
  ),
  section(
    "A report",
    "One HTML file to print or hand in, with the results and your notes.",
    row(button("Write a report…", writeReport)),
  ),
  section(
    "The trained model",
    "Keras and PyTorch scripts with the present weights and the preprocessing.",
    row(
      offer("Model as zip", "-model.zip", () => fileOperation("export", { rows: withRows.checked })),
      button("Show the Keras code", showCode),
    ),
    rowsChoice,
    better,
  ),
  section(
    "Curves",
    "Losses, gradient norms and dead units by step, for every run on the charts.",
    row(offer("Curves as CSV", "-curves.csv", () => fileOperation("curves", {}))),
  ),
  section(
    "Pictures as PNG",
    "Those now on screen. Each panel’s ⋯ menu also saves SVG, and its numbers as CSV.",
    pictures,
  ),
  progress,
  problem,
);

new Watch(sheet, "readings", () => ({}), offerBetter);

/** A run that has overfitted is easily exported by mistake. @param {Measurements} now */
function offerBetter({ best, validation: { loss } }) {
  const { chance } = state.outline;
  const ofBest = Math.max(CLEAR_GAP.ofBest * (best?.loss ?? 0), SOLVED * chance);
  const clear = Math.min(CLEAR_GAP.ofChance * chance, ofBest);
  better.hidden = !best || (loss ?? Infinity) - best.loss <= clear;
  if (!best) return;
  const then = `${short(best.loss)} at step ${whole(best.step)}`;
  setText(betterWords, `The validation loss is ${short(loss)} now, and was ${then}.`);
}

/** @param {string} title @param {string} about @param {HTMLElement[]} children */
function section(title, about, ...children) {
  const heading = [h("h3", {}, title), h("p", { class: "note" }, about)];
  return h("section", { class: "stack export-part" }, heading, children);
}

/** Return a button that downloads a file.
 * @param {string} label @param {string} ending @param {() => Promise<Blob>} make */
function offer(label, ending, make, style = "") {
  const deliver = async () => {
    const name = fileName(ending);
    setText(progress, "Preparing the file…");
    download(await make(), name);
    setText(progress, `Downloaded ${name}.`);
  };
  return button(label, () => attempt(deliver), { class: style });
}

/** A refusal is shown in the dialog, since a notice would be behind it. @param {() => Promise<unknown>} work */
async function attempt(work) {
  setText(problem, "");
  try {
    await work();
  } catch (error) {
    setText(progress, "");
    setText(problem, complaint(error));
  }
}

/** Only what is on screen is kept up to date. @param {import("../panels/registry.js").Panel} panel */
function isOnScreen({ element }) {
  const { top, bottom, width } = element.getBoundingClientRect();
  return width > 0 && bottom > 0 && top < innerHeight;
}

function open() {
  const own = Boolean(state.outline.settings["data.digest"]);
  rowsWarning.hidden = rowsChoice.hidden = !own;
  withRows.checked = false;
  const offers = allPanels()
    .filter(isOnScreen)
    .map((each) => offer(each.title, `-${slug(each.title)}.png`, () => FORMATS.png(each)));
  pictures.replaceChildren(...offers);
  setText(progress, "");
  setText(problem, "");
  if (!sheet.open) sheet.showModal();
}

function writeReport() {
  sheet.close();
  openReport();
}

function showCode() {
  sheet.close();
  revealPanel("keras");
}

function loadChosen() {
  const file = chooser.files?.[0];
  if (file) load(file).finally(() => Object.assign(chooser, { value: "" }));
}

/** @param {File} file */
function load(file) {
  if (DATA_FILES.test(file.name)) {
    sheet.close();
    return Promise.resolve(take(file));
  }
  open();
  /** @param {number} share */
  const report = (share) => setText(progress, share < 1 ? `Uploading, ${percent(share)}…` : "Checking the file…");
  return attempt(async () => {
    await fileOperation("load", { name: file.name }, file, { progress: report });
    sheet.close();
  });
}

on("runDropped", load);
insert(slot("actions"), button("Export", open, { class: "quiet" }), 20);
