/** Present mode shows a few large panels, for a projector. The teacher chooses them, or else the lesson does. */

import { button, h, insert, slot } from "../core/dom.js";
import { menu } from "../core/menu.js";
import { on, state } from "../core/state.js";
import { kept, keptInTab } from "../core/storage.js";
import { shownAlone, showOnly } from "../panels/only.js";
import { allPanels } from "../panels/registry.js";
import { guidance } from "./guidance.js";
import { featured, picturePanels } from "./spotlight.js";

const MOST_PANELS = 4; // more would not have room for text of 20 px

const presenting = keptInTab("presenting", false);
/** The names of the panels that the teacher chose. They last from one class to the next. */
const chosen = kept(localStorage, "presented-panels", /** @type {string[]} */ ([]));

export const isPresenting = () => document.body.classList.contains("presenting");

const start = insert(
  slot("more"),
  button("Present", () => present(true)),
  30,
);
const stop = button("Stop presenting", () => present(false), { class: "quiet" });
const boxes = h("div");
const usual = button("Back to the usual panels", () => choose([]));
const chooser = menu("Panels", [usual, boxes], { class: "quiet" });
insert(slot("actions"), h("div", { id: "present", class: "row" }, chooser, stop), 30);

/** @param {boolean} isOn */
function present(isOn) {
  presenting.set(isOn);
  document.body.classList.toggle("presenting", isOn);
  if (isOn) update();
  else showOnly(null);
  (isOn ? stop : start.closest(".menu")?.querySelector("button"))?.focus();
}

/** Return the names of the panels to show. A picture of another kind of data stands in for the one that was chosen. */
function wanted() {
  const pictures = picturePanels();
  const picture = pictures.find(({ applies }) => applies)?.name ?? "";
  const applying = allPanels().flatMap(({ name, applies }) => (applies ? [name] : []));
  const own = chosen.get().map((name) => (pictures.some((each) => each.name === name) ? picture : name));
  const [kind, scene] = [guidance()?.kind, featured?.name ?? picture];
  // A drill must not show the panels that give its settings away.
  if (kind === "drill") return [picture, "loss", "gradients", "dead"];
  const names = own.filter((name) => applying.includes(name));
  if (!kind) return names.length ? names : ["network", picture, "loss"];
  if (!names.length || guidance()?.phase === "predict") return [picture, scene === picture ? "loss" : scene];
  return names.includes(scene) ? names : [...names.slice(0, MOST_PANELS - 1), scene];
}

/** @param {string[]} names */
function choose(names) {
  chosen.set(names);
  update();
}

let listed = "";
function update() {
  if (!isPresenting() || !state.outline) return;
  const names = wanted().filter(Boolean);
  if (String(names) !== String(shownAlone())) showOnly(names);
  usual.hidden = !chosen.get().length;

  const panels = allPanels().filter(({ applies }) => applies);
  if (listed !== String(panels.map(({ title }) => title))) {
    listed = String(panels.map(({ title }) => title));
    boxes.replaceChildren(...panels.map(boxFor));
  }
  for (const box of boxes.querySelectorAll("input")) {
    box.checked = names.includes(box.value);
    box.disabled = names.length === (box.checked ? 1 : MOST_PANELS);
  }
}

/** @param {import("../panels/registry.js").Panel} panel */
function boxFor({ name, title }) {
  const onchange = () => {
    const others = (shownAlone() ?? []).filter((other) => other !== name);
    choose(box.checked ? [...others, name] : others);
  };
  /** @type {HTMLInputElement} */
  const box = h("input", { type: "checkbox", value: name, onchange });
  return h("label", {}, box, title);
}

document.body.classList.toggle("presenting", presenting.get());
// The features say which panels apply when they hear of the outline, so this waits for them.
on(["outline", "panels", "guide"], () => queueMicrotask(update));
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && isPresenting() && !document.querySelector("dialog[open]")) present(false);
});
