/** The doctor's sentence in the status line, the chart that shows it, and its two buttons. */

import { button, insert, needing, slot } from "../core/dom.js";
import { RANK, setStatus } from "../core/notices.js";
import { on } from "../core/state.js";
import { Watch } from "../core/watch.js";
import { tryFixes } from "../doctor/fixes.js";
import { openPostMortem } from "../doctor/post-mortem.js";
import { isDoctorQuiet } from "../lessons/guidance.js";

/** @type {Record<string, string>} */
const CHARTS = { loss: "loss-chart", gradient: "gradient-chart", dead: "dead-chart", boundary: "boundary" };

/** @type {Finding[]} */
let findings = [];
let silenced = false;
/** @type {Element | null | undefined} */
let highlighted;

const cause = () => findings.find(({ kind }) => kind !== "diverged");
const postMortem = button("Post-mortem", () => openPostMortem(cause()?.message ?? ""), { hidden: true });
const fixes = button("Try fixes", () => tryFixes(findings), { title: "Train possible cures, and rank them" });
insert(slot("status-actions"), needing("recipe", postMortem), 20);
insert(slot("status-actions"), needing("recipe", fixes), 30);

const watch = new Watch(slot("status-line"), "diagnosis", () => (silenced ? null : {}), show);

/** @param {Finding[]} found */
function show(found) {
  findings = found;
  const [first, overflow] = [cause(), findings.find(({ kind }) => kind === "diverged")];
  setStatus(RANK.doctor, first?.message ?? null, "warn");
  // The status line says only that the run has halted. The doctor's message also says why.
  setStatus(RANK.halted + 1, overflow && first ? `${overflow.message} ${first.message}` : null, "bad");
  postMortem.hidden = !overflow;
  fixes.classList.toggle("primary", findings.length > 0);

  const chart = first && document.querySelector(`[data-testid="${CHARTS[first.chart]}"]`)?.closest(".panel");
  if (chart === highlighted) return;
  highlighted?.classList.remove("highlighted");
  chart?.classList.add("highlighted");
  highlighted = chart;
}

/** For lessons and drills, where the learner is to find the fault. @param {boolean} quiet */
export function silenceDoctor(quiet) {
  silenced = fixes.hidden = quiet;
  if (quiet) show([]);
  watch.refresh();
}

silenceDoctor(isDoctorQuiet());
on("guide", () => silenceDoctor(isDoctorQuiet()));
