/** The Sweep tab: many runs from the present settings, and the range test. */

import { complaint, startJob } from "../core/connection.js";
import { button, h, panel, setText } from "../core/dom.js";
import { counted, whole } from "../core/format.js";
import { addTab } from "../core/tabs.js";
import { addButton, fields, request } from "../sweep/form.js";
import { rangeTest } from "../sweep/range-test.js";
import { failureMap, ranking } from "../sweep/results.js";

/** @typedef {import("../sweep/results.js").Report} Report */

const start = h("button", { class: "primary" }, "Run the sweep");
const cancel = button("Cancel", () => job?.cancel(), { hidden: true });
const problem = h("p", { class: "error", role: "alert" });
const form = h(
  "form",
  { class: "stack", onsubmit: sweep },
  fields,
  problem,
  h("div", { class: "row" }, start, cancel, addButton),
);
const progress = h("progress", { "aria-label": "Runs trained", hidden: true });
const INVITATION =
  "Each cell is a new run from the present settings, coloured by its result and marked with how it failed. " +
  "Two settings make a map; any other sweep makes a ranking.";
const board = h("div", { class: "sweep-board", tabIndex: 0, role: "region", "aria-label": "Sweep results" });
board.append(h("p", { class: "note" }, INVITATION));
const results = panel("Failure map", progress, board);
addTab({ name: "sweep", label: "Sweep", order: 60 }).append(
  h("div", { class: "sweep" }, panel("Vary", form).element, results.element, rangeTest),
);

/** @type {ReturnType<typeof startJob> | undefined} */
let job;

/** @param {SubmitEvent} event */
async function sweep(event) {
  event.preventDefault();
  if (job) return;
  setText(problem, "");
  try {
    const asked = request();
    const show = display(asked.vary.length === 2 && !asked.draws);
    job = startJob("sweep", asked, show);
    setRunning(true);
    const report = await job.result;
    if (report) show(report);
    else results.note.append(" Cancelled.");
  } catch (error) {
    setText(problem, complaint(error));
  } finally {
    job = undefined;
    setRunning(false);
  }
}

/** @param {boolean} running */
function setRunning(running) {
  const hadFocus = [start, cancel].some((one) => one === document.activeElement);
  start.hidden = running;
  cancel.hidden = progress.hidden = !running;
  progress.removeAttribute("value");
  if (hadFocus) (running ? cancel : start).focus();
}

/** The last sweep's results stay until this one's first report. @param {boolean} isMap */
function display(isMap) {
  /** @type {{element: HTMLElement, update: (report: Report) => void} | undefined} */
  let view;
  return (/** @type {Report} */ report) => {
    if (!view) {
      view = (isMap ? failureMap : ranking)(report);
      board.replaceChildren(view.element);
      setText(results.heading, isMap ? "Failure map" : "Ranking");
    }
    view.update(report);
    const { done, total, measure, recipe } = report;
    Object.assign(progress, { max: total, value: done });
    const scored = `Validation ${measure} after ${counted(recipe.steps, "step")}.${isMap ? " Click to open a run." : ""}`;
    setText(results.note, done < total ? `${whole(done)} of ${counted(total, "run")}.` : scored);
  };
}
