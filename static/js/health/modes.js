/** This panel scores the same weights in each mode, and has the switches that leave a layer in training mode. */

import { control } from "../controls/control.js";
import { hasBatchNorm } from "../controls/groups.js";
import { cells, h, headedRow, setText } from "../core/dom.js";
import { percent, short, whole } from "../core/format.js";
import { hasValidation, state } from "../core/state.js";
import { Readout } from "../core/watch.js";
import { panel } from "../panels/registry.js";
import { normPanels } from "./batch-norm.js";

const [DROPOUT, STATISTICS] = /** @type {const} */ ([
  "model.predict_with_dropout",
  "model.predict_with_batch_statistics",
]);

const scores = h("table", { class: "scores", "data-testid": "mode-scores" });
const about = h("p", { class: "note" });
const controls = [
  control({ key: "model.dropout", label: "Share dropped", slider: [0, 0.9] }),
  control({ key: DROPOUT, label: "Leave dropout training", when: ({ settings }) => settings["model.dropout"] }),
  control({ key: "model.norm", label: "Norm", when: ({ data }) => data.kind !== "sequences" }),
  control({ key: STATISTICS, label: "Leave batch norm training", when: hasBatchNorm }),
];
const body = h("div", { class: "modes" }, h("div", {}, controls), h("div", {}, scores, about));
const modes = panel("modes", "Training against predicting", body);
export const modePanels = h("div", { class: "stack" }, modes.element, normPanels);

const readout = new Readout(modes.element, "mode_scores", () => ({}), show);

/** @param {ScoresByMode} sent */
function show({ evaluation, left_training: wrong }) {
  const { settings, data } = state.outline;
  const split = hasValidation() ? "validation" : "training";
  setText(modes.note, `The weights of step ${whole(readout.step)}, on the ${split} rows`);
  const batch = whole(Math.min(settings["train.batch_size"], data.rows.train));
  /** @param {string} name @param {Score | undefined} score */
  const rowOf = (name, score) =>
    score && headedRow(name, short(score.loss), score.accuracy === null ? "–" : percent(score.accuracy));
  const rows = [
    rowOf("Evaluation mode", evaluation),
    rowOf("With dropout", wrong[DROPOUT]),
    rowOf(`With statistics of ${batch}`, wrong[STATISTICS]),
  ];
  scores.replaceChildren(h("thead", {}, cells("th", ["Predicting", "Loss", "Accuracy"])), h("tbody", {}, rows));
  const [isRandom, isBatched] = [DROPOUT, STATISTICS].map((key) => wrong[key] && settings[key]);
  const faults = [
    isRandom && "Every curve and prediction now has random masks.",
    isBatched && `Rows are now predicted in order, ${batch} at a time, and so are the boundary's points.`,
  ].filter(Boolean);
  const usual = Object.keys(wrong).length
    ? "The curves and the boundary use evaluation mode."
    : "Without dropout or batch norm, the two modes are the same.";
  setText(about, faults.join(" ") || usual);
}
