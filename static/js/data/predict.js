/** Predicting on a new file, and downloading the result. */

import { complaint, fileOperation } from "../core/connection.js";
import { button, h } from "../core/dom.js";
import { percent } from "../core/format.js";
import { notify } from "../core/notices.js";
import { csvFile } from "../files/csv.js";
import { download } from "../files/download.js";

const LABEL = "Predict on a file…";
const chooser = h("input", { type: "file", hidden: true, "data-testid": "predict-file", onchange: predict });
const start = button(LABEL, () => chooser.click(), {
  title: "A table with the same input columns, or pictures. You get the present weights’ predictions as CSV.",
});
export const predictor = h("span", {}, start, chooser);

async function predict() {
  const file = chooser.files?.[0];
  if (!file) return;
  start.disabled = true;
  /** @param {number} share */
  const progress = (share) => start.replaceChildren(share < 1 ? `Uploading ${percent(share)}` : "Predicting…");
  try {
    const fields = { name: file.name };
    const { summary, notes, left_out, csv } = await fileOperation("predict", fields, file, { progress });
    download(csvFile(csv), `${file.name.replace(/\.\w+$/, "")}-predictions.csv`);
    notify([summary, ...notes].join(" "), left_out ? "bad" : "");
  } catch (error) {
    notify(complaint(error), "bad");
  } finally {
    chooser.value = "";
    start.disabled = false;
    start.replaceChildren(LABEL);
  }
}
