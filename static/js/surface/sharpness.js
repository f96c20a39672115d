/** Sharpness over time, against the most that the optimiser can bear at its rate. */

import { choiceLabel } from "../core/boot.js";
import { h, setText } from "../core/dom.js";
import { sentence, short } from "../core/format.js";
import { colour } from "../core/palette.js";
import { state } from "../core/state.js";
import { Watch } from "../core/watch.js";
import { timeOf } from "../curves/epochs.js";
import { decades, extent, fineLogAxis, line, loggable, timeAxis, timeShapes } from "../plots/axes.js";
import { Chart, emptyFigure, plain } from "../plots/chart.js";
import { aboutTheLoss } from "./wording.js";

/** @type {Record<string, string>} */
const LIMITS = { sgd: "2 / rate", momentum: "2(1 + β) / rate", nesterov: "2(1 + β) / ((1 + 2β) × rate)" };
const MEANING = "Sharpness is how steeply the loss curves in its most curved direction.";
const FURTHEST_LIMIT = 1000; // a limit that is this many times the sharpness does not stretch the axis

const chart = new Chart("sharpness", "Sharpness", figure);
const words = h("p", { class: "note" });
chart.element.append(words);
export const sharpnessPanel = chart.element;

let problem = "";
const curve = new Watch(sharpnessPanel, "sharpness", () => ({}), show, refuse);

/** @param {string} message */
function refuse(message) {
  problem = sentence(message);
  setText(chart.note, "");
  setText(words, MEANING);
  chart.update();
}

/** @param {SharpnessCurve} shown */
function show({ steps, values, limits, rows, left }) {
  const at = steps.findLastIndex((step) => step <= state.clock.step);
  const limit = Number.isFinite(limits[at]) ? `, limit ${short(limits[at])}` : "";
  problem = "";
  sharpnessPanel.dataset.left = String(left);
  setText(chart.note, at < 0 ? "" : `${short(values[at])}${limit}`);
  setText(words, `${MEANING} ${aboutTheLimit()} ${aboutTheLoss(rows)}`);
  chart.update();
}

function aboutTheLimit() {
  const { settings, data } = state.outline;
  const [name, formula] = [settings["train.optimizer"], LIMITS[settings["train.optimizer"]]];
  if (!formula)
    return `The limit of 2 / rate does not hold for ${choiceLabel("train.optimizer", name)}. Choose SGD to see it.`;
  if (settings["train.clip_norm"]) return `Clipping shortens the steps, so the limit of ${formula} does not hold.`;
  const isNoisy =
    settings["train.batch_size"] < data.rows.train || settings["model.dropout"] || settings["data.augment_noise"];
  const noise = isNoisy ? " With mini-batches or other noise, trouble can start well below that." : "";
  return `Above ${formula}, each step overshoots by more than the last.${noise}`;
}

function figure() {
  if (problem) return emptyFigure(plain(problem).replace(/(.{30}\S*) /g, "$1<br>"));
  if (!curve.data) return null;
  const x = curve.data.steps.map((step) => timeOf(step));
  const values = loggable([...curve.data.values]);
  const limits = Array.from(curve.data.limits, (limit) => (Number.isFinite(limit) ? limit : null));
  const positive = values.map((value) => (Number(value) > 0 ? value : null));
  const [least, most] = extent([positive], [Infinity, 0]);
  if (!most)
    return emptyFigure(values.includes(Infinity) ? "The gradient overflows" : "The loss does not curve upwards");
  const near = limits.filter((limit) => Number(limit) < FURTHEST_LIMIT * most);
  const [low, high] = extent([near], [least, most]);
  const ends = [low / 1.1, high * 1.1];
  const traces = [line({ x, y: positive }, "sharpness", { color: colour("gradient"), width: 2 })];
  if (limits.some(Boolean))
    traces.push(line({ x, y: limits }, "limit", { color: colour("bad"), width: 1.5, dash: "dash" }));
  return {
    traces,
    layout: {
      xaxis: timeAxis(5),
      yaxis: (high < 30 * low ? fineLogAxis : decades)("top eigenvalue of the Hessian", ends),
      shapes: timeShapes(),
      showlegend: traces.length > 1,
    },
  };
}
