/** The doctor's jobs. What one finds is for one step of one run, so its dialog closes when the run leaves that. */

import { activeRun, on, state } from "../core/state.js";
import { Measured, thisRun } from "../results/measured.js";
import { startMeasuring } from "../results/measuring.js";

/** The dialog closes with this value when the run moves on. */
export const MOVED_ON = "moved on";

/** @type {Measured<HTMLDialogElement>} */
const shown = new Measured(() => ({
  ...thisRun(),
  recipe: activeRun()?.link,
  step: state.clock.places[state.outline.active].step,
}));
on("clock", () => shown.last?.value.open && !shown.value && shown.last.value.close(MOVED_ON));

/** Resolves with null if the dialog closes first.
 * @template {"try_fixes" | "post_mortem"} Name @param {HTMLDialogElement} sheet @param {Name} name
 * @param {(report: Jobs[Name]["progress"]) => void} [progress] */
export function examine(sheet, name, progress) {
  shown.last = null;
  const begin = () => {
    shown.record(sheet);
    return {};
  };
  const job = startMeasuring(name, begin, progress);
  sheet.addEventListener("close", job.cancel, { once: true });
  return job.result;
}
