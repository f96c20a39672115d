/** The loss chart: training and validation, chance, the best step, the flags, and other runs. */

import { setText, slot } from "../core/dom.js";
import { short } from "../core/format.js";
import { paint } from "../core/painter.js";
import { colour, css, rgb, runColour } from "../core/palette.js";
import { curve, on, state } from "../core/state.js";
import { Watch } from "../core/watch.js";
import {
  decades,
  endLabels,
  extent,
  flagLabels,
  lastStep,
  line,
  loggable,
  stepAxis,
  timeShapes,
  upToNow,
} from "../plots/axes.js";
import { Chart, plain } from "../plots/chart.js";

const MARGIN = { t: 20, r: 76 };
const DEEPEST = 1e-6; // of the chance loss; lower than this is simply solved
const BAND_POINTS = 150;

const chart = new Chart("Loss", figure, "loss-chart");
slot("curves").append(chart.element);
/** @type {Watch<Readings>} */
const readings = new Watch(chart.element, "readings", () => ({}), showReadings);
on(["outline", "curves"], () => paint(update));

const update = () => chart.update();

/** @param {Readings} now */
function showReadings({ train, validation }) {
  const rest = state.outline.data.held_out ? ` · validation ${short(validation.loss)}` : "";
  setText(chart.note, `train ${short(train.loss)}${rest}`);
  update();
}

/** @param {string} name @param {number | null} [now] @param {number} [run] */
function points(name, now, run) {
  const { x, y } = upToNow(curve(name, run), 0, readings.data?.step, now);
  return { x, y: loggable(y) };
}

function figure() {
  const [{ chance, loss, runs, active, data }, now] = [state.outline, readings.data];
  const own = [
    line(points("train_loss", now?.train.loss), "train", { color: colour("train"), width: 2 }),
    line(points("validation_loss", now?.validation.loss), "validation", { color: colour("validation"), width: 2 }),
  ].slice(0, data.held_out ? 2 : 1);
  // Update n's batch loss is that of the weights after n − 1 updates.
  const { x, y } = points("batch_loss");
  const faint = { color: css(rgb(colour("train")), 0.2), width: 1 };
  const batches = line({ x: x.map((step) => step - 1), y }, "batch", faint);
  const level = line({ x: [0, lastStep()], y: [chance, chance] }, "chance", {
    color: colour("muted"),
    width: 1,
    dash: "dot",
  });
  const visible = runs.filter((run) => run.shown && run.comparable && run.id !== active);
  const seeds = visible.filter((run) => run.seed_of === active);
  const others = visible
    .filter((run) => !seeds.includes(run))
    .map(({ id, name, wanted }) => {
      const style = { color: runColour(id), width: 1.5 };
      const label = plain(name.length > 22 ? `${name.slice(0, 21)}…` : name);
      return { ...line(points("validation_loss", undefined, id), label, style), opacity: wanted ? 0.9 : 0.45 };
    });
  const band = seeds.length ? seedBand([active, ...seeds.map((run) => run.id)]) : [];

  const yaxis = lossAxis(loss, own, [...others, ...band], chance || 1);
  const named = [...own, ...(chance ? [level] : []), ...others, ...band.slice(-1)];
  const margin = { ...MARGIN, r: Math.max(MARGIN.r, ...named.map(({ name }) => 6 * name.length + 8)) };
  const width = chart.plot.clientWidth - 54 - margin.r;
  const labels = endLabels(named, yaxis, chart.plot.clientHeight - 54, margin.r / width);
  return {
    traces: [batches, ...band, ...others, { ...level, mode: "lines" }, ...own, bestMark(now?.best), labels],
    layout: {
      xaxis: stepAxis(),
      yaxis,
      margin,
      shapes: timeShapes(),
      annotations: flagLabels(width),
    },
  };
}

/**
 * It covers the present weights' losses. An explosion from before a redraw, or in another run, may leave the chart.
 * @param {string} title @param {Json[]} own @param {Json[]} others @param {number} chance
 */
function lossAxis(title, own, others, chance) {
  const least = [chance / 20, chance * 1.3];
  const { drawn_at } = state.clock;
  const present = own.map(({ x, y }) =>
    y.slice(drawn_at && x.findLastIndex((/** @type {number} */ at) => at <= drawn_at)),
  );
  const [low, high] = extent(
    [...own, ...others].map(({ y }) => y),
    least,
  );
  return decades(title, [Math.max(low, chance * DEEPEST), Math.min(high, 30 * extent(present, least)[1])]);
}

/** @param {Readings["best"] | undefined} best */
function bestMark(best) {
  // While the best step is the present one, the end of the line says so already.
  const shown = best && best.loss > 0 && best.step > 0 && best.step < 0.9 * state.clock.step ? [best] : [];
  return {
    type: "scatter",
    mode: "markers+text",
    name: "best",
    x: shown.map(({ step }) => step),
    y: shown.map(({ loss }) => loss),
    text: ["best"],
    textposition: "bottom right",
    marker: { size: 7, color: colour("surface"), line: { color: colour("validation"), width: 2 } },
    cliponaxis: false,
  };
}

/** The lowest, the highest and the median validation loss of several runs. @param {number[]} ids */
function seedBand(ids) {
  const curves = ids.map((id) => curve("validation_loss", id));
  const end = Math.min(...curves.map(({ steps }) => steps.at(-1) ?? 0));
  const x = Array.from({ length: BAND_POINTS + 1 }, (_, at) => Math.round((end * at) / BAND_POINTS));
  const sorted = x.map((step) =>
    curves.map(({ steps, columns }) => columns[0][steps.findLastIndex((at) => at <= step)]).sort((a, b) => a - b),
  );
  /** @param {number} rank @param {string} name @param {Json} style */
  const ranked = (rank, name, style) => {
    const y = sorted.map((values) => (values[Math.floor(rank)] + values[Math.ceil(rank)]) / 2);
    return line({ x, y: loggable(y) }, name, style);
  };
  const fillcolor = css(rgb(colour("validation")), 0.14);
  return [
    ranked(0, "lowest", { width: 0 }),
    { ...ranked(ids.length - 1, "highest", { width: 0 }), fill: "tonexty", fillcolor },
    ranked((ids.length - 1) / 2, `median of ${ids.length}`, { color: colour("ink"), width: 1.5 }),
  ];
}
