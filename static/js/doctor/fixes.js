/** The dialog that tries fixes on forks of the run, and applies the chosen one. */

import { complaint, send } from "../core/connection.js";
import { button, dialog, h, setText } from "../core/dom.js";
import { counted, whole } from "../core/format.js";
import { state } from "../core/state.js";
import { examine, MOVED_ON } from "./examine.js";

const findings = h("ol", { class: "findings" });
const progress = h("progress", { "aria-label": "Trials trained" });
const verdict = h("p", { role: "status" });
const results = h("div", { class: "stack" });
const sheet = dialog("Fixes", findings, verdict, progress, results);
sheet.classList.add("doctor");

/** The run waits meanwhile, so that a fix is applied to the very state that it was tried on.
 * @param {Finding[]} known */
export async function tryFixes(known) {
  const wasPlaying = state.clock.playing;
  listFindings(known);
  setText(verdict, "Reversing each suspect on a fork of this run…");
  progress.removeAttribute("value");
  progress.hidden = false;
  results.replaceChildren();
  sheet.returnValue = "";
  sheet.showModal();

  send("pause");
  const found = examine(sheet, "try_fixes", ({ done, total }) =>
    Object.assign(progress, { max: total, value: done }),
  );
  sheet.onclose = () => {
    if (wasPlaying && sheet.returnValue !== MOVED_ON) send("play");
  };
  try {
    const report = await found;
    if (report) show(report);
  } catch (error) {
    progress.hidden = true;
    setText(verdict, complaint(error));
  }
}

/** @param {Finding[]} found */
function listFindings(found) {
  findings.replaceChildren(...found.map(({ message }) => h("li", {}, message)));
  findings.hidden = !found.length;
}

/** @param {Fixes} report */
function show({ findings, trials, unchanged, fixes }) {
  listFindings(findings);
  progress.hidden = true;
  if (!fixes.length) {
    const opening = findings.length ? "" : "The doctor finds nothing wrong. ";
    const left = `Left alone, the run ends with ${unchanged.words} at step ${whole(unchanged.last)}.`;
    return setText(verdict, `${opening}None of ${counted(trials, "trial")} did clearly better. ${left}`);
  }
  setText(verdict, `The best of ${counted(trials, "trial")}, scored on the validation data:`);
  const unchangedRow = h(
    "tr",
    {},
    h("td", {}, "No change", h("div", { class: "note" }, `Left alone until step ${whole(unchanged.last)}`)),
    h("td", {}, unchanged.words),
    h("td"),
  );
  const head = h("tr", {}, h("th", {}, "Fix"), h("th", { colSpan: 2 }, "Result"));
  results.replaceChildren(h("table", { class: "fixes" }, head, fixes.map(row), unchangedRow));
  results.querySelector("button")?.focus();
}

/** @param {Fix} fix @param {number} index */
function row({ label, words, way, step, last, recipe }, index) {
  const start = { live: "From here", rewind: `Rewound to step ${whole(step)}`, restart: "From a new start" }[way];
  const apply = () =>
    send("apply_fix", { recipe, step, name: label }).then(
      () => sheet.close(MOVED_ON),
      (error) => setText(verdict, complaint(error)),
    );
  const id = `fix-${index}`;
  return h(
    "tr",
    {},
    h(
      "td",
      { id },
      label,
      h("div", { class: "note" }, last > step ? `${start}, until step ${whole(last)}` : start),
    ),
    h("td", {}, words),
    h("td", {}, button("Apply", apply, { class: index ? "" : "primary", "aria-describedby": id })),
  );
}
