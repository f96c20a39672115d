/** These controls pause a script, step it, scale its rate, and take it back to an earlier copy. */

import { send } from "../core/connection.js";
import { button, h, insert, setText, slot } from "../core/dom.js";
import { readNumber, short, whole } from "../core/format.js";
import { notify } from "../core/notices.js";

/** @type {LiveControls | null} */
let now = null;
let hasFindings = false;

const pause = button("Pause", () => send("pause_script", { paused: !now?.is_paused }), { class: "primary" });
const step = button("Step", () => send("step_script"), { title: "Take one step, and pause" });
const rate = h("input", {
  id: "script-rate",
  type: "text",
  inputMode: "decimal",
  title: "The script's own rate is scaled to this, so its schedule keeps its shape",
  onchange: changeRate,
});
const copies = h("select", { "aria-label": "Earlier copy" });
const back = button("Go back", () => send("go_back", { step: Number(copies.value) }), {
  title: "Put back the weights and the optimiser's state of that step, and pause",
});
const controls = h(
  "div",
  { id: "steering", class: "row", hidden: true },
  pause,
  step,
  h("label", { class: "row note" }, h("span", {}, "Learning rate"), rate),
  h("span", { class: "row going-back" }, back, copies),
);
slot("playback").prepend(controls);

const tryCures = button("Try fixes", () => send("try_cures"), {
  hidden: true,
  title: "Try cures on a copy of the model. The script waits for up to about ten seconds",
});
insert(slot("status-actions"), tryCures, 40);

/** A healthy script is offered no fixes. @param {Finding[]} findings */
export function offerFixes(findings) {
  hasFindings = findings.length > 0;
  showControls(now);
}

function changeRate() {
  rate.blur();
  try {
    const wanted = readNumber(rate.value);
    if (wanted <= 0) throw new RangeError("should be above 0");
    if (now?.own_rate) send("scale_rate", { factor: wanted / now.own_rate });
  } catch (error) {
    notify(`The learning rate ${/** @type {RangeError} */ (error).message}.`, "bad");
    showControls(now);
  }
}

/** @param {LiveControls | null} given */
export function showControls(given) {
  now = given;
  controls.hidden = !now;
  tryCures.hidden = !(now?.can_try && hasFindings);
  if (!now) return;
  tryCures.disabled = now.is_trying;
  setText(tryCures, now.is_trying ? "Trying fixes…" : "Try fixes");
  setText(pause, now.is_paused ? "Play" : "Pause");
  rate.disabled = !now.own_rate;
  if (document.activeElement !== rate) rate.value = now.own_rate ? short(now.own_rate * now.rate_factor) : "";
  back.disabled = copies.disabled = !now.copies.length;
  showCopies(now.copies);
}

/** The list is left alone while it is open. @param {number[]} steps */
function showCopies(steps) {
  const [shown, chosen] = [[...copies.options].map((option) => option.value), copies.value];
  if (String(shown) === String(steps) || (document.activeElement === copies && steps.includes(Number(chosen))))
    return;
  copies.replaceChildren(...steps.map((value) => h("option", { value }, `to step ${whole(value)}`)));
  if (chosen && steps.includes(Number(chosen))) copies.value = chosen;
}
