/** The doctor's sentence in the status line, the chart that shows it, and its two buttons. */

import { button, insert, needing, slot } from "../core/dom.js";
import { whole } from "../core/format.js";
import { RANK, setStatus } from "../core/notices.js";
import { can, emit, on } from "../core/state.js";
import { Findings } from "../doctor/findings.js";
import { tryFixes } from "../doctor/fixes.js";
import { openPostMortem } from "../doctor/post-mortem.js";
import { isDoctorQuiet } from "../lessons/guidance.js";
import { findPanel } from "../panels/registry.js";

const PANELS = { loss: "loss", gradient: "gradients", dead: "dead", boundary: "boundary" };

/** @type {Element | undefined} */
let highlighted;

const findings = new Findings(slot("status-line"), show);
const postMortem = button("Post-mortem", () => openPostMortem(inWords(findings.current ?? [])), { hidden: true });
const fixes = button("Try fixes", () => tryFixes(findings.current ?? []), {
  title: "Train possible cures, and rank them",
});
insert(slot("status-actions"), needing("recipe", postMortem), 20);
insert(slot("more"), needing("recipe", fixes), 30);

/** Give the first finding, and say so if its cause was looked for in vain. @param {Finding[]} found */
function inWords(found) {
  const said = found.filter(({ kind }) => kind !== "diverged");
  return said.flatMap(({ kind, message }, at) => (at === 0 || kind === "unexplained" ? [message] : [])).join(" ");
}

/** Say what to try next. A script has no such button, and Present shows none. @param {Finding[]} found */
function advice(found) {
  if (!can("recipe") || document.body.classList.contains("presenting")) return "";
  const [{ kind, settings }] = found;
  return kind === "too_few_steps" && !settings.length ? " Let it train on." : " Next, press Try fixes.";
}

function showSentence() {
  const found = findings.current ?? [];
  const overflow = found.find(({ kind }) => kind === "diverged");
  // The sentence stays while the run trains on, and its figures then differ from the charts'.
  const when = found.length && !overflow && can("recipe") ? ` (As of step ${whole(found[0].step)}.)` : "";
  const words = inWords(found) && inWords(found) + when + advice(found);
  setStatus(RANK.doctor, words, "warn");
  // The status line says only that the run has halted. The doctor's message also says why.
  setStatus(RANK.halted + 1, overflow && words ? `${overflow.message} ${words}` : null, "bad");
}
on("panels", showSentence);

/** @param {Finding[] | null} found */
function show(found) {
  showSentence();
  const overflow = found?.find(({ kind }) => kind === "diverged");
  postMortem.hidden = !overflow;
  // A healthy run is offered nothing, but the user can still ask.
  const place = slot(found?.length ? "status-actions" : "more");
  if (fixes.parentElement !== place) insert(place, fixes, 30).classList.toggle("primary", Boolean(found?.length));
  emit("findings", found);

  const first = found?.find(({ kind }) => kind !== "diverged");
  const chart = first && findPanel(PANELS[first.chart])?.element;
  if (chart === highlighted) return;
  highlighted?.classList.remove("highlighted");
  chart?.classList.add("highlighted");
  highlighted = chart;
}

/** For lessons and drills, where the learner is to find the fault. @param {boolean} quiet */
export function silenceDoctor(quiet) {
  fixes.hidden = quiet;
  findings.silence(quiet);
}

silenceDoctor(isDoctorQuiet());
on("guide", () => silenceDoctor(isDoctorQuiet()));
