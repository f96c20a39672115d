/** The loss that the optimiser sees is not always the one on the loss chart. */

import { whole } from "../core/format.js";
import { state } from "../core/state.js";

/** Say how it differs, if it does. @param {number} rows how many training rows it is taken over */
export function aboutTheLoss(rows) {
  const { settings, data } = state.outline;
  const isScaled = data.task === "regression" && settings["data.standardize"] && !data.is_generated;
  const differences = [
    rows < data.rows.train && `is over ${whole(rows)} of the ${whole(data.rows.train)} training rows`,
    isScaled && "is on scaled targets",
    settings["train.l2"] && "includes the L2 penalty",
    (settings["model.norm"] === "batch" || settings["model.input_norm"]) && "uses batch statistics",
    settings["model.dropout"] && "has dropout off",
  ].filter((each) => typeof each === "string");
  return differences.length ? `The loss ${new Intl.ListFormat("en-GB").format(differences)}.` : "";
}
