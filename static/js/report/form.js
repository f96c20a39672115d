/** The form for a report, which opens from Export. The workspace writes the report, and the page draws its charts. */

import { complaint, send, startJob } from "../core/connection.js";
import { dialog, errorLine, h, setText } from "../core/dom.js";
import { state } from "../core/state.js";
import { keptInTab } from "../core/storage.js";
import { download, fileName } from "../files/download.js";
import { countTestLook, testLooks } from "../metrics/scores.js";
import { plotly } from "../plots/chart.js";
import { sweep } from "../sweep/board.js";

const ABOUT =
  "One HTML file that opens offline and prints well. It has the data, settings, curves, scores and mistakes " +
  "of the run on screen, with the compared runs, the last sweep on this data and the doctor’s findings.";

const draft = keptInTab("report", { title: "", notes: "" });
const keep = () => draft.set({ title: title.value, notes: notes.value });
const title = h("input", { type: "text", id: "report-title", maxLength: 200, oninput: keep });
const notes = h("textarea", { id: "report-notes", rows: 7, maxLength: 50_000, oninput: keep });
const [withTest, withRows] = [h("input", { type: "checkbox" }), h("input", { type: "checkbox" })];
const testChoice = h("label", { class: "row" }, withTest, "Score the test rows, which counts as a look at them");
const rowsChoice = h("label", { class: "row" }, withRows, "Show some of my rows, as in the worst mistakes");
const start = h("button", { class: "primary" }, "Download the report");
const progress = h("span", { class: "note", role: "status" });
const problem = errorLine();
const form = h(
  "form",
  { class: "stack report-form", onsubmit: submit },
  h("p", { class: "note" }, ABOUT),
  h("label", { for: title.id }, "Title"),
  title,
  h("label", { for: notes.id }, "Your notes"),
  notes,
  testChoice,
  rowsChoice,
  h("div", { class: "row" }, start, progress),
  problem,
);
const sheet = dialog("Report", form);

export function openReport() {
  const { settings, data } = state.outline;
  ({ title: title.value, notes: notes.value } = draft.get());
  testChoice.hidden = !data.rows.test;
  withTest.checked = testLooks() > 0;
  // Points that were typed or drawn are the user's own too. The recipe keeps them even after they are erased.
  const hasPoints = settings["data.points"].length || settings["data.erased"].length;
  rowsChoice.hidden = !(settings["data.digest"] || hasPoints);
  withRows.checked = false;
  setText(progress, "");
  setText(problem, "");
  sheet.showModal();
}

/** @param {SubmitEvent} event */
async function submit(event) {
  event.preventDefault();
  if (start.ariaDisabled) return;
  start.ariaDisabled = "true";
  setText(problem, "");
  setText(progress, "Writing the report…");
  try {
    await send("pause"); // so that the report and the page show the same step
    await send("arrive");
    const name = fileName("-report.html");
    const job = startJob("write_report", options());
    sheet.addEventListener("close", job.cancel, { once: true });
    const written = await job.result.finally(() => sheet.removeEventListener("close", job.cancel));
    if (written === null) return;
    download(new Blob([await drawn(written)], { type: "text/html" }), name);
    if (withTest.checked && !testChoice.hidden) countTestLook();
    setText(progress, `Downloaded ${name}.`);
  } catch (error) {
    setText(progress, "");
    setText(problem, complaint(error));
  } finally {
    start.ariaDisabled = null;
  }
}

/** @returns {Jobs["write_report"]["fields"]} */
function options() {
  // The query is left out, since it may hold a token. A page in a notebook has no address of its own.
  const address = location.protocol.startsWith("http") ? { address: location.origin + location.pathname } : {};
  return {
    title: title.value,
    notes: notes.value,
    rows: withRows.checked,
    test: withTest.checked,
    threshold: state.picked.threshold,
    sweep: lastSweep(),
    ...address,
  };
}

function lastSweep() {
  if (!sweep.last) return null;
  const { cells, measure, seeds, recipe } = sweep.last.value;
  const points = cells
    .filter((cell) => "words" in cell)
    .map(({ settings, score, words, failure }) => ({ settings, score, words, failure, measure, spread: null }));
  return points.length ? { points, seeds, recipe } : null;
}

/** Turn each figure into a picture, so that the file needs no script. @param {string} written */
async function drawn(written) {
  const [report, Plotly] = [new DOMParser().parseFromString(written, "text/html"), await plotly];
  for (const image of report.images) {
    if (!image.dataset.figure) continue;
    const [width, height] = ["width", "height"].map((name) => Number(image.getAttribute(name)));
    image.src = await Plotly.toImage(JSON.parse(image.dataset.figure), { format: "svg", width, height });
    delete image.dataset.figure;
  }
  return `<!doctype html>\n${report.documentElement.outerHTML}`;
}
