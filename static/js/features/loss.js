/** This chart shows the training and validation loss, the chance level, the best step, the flags, and other runs. */

import { setText, slot } from "../core/dom.js";
import { clipped, short } from "../core/format.js";
import { paint } from "../core/painter.js";
import { colour, css, rgb, runColour } from "../core/palette.js";
import { activeRun, curve, hasValidation, on, state } from "../core/state.js";
import { Watch } from "../core/watch.js";
import { flagLabels, flagLines } from "../curves/flags.js";
import { spanAt, spanMarks, spansOf, whereAlike, withGaps } from "../curves/stretches.js";
import {
  decades,
  endLabels,
  extent,
  lastStep,
  line,
  loggable,
  OVERFLOW,
  stepAxis,
  timeShapes,
  upToNow,
} from "../plots/axes.js";
import { Chart, plain } from "../plots/chart.js";

/** @typedef {import("../curves/stretches.js").Span} Span */

const MARGIN = { t: 20, r: 76 };
const DEEPEST = 1e-6; // of the chance loss; lower than this is simply solved
const BAND_POINTS = 150;

const chart = new Chart("loss", "Loss", figure);
slot("curves").append(chart.element);
const readings = new Watch(chart.element, "readings", () => ({}), showReadings);
on(["outline", "curves"], () => paint(chart.update));

/** @param {Measurements} now */
function showReadings({ train, validation }) {
  const rest = hasValidation() ? ` · validation ${short(validation.loss)}` : "";
  setText(chart.note, `train ${short(train.loss)}${rest}`);
  chart.update();
}

/** @param {string} name @param {number | null} [now] @param {number} [run] */
function points(name, now, run) {
  const { x, y } = upToNow(curve(name, run), 0, readings.data?.step, now);
  return { x, y: loggable(y) };
}

/** @param {LoggedRun} run */
const lossSpans = (run) => spansOf(run, (stretch) => stretch.loss);

function figure() {
  const [{ chance, runs, active }, now] = [state.outline, readings.data];
  const spans = lossSpans(activeRun());
  /** @param {"train" | "validation"} name */
  const ownLine = (name) =>
    line(withGaps(points(`${name}_loss`, now?.[name].loss), spans), name, { color: colour(name), width: 2 });
  const own = [ownLine("train"), ownLine("validation")].slice(0, hasValidation() ? 2 : 1);
  // Update n's batch loss is that of the weights after n − 1 updates.
  const { x, y } = points("batch_loss");
  const faint = { color: css(rgb(colour("train")), 0.2), width: 1 };
  const batches = line(withGaps({ x: x.map((step) => step - 1), y }, spans), "batch", faint);
  const { from, to } = spanAt(spans, state.clock.step);
  const level = line({ x: [from, Math.min(to, lastStep())], y: [chance, chance] }, "chance", {
    color: colour("muted"),
    width: 1,
    dash: "dot",
  });
  const visible = runs.filter((run) => run.charted && run.id !== active);
  const seeds = visible.filter((run) => run.seed_of === active);
  const compared = visible.filter((run) => !seeds.includes(run));
  const others = compared.map((run) => otherLine(run, spans));
  const band = seeds.length ? seedBand([active, ...seeds.map((run) => run.id)], spans) : [];

  const yaxis = lossAxis(lossTitle(spans), own, [...others, ...band], chance || 1);
  const named = [...own, ...(chance ? [level] : []), ...others, ...band.slice(-1)];
  const margin = { ...MARGIN, r: Math.max(MARGIN.r, ...named.map(({ name }) => 6 * name.length + 8)) };
  const width = chart.plot.clientWidth - 54 - margin.r;
  const labels = endLabels(named, yaxis, chart.plot.clientHeight - 54, margin.r / width);
  const stretches = spanMarks(spans, width, 0);
  return {
    traces: [batches, ...band, ...others, { ...level, mode: "lines" }, ...own, bestMark(now?.best), labels],
    layout: {
      xaxis: stepAxis(),
      yaxis,
      margin,
      shapes: [...stretches.shapes, ...compared.flatMap(flagLines), ...timeShapes()],
      annotations: [...stretches.annotations, ...flagLabels(width, compared)],
    },
  };
}

/** @param {LoggedRun} run @param {Span[]} spans those of the run on screen */
function otherLine(run, spans) {
  const [all, theirs] = [points("validation_loss", undefined, run.id), lossSpans(run)];
  const end = all.x.at(-1) ?? 0;
  const endsAlike = spanAt(theirs, end).name === spanAt(spans, end).name;
  const name = endsAlike ? clipped(run.name, 22) : `${clipped(run.name, 12)} (other loss)`;
  const style = { color: runColour(run.id), width: 1.5 };
  const opacity = run.wanted ? 0.9 : 0.45;
  return { ...line(whereAlike(all, theirs, spans), plain(name), style), opacity, meta: { isCut: !endsAlike } };
}

/** @param {Span[]} spans */
const lossTitle = (spans) => (spans.length > 2 ? "several losses" : spans.map(({ name }) => name).join(", then "));

/**
 * The axis covers the losses since the weights were last drawn. An earlier explosion, or another run's, may leave it.
 * @param {string} title @param {PlotLine[]} own @param {PlotLine[]} others @param {number} chance
 */
function lossAxis(title, own, others, chance) {
  const least = [chance / 20, chance * 1.3];
  const { drawn_at } = state.clock;
  const present = own.map(({ x, y }) =>
    y.slice(drawn_at && x.findLastIndex((/** @type {number} */ at) => at <= drawn_at)),
  );
  const all = [...own, ...others].map(({ y }) => y);
  const [low, high] = extent(all, least);
  return decades(title, [Math.max(low, chance * DEEPEST), Math.min(high, 30 * extent(present, least)[1])]);
}

/** @param {Measurements["best"] | undefined} best */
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

/** Draw the lowest, highest and median validation loss of several runs. An overflow counts as the highest.
 * @param {number[]} ids @param {Span[]} spans */
function seedBand(ids, spans) {
  const curves = ids.map((id) => curve("validation_loss", id));
  const ends = curves.map(({ steps }) => steps.at(-1) ?? 0);
  const overflowed = ids.map((id) => state.clock.places[id].status === "diverged");
  const end = Math.min(Math.max(...ends), ...ends.filter((_, at) => !overflowed[at]));
  /** @param {number} run @param {number} step */
  const lossAt = (run, step) =>
    step > ends[run] ? OVERFLOW : curves[run].columns[0][curves[run].steps.findLastIndex((at) => at <= step)];
  const x = Array.from({ length: BAND_POINTS + 1 }, (_, at) => Math.round((end * at) / BAND_POINTS));
  const sorted = x.map((step) => ids.map((_, run) => lossAt(run, step)).sort((a, b) => a - b || 0));
  /** @param {number} rank @param {string} name @param {PlotStyle} style */
  const ranked = (rank, name, style) => {
    const y = sorted.map((values) => (values[Math.floor(rank)] + values[Math.ceil(rank)]) / 2);
    return line(withGaps({ x, y: loggable(y) }, spans), name, style);
  };
  const fillcolor = css(rgb(colour("validation")), 0.14);
  return [
    ranked(0, "lowest", { width: 0 }),
    { ...ranked(ids.length - 1, "highest", { width: 0 }), fill: "tonexty", fillcolor },
    ranked((ids.length - 1) / 2, `median of ${ids.length}`, { color: colour("ink"), width: 1.5 }),
  ];
}
