/** The Sweep tab trains many runs from the present settings, and holds the range test. */

import { complaint, Refusal } from "../core/connection.js";
import { button, errorLine, h, row, setText } from "../core/dom.js";
import { on, state } from "../core/state.js";
import { keptInTab } from "../core/storage.js";
import { addTab } from "../core/tabs.js";
import { panel } from "../panels/registry.js";
import { startMeasuring } from "../results/measuring.js";
import { boardPanel, progress, showSweep, sweep } from "../sweep/board.js";
import { addButton, axisList, countsRow, hint, request } from "../sweep/form.js";
import { rangeTest } from "../sweep/range-test.js";

const start = h("button", { class: "primary" }, "Run the sweep");
const cancel = button("Cancel", () => job?.cancel(), { hidden: true });
const problem = errorLine();
const foot = h("div", { class: "sweep-foot" }, countsRow, row(addButton, start, cancel));
const form = h("form", { class: "stack", onsubmit: submit }, axisList, foot, hint, problem);
addTab({ name: "sweep", label: "Sweep", order: 60 }).append(
  h("div", { class: "sweep" }, panel("sweep_form", "Vary", form).element, boardPanel, rangeTest),
);

/** The running sweep's fields are kept, so that it goes on after a reload. Its first report adds its recipe. */
const unfinished = keptInTab("unfinished sweep", /** @type {Jobs["sweep"]["fields"] | null} */ (null));
/** @type {ReturnType<typeof startMeasuring<"sweep">> | undefined} */
let job;

/** @param {SubmitEvent} event */
function submit(event) {
  event.preventDefault();
  if (job) return;
  try {
    const asked = request();
    unfinished.set(asked);
    runSweep(asked);
  } catch (error) {
    setText(problem, complaint(error));
  }
}

/** @param {Jobs["sweep"]["fields"]} asked */
async function runSweep(asked) {
  let under = asked.recipe ? sweep.last?.under : undefined;

  function begin() {
    if (!asked.recipe) under = sweep.conditions();
    return { ...asked, known: known().flatMap((cell, at) => (cell.words ? [at] : [])) };
  }

  /** @returns {SweepCell[]} */
  const known = () => (asked.recipe && sweep.last ? sweep.last.value.cells : []);

  /** The last sweep's results stay until this one's first report. @param {SweepReport} report */
  function take(report) {
    const [before, isNew] = [known(), !asked.recipe];
    const cells = report.cells.map((cell, at) => ("words" in cell ? cell : (before[at] ?? cell)));
    sweep.record({ ...report, cells }, under);
    if (isNew) unfinished.set(Object.assign(asked, { recipe: report.recipe }));
    showSweep(isNew);
  }

  setText(problem, "");
  job = startMeasuring("sweep", begin, take);
  setRunning(true);
  try {
    const report = await job.result;
    if (report) take(report);
    else if (asked.recipe && sweep.last) sweep.record({ ...sweep.last.value, cancelled: true }, under);
    unfinished.set(null);
  } catch (error) {
    // A sweep that has begun waits while the page follows a teacher.
    const waits = asked.recipe && error instanceof Refusal && error.reason === "Following";
    if (!waits) unfinished.set(null);
    setText(problem, complaint(error));
  } finally {
    job = undefined;
    showSweep();
    setRunning(false);
  }
}

on(["outline", "room"], () => {
  const asked = state.outline && !job && !state.following && unfinished.get();
  if (asked) runSweep(asked);
});

/** @param {boolean} running */
function setRunning(running) {
  const hadFocus = [start, cancel].some((one) => one === document.activeElement);
  start.hidden = running;
  cancel.hidden = progress.hidden = !running;
  progress.removeAttribute("value");
  if (hadFocus) (running ? cancel : start).focus();
}
