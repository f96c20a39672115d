/** For sequences, one of these panels takes the boundary's place, and the Sequence tab has the others. */

import { button, h, slot } from "../core/dom.js";
import { can, emit, on, state } from "../core/state.js";
import { keptInTab } from "../core/storage.js";
import { addTab } from "../core/tabs.js";
import { attention } from "../sequences/attention.js";
import { embeddings } from "../sequences/embeddings.js";
import { targetKind } from "../sequences/example.js";
import { gates } from "../sequences/gates.js";
import { gradient } from "../sequences/gradient.js";
import { prediction } from "../sequences/prediction.js";
import { samples } from "../sequences/samples.js";

const hasBlocks = () => state.outline.settings["model.blocks"] > 0;
const isRecurrent = () => state.outline.settings["model.recurrent"] !== "none";

/** The first that applies is on the stage, until the user chooses another. */
const CHOICES = [
  { panel: samples, label: "Samples", applies: () => targetKind() === "next" },
  { panel: prediction, label: "Prediction", applies: () => true },
  { panel: attention, label: "Attention", applies: hasBlocks },
  { panel: gradient, label: "Gradient", applies: () => true },
  { panel: gates, label: "Gates", applies: isRecurrent },
  { panel: embeddings, label: "Embeddings", applies: () => true },
].map((choice) => ({
  ...choice,
  opener: button(choice.label, () => stage(choice.panel.name), { class: "quiet" }),
}));

const chosen = keptInTab("staged panel", "");
const openers = CHOICES.map(({ opener }) => opener);
const switcher = h("div", { class: "switcher", role: "group", "aria-label": "What to show here" }, openers);
const onStage = h("div", { id: "sequence-stage", hidden: true }, switcher);
const others = h("div", { id: "sequence-panels" });
slot("picture").append(onStage);
addTab({ name: "sequence", label: "Sequence", order: 15, when: () => Boolean(targetKind()) }).append(others);
for (const { panel } of CHOICES) panel.element.classList.add("sequence-panel");

/** @param {string} name */
function stage(name) {
  chosen.set(name);
  arrange();
}

function arrange() {
  const usable = can("recipe") && targetKind() ? CHOICES.filter(({ applies }) => applies()) : [];
  const staged = usable.find(({ panel }) => panel.name === chosen.get()) ?? usable[0];
  onStage.hidden = !staged;
  others.dataset.count = String(usable.length - 1);
  CHOICES.forEach((choice, order) => {
    const { panel, opener } = choice;
    panel.element.hidden = opener.hidden = !usable.includes(choice);
    opener.ariaPressed = String(choice === staged);
    const place = choice === staged ? onStage : others;
    const later = CHOICES.slice(order + 1).find((other) => other.panel.home.parentNode === place);
    if (panel.home.parentNode !== place) place.insertBefore(panel.home, later?.panel.home ?? null);
  });
  emit("panels");
}
on("outline", arrange);
