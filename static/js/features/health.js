/** The rest of the Health tab. A part is computed only while it is unfolded and on screen. */

import { button, h, insert, needing } from "../core/dom.js";
import { keptInTab } from "../core/storage.js";
import { lifePanels } from "../health/lives.js";
import { modePanels } from "../health/modes.js";
import { signalPanels } from "../health/signal.js";
import { slopePanels } from "../health/slopes.js";
import { startPanels } from "../health/start.js";
import { updatePanels } from "../health/updates.js";
import { healthTab } from "./layers.js";

const PARTS = {
  "Signal by depth": signalPanels,
  "Gradients and updates": updatePanels,
  "Slopes and saturation": needing("recipe", slopePanels),
  "Neuron life": lifePanels,
  "The start": needing("recipe", startPanels),
  "Two modes": needing("recipe", modePanels),
};

const buttons = Object.entries(PARTS).map(([label, part]) => {
  const unfolded = keptInTab(label, false);
  const show = () => {
    part.hidden = !unfolded.get();
    own.ariaExpanded = String(!part.hidden);
  };
  part.id = label.toLowerCase().replaceAll(" ", "-");
  const own = button(label, () => {
    unfolded.set(!unfolded.get());
    show();
    if (!part.hidden) part.scrollIntoView({ block: "nearest" });
  });
  own.setAttribute("aria-controls", part.id);
  show();
  return part.dataset.needs ? needing("recipe", own) : own;
});
const choices = h("div", { class: "row" }, h("span", { class: "note" }, "Look deeper"), buttons);
insert(healthTab, h("div", { id: "deeper", class: "stack" }, choices, Object.values(PARTS)), 10);
