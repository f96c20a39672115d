/** Predicting on a new file, and downloading the result. */

import { bench, complaint } from "../core/connection.js";
import { button, h } from "../core/dom.js";
import { counted, percent, whole } from "../core/format.js";
import { notify } from "../core/notices.js";
import { download } from "../files/download.js";
import { sendFile } from "./transfer.js";

const LABEL = "Predict on a file…";
const chooser = h("input", { type: "file", hidden: true, "data-testid": "predict-file", onchange: predict });
const start = button(LABEL, () => chooser.click(), {
  title: "A table with the same input columns. You get it back with the predictions of the present weights.",
});
export const predictor = h("span", {}, start, chooser);

async function predict() {
  const file = chooser.files?.[0];
  if (!file) return;
  start.disabled = true;
  /** @param {number} share */
  const progress = (share) => start.replaceChildren(share < 1 ? `Uploading ${percent(share)}` : "Predicting…");
  try {
    const { rows, step, notes, csv } = await sendFile(`predictions?bench=${bench}`, file, { progress });
    download(new Blob([csv], { type: "text/csv" }), `${file.name.replace(/\.\w+$/, "")}-predictions.csv`);
    notify([`Predicted ${counted(rows, "row")} with the weights at step ${whole(step)}.`, ...notes].join(" "));
  } catch (error) {
    notify(complaint(error), "bad");
  } finally {
    chooser.value = "";
    start.disabled = false;
    start.replaceChildren(LABEL);
  }
}
