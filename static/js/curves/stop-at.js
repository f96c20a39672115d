/** This control tells every run where to pause: at a step, or at the end of an epoch. */

import { complaint, send } from "../core/connection.js";
import { button, errorLine, h, needing, row, setText } from "../core/dom.js";
import { readNumber, whole } from "../core/format.js";
import { menu } from "../core/menu.js";
import { on, state } from "../core/state.js";

const MOST = 1e9;
const ABOUT = "Every run pauses there, and one that is past it goes back. Play goes on.";

const units = ["epoch", "step"].map((value) => h("option", { value }, value));
const unit = h("select", { "aria-label": "Stop after steps or epochs" }, units);
const count = h("input", { type: "text", inputMode: "numeric", size: 7, id: "stop-at", placeholder: "30" });
const problem = errorLine();
const never = button("Never stop", () => send("stop_at", { stop: null }));
const form = h(
  "form",
  { class: "stack stop-at", onsubmit: submit },
  row(h("label", { for: count.id }, "Stop at"), unit, count),
  problem,
  h("p", { class: "note" }, ABOUT),
  row(h("input", { type: "submit", class: "primary", value: "Set" }), never),
);
const where = h("span", { class: "stop-place" });
export const stopAt = needing("recipe", menu(h("span", {}, "Stop at", where), form, { class: "quiet" }));
const opener = /** @type {HTMLButtonElement} */ (stopAt.firstChild);
opener.addEventListener("click", () => count.select());

/** @param {SubmitEvent} event */
async function submit(event) {
  event.preventDefault();
  try {
    const number = count.value.trim() ? readNumber(count.value, true) : null;
    if (number !== null && !(Number.isInteger(number) && number >= 1 && number <= MOST)) {
      throw new RangeError(`should be a whole number from 1 to ${whole(MOST)}`);
    }
    await send("stop_at", {
      stop: number ? { unit: /** @type {Stop["unit"]} */ (unit.value), count: number } : null,
    });
    setText(problem, "");
    if (opener.ariaExpanded === "true") opener.click();
    opener.focus();
  } catch (error) {
    setText(problem, complaint(error));
  }
}

on("clock", () => {
  const { stop } = state.clock;
  const words = stop ? ` ${stop.unit} ${whole(stop.count)}` : "…";
  if (where.textContent === words) return;
  where.textContent = words;
  opener.ariaLabel = `Stop at${words}`;
  opener.classList.toggle("in-use", Boolean(stop));
  never.hidden = !stop;
  [unit.value, count.value] = [stop?.unit ?? unit.value, String(stop?.count ?? "")];
});
