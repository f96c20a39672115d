/** Present mode: the question, two large panels and one number, for a projector. */

import { button, insert, slot } from "../core/dom.js";
import { keptInTab } from "../core/storage.js";

const presenting = keptInTab("presenting", false);

export const isPresenting = () => document.body.classList.contains("presenting");

const toggle = button("Present", () => present(!isPresenting()), { class: "quiet", id: "present" });
insert(slot("actions"), toggle, 30);
present(presenting.get());

/** @param {boolean} on */
function present(on) {
  presenting.set(on);
  document.body.classList.toggle("presenting", on);
  toggle.textContent = on ? "Stop presenting" : "Present";
}

addEventListener("keydown", (event) => {
  if (event.key === "Escape" && isPresenting() && !document.querySelector("dialog[open]")) present(false);
});
