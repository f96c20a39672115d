/** A watched script's tab, its sentence in the status line, and the panels that it cannot fill. */

import { h, slot } from "../core/dom.js";
import { short, whole } from "../core/format.js";
import { RANK, setStatus } from "../core/notices.js";
import { on, state } from "../core/state.js";
import { addTab } from "../core/tabs.js";
import { Readout, Watch } from "../core/watch.js";
import "../features/health.js";
import { findPanel } from "../panels/registry.js";
import "./boundary.js";
import { findingsPanel, showFindings, showNotes } from "./findings.js";
import { loggedPanels } from "./logged.js";
import { modulesPanel, weightsChart } from "./modules.js";
import { offerFixes, showControls } from "./steering.js";

const OF_GRADIENTS = ["gradients", "gradient_history", "gradient_sizes"];
const OF_ACTIVATIONS = ["spread", "activations"];
const OF_STUCK_UNITS = ["dead", "dead_history", "life"];

const tab = addTab({ name: "script", label: "Script", order: 5 });
tab.append(
  h("div", { class: "stack" }, findingsPanel.element, loggedPanels, modulesPanel.element, weightsChart.element),
);

const script = new Readout(slot("status-line"), "script", () => ({}), show);
const showAgain = () => script.data && show(script.data);
const readings = new Readout(slot("status-line"), "readings", () => ({}), showAgain);
new Watch(
  slot("status-line"),
  "diagnosis",
  () => ({}),
  (findings) => {
    showFindings(findings);
    offerFixes(findings);
  },
);
on("outline", script.redraw);

/** @param {ScriptState} now */
function show(now) {
  document.title = `${now.name} · nablab`;
  showControls(now.controls);
  showNotes(now.notes);
  // The usual sentence says whether a run is learning, which cannot be known of every script.
  setStatus(RANK.hint, sentenceOf(now));
  hide(OF_GRADIENTS, !now.has_gradients);
  hide(OF_ACTIVATIONS, !now.has_activations);
  hide(OF_STUCK_UNITS, !state.outline.layers.slice(0, -1).some((layer) => layer.stuck));
}

/** @param {ScriptState} now */
function sentenceOf({ name, has_ended, controls }) {
  if (!state.clock.step && !controls) {
    return has_ended ? `No training step of ${name} was seen.` : `Waiting for the first step of ${name}…`;
  }
  const doing = has_ended ? "has ended" : controls?.is_paused ? "is paused" : "is";
  const loss = readings.data?.train.loss;
  const figure = typeof loss === "number" ? `, with a loss of ${short(loss)}` : "";
  return `The training of ${name} ${doing} at step ${whole(state.clock.step)}${figure}. No fault has been found.`;
}

/** An empty chart would look like a reading of 0. @param {string[]} names @param {boolean} hidden */
function hide(names, hidden) {
  for (const name of names) findPanel(name)?.element.toggleAttribute("hidden", hidden);
}
