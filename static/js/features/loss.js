/** This chart shows the loss or the accuracy, the chance level, the best step, the flags, and other runs. */

import { h, needing, setText, slot, swatch } from "../core/dom.js";
import { clipped, percent, short } from "../core/format.js";
import { paint } from "../core/painter.js";
import { colour, css, rgb, runColour } from "../core/palette.js";
import { activeRun, curve, hasValidation, isMoving, on, state } from "../core/state.js";
import { keptInTab } from "../core/storage.js";
import { Readout, Watch, watchCharted } from "../core/watch.js";
import { timed, timeOf, unitChoice } from "../curves/epochs.js";
import { flagLabels, flagLines } from "../curves/flags.js";
import { rowsByStep } from "../curves/rows.js";
import { seedBand } from "../curves/seeds.js";
import { spanAt, spanMarks, spansOf, whereAlike, withGaps } from "../curves/stretches.js";
import {
  decades,
  endLabels,
  extent,
  fineLogAxis,
  lastTime,
  line,
  loggable,
  roundedUp,
  shareAxis,
  timeAxis,
  timeShapes,
  upToNow,
} from "../plots/axes.js";
import { Chart, plain } from "../plots/chart.js";
import { remembered } from "../results/remembered.js";

/** @typedef {import("../curves/stretches.js").Span} Span */

const SMALL = 440; // a narrower chart has no names on its lines
const TINY = { width: 240, height: 125 }; // a smaller one has no titles on its axes
const DEEPEST = 1e-6; // of the chance loss; lower than this is simply solved
const WIDEST_NAMES = 0.27; // of the chart; longer names go into a key under it

const chart = new Chart("loss", "Loss", figure);
const key = chart.element.appendChild(h("p", { class: "legend chart-key", hidden: true }));
/** These have the colours of their lines, so they are also the key of a small chart. */
const readouts = ["train", "validation"].map((split) =>
  h("span", { style: `color: var(--${split}); white-space: nowrap` }),
);
const validationReadout = h("span", { hidden: true }, h("span", { class: "between" }, " · "), readouts[1]);
chart.note.append(readouts[0], validationReadout);
chart.numbers = numbers;
slot("curves").append(chart.element);

/** @param {string} name @param {Record<string, string>} labels by value */
function choice(name, labels) {
  const options = Object.entries(labels).map(([value, label]) => h("option", { value }, label));
  return remembered(name, h("select", { onchange: update }, options));
}
const measureChoice = choice("curve measure", { loss: "Loss", accuracy: "Accuracy" });
const scaleChoice = choice("curve scale", { log: "Log", linear: "Linear" });
const keptBatches = keptInTab("batch line", true);
const batchChoice = h("input", { type: "checkbox", checked: keptBatches.get(), onchange: update });
batchChoice.addEventListener("change", () => keptBatches.set(batchChoice.checked));
/** @param {string} text @param {HTMLElement} input */
const option = (text, input) => h("label", {}, text, Object.assign(input, { ariaLabel: text }));
const [measureOption, scaleOption] = [option("Measure", measureChoice), option("Scale", scaleChoice)];
const batchOption = option("Line for each batch", batchChoice);
chart.options.append(measureOption, needing("recipe", option("Time axis", unitChoice)), scaleOption, batchOption);

const readings = new Watch(chart.element, "readings", () => ({}), update);
const readout = new Readout(chart.element, "readings", () => ({}), showReadouts);
/** A curve is measured only now and then. So while all is at rest, the other runs' lines get their last points too. */
const otherReadings = watchCharted(chart.element, "readings", (run) => run !== activeRun() && !isMoving(), update);
on(["outline", "curves"], () => paint(update));
let wasMoving = false;
on("clock", () => {
  if (wasMoving !== isMoving()) for (const watch of otherReadings.values()) watch.refresh();
  wasMoving = isMoving();
  if (!wasMoving) chart.update(); // a new stop may move the end of the axis
});

const hasAccuracy = () => curve("train_accuracy").steps.length > 0;
const measure = () => (measureChoice.value === "accuracy" && hasAccuracy() ? "accuracy" : "loss");
const splits = () =>
  /** @type {("train" | "validation")[]} */ (["train", "validation"]).slice(0, hasValidation() ? 2 : 1);

function update() {
  if (!state.outline) return;
  const isLoss = measure() === "loss";
  setText(chart.heading, isLoss ? "Loss" : "Accuracy");
  chart.plot.ariaLabel = `Chart: ${chart.title}`;
  measureOption.hidden = !hasAccuracy();
  scaleOption.hidden = batchOption.hidden = !isLoss;
  readout.redraw();
  chart.update();
}

/** @param {Measurements} now */
function showReadouts(now) {
  const isLoss = measure() === "loss";
  const written = (/** @type {Score} */ { loss, accuracy }) => (isLoss ? short(loss) : percent(accuracy ?? 0, 1));
  for (const [at, split] of splits().entries()) setText(readouts[at], `${split} ${written(now[split])}`);
  validationReadout.hidden = !hasValidation();
}

/** Return a run's measurements by step. @param {"train" | "validation"} split */
function points(split, run = state.outline.active) {
  const now = (run === state.outline.active ? readings : otherReadings.get(run))?.data;
  const { x, y } = upToNow(curve(`${split}_${measure()}`, run), 0, now?.step, now?.[split][measure()]);
  return { x, y: loggable(y) };
}

/** Update n's batch loss is that of the weights after n − 1 updates. */
function batchPoints() {
  const { steps, columns } = curve("batch_loss");
  return { x: steps.map((step) => step - 1), y: loggable(columns[0]) };
}

const showsBatches = () => measure() === "loss" && batchChoice.checked;

/** Accuracy means the same under any loss. @param {LoggedRun} run */
const spansIn = (run) => spansOf(run, (stretch) => (measure() === "loss" ? stretch.loss : "accuracy"));

function figure() {
  const [{ runs, active }, spans] = [state.outline, spansIn(activeRun())];
  const chance = measure() === "loss" ? state.outline.chance : 0;
  const own = splits().map((split) =>
    line(timed(withGaps(points(split), spans)), split, { color: colour(split), width: 2 }),
  );
  const faint = { color: css(rgb(colour("train")), 0.2), width: 1 };
  const batches = showsBatches() ? [line(timed(withGaps(batchPoints(), spans)), "batch", faint)] : [];
  const level = chance ? [chanceLine(chance, spanAt(spans, state.clock.step))] : [];
  const visible = runs.filter((run) => run.charted && run.id !== active);
  const seeds = visible.filter((run) => run.seed_of === active).map((run) => run.id);
  const compared = visible.filter((run) => !seeds.includes(run.id));
  const others = compared.map((run) => otherLine(run, spans));
  const band = seeds.length ? seedBand(`validation_${measure()}`, [active, ...seeds], spans) : [];

  const yaxis =
    measure() === "loss"
      ? lossAxis(lossTitle(spans), own, [...others, ...band], chance || 1)
      : shareAxis("accuracy");
  const lines = [...batches, ...band, ...others, ...level, ...own];
  // Each other run's line is its validation curve, so this run's title goes on the same one.
  const titled = own
    .slice(-1)
    .map((last) => ({ ...last, name: `${clipped(activeRun().title, 24)} (${last.name})` }));
  const named = [
    ...(others.length ? [...own.slice(0, -1), ...titled] : own),
    ...level,
    ...others,
    ...band.slice(-1),
  ];
  const { clientWidth, clientHeight } = chart.plot;
  const room = 10 + 5.6 * Math.max(...named.map(({ name }) => name.length));
  const [isLabelled, isTiny] = [
    clientWidth >= SMALL && room < WIDEST_NAMES * clientWidth,
    clientWidth < TINY.width || clientHeight < TINY.height,
  ];
  showKey(isLabelled ? [] : [...(others.length ? titled : []), ...others, ...band.slice(-1)]);

  const [l, r, b] = [isTiny ? 34 : 48, isLabelled ? room : 12, isTiny ? 18 : 34];
  const width = clientWidth - l - r;
  const [flags, stretches] = [flagLabels(width, compared), spanMarks(spans, width, 0)];
  const margin = { l, r, b, t: flags.length ? 20 : 12 };
  const escaped = (/** @type {PlotLine} */ each) => ({ ...each, name: plain(each.name) });
  const labels = isLabelled
    ? [endLabels(named.map(escaped), yaxis, clientHeight - b - margin.t, r / width)]
    : level.map(labelAbove);
  const best = measure() === "loss" && !isTiny ? [bestMark(readings.data?.best, yaxis)] : [];
  const untitled = isTiny && { title: "" };
  return {
    traces: [...lines.map(escaped), ...best, ...labels],
    layout: {
      xaxis: { ...timeAxis(Math.min(Math.floor(width / 45), 7)), ...untitled },
      yaxis: { ...yaxis, ...untitled },
      margin,
      shapes: [...stretches.shapes, ...compared.flatMap(flagLines), ...timeShapes()],
      annotations: [...stretches.annotations, ...flags],
    },
  };
}

/** @param {PlotLine} level */
function labelAbove({ x, y, name }) {
  const place = { x: x.slice(-1), y: y.slice(-1), textposition: "top left", cliponaxis: false };
  return { type: "scatter", mode: "text", text: [name], hoverinfo: "skip", ...place };
}

/** @param {number} chance @param {Span} span in which it holds @returns {PlotLine} */
function chanceLine(chance, { from, to }) {
  const x = [timeOf(from), Math.min(timeOf(to), lastTime())];
  return {
    ...line({ x, y: [chance, chance] }, "chance", { color: colour("muted"), width: 1, dash: "dot" }),
    mode: "lines",
  };
}

let keyShown = "";
/** @param {PlotLine[]} lines */
function showKey(lines) {
  const entries = lines.map(({ name, line }) => [String(line.color), name]);
  if (keyShown === String(entries)) return;
  keyShown = String(entries);
  key.hidden = !entries.length;
  const most = entries.length > 4 ? 22 : 40;
  key.replaceChildren(
    ...entries.map(([color, name]) => h("span", { title: name }, swatch(color), clipped(name, most))),
  );
}

/** @param {LoggedRun} run @param {Span[]} spans those of the run on screen */
function otherLine(run, spans) {
  const [all, theirs] = [points("validation", run.id), spansIn(run)];
  const end = all.x.at(-1) ?? 0;
  const endsAlike = spanAt(theirs, end).name === spanAt(spans, end).name;
  const name = endsAlike ? clipped(run.title, 36) : `${clipped(run.title, 20)} (other loss)`;
  const style = { color: runColour(run.id), width: 1.5 };
  const drawn = line(timed(whereAlike(all, theirs, spans), run.id), name, style);
  return { ...drawn, opacity: run.wanted ? 0.9 : 0.6, meta: { isCut: !endsAlike } };
}

/** @param {Span[]} spans */
const lossTitle = (spans) => (spans.length > 2 ? "several losses" : spans.map(({ name }) => name).join(", then "));

/**
 * The axis always reaches well below chance, so that a stuck run looks stuck.
 * It covers the losses since the weights were last drawn. An earlier explosion, or another run's, may leave it.
 * @param {string} title @param {PlotLine[]} own @param {PlotLine[]} others @param {number} chance
 */
function lossAxis(title, own, others, chance) {
  const [least, drawnAt] = [[chance / 4, chance * 1.3], timeOf(state.clock.drawn_at)];
  const present = own.map(({ x, y }) => y.slice(drawnAt && x.findLastIndex((at) => at <= drawnAt)));
  const all = [...own, ...others].map(({ y }) => y);
  const [[low, high], top] = [extent(all, least), extent(present, least)[1]];
  if (scaleChoice.value === "linear")
    return { title, type: "linear", range: [0, roundedUp(Math.min(high, 2 * top))] };
  if (high < 20 * low && !state.clock.divergence) return fineLogAxis(title, [low, high]);
  return decades(title, [Math.max(low, chance * DEEPEST), Math.min(high, 30 * top)], chart.plot.clientHeight);
}

/** @param {Measurements["best"] | undefined} best @param {PlotAxis & {range: number[]}} axis */
function bestMark(best, { type, range: [low, high] }) {
  const isLow = (type === "log" ? Math.log10(best?.loss ?? 1) : (best?.loss ?? 0)) < low + (high - low) / 4;
  // While the best step is the present one, the end of the line says so already.
  const shown = best && best.loss > 0 && best.step > 0 && best.step < 0.9 * state.clock.step ? [best] : [];
  return {
    type: "scatter",
    mode: "markers+text",
    name: "best",
    x: shown.map(({ step }) => timeOf(step)),
    y: shown.map(({ loss }) => loss),
    text: ["best"],
    textposition: isLow ? "top center" : "bottom right",
    marker: { size: 7, color: colour("surface"), line: { color: colour("validation"), width: 2 } },
    cliponaxis: false,
  };
}

function numbers() {
  const names = [
    ...splits().map((split) => `${split} ${measure()}`),
    ...(showsBatches() ? ["next batch's loss"] : []),
  ];
  const runs = state.outline.runs
    .filter((run) => run.charted)
    .map((run) => {
      const lines = splits().map((split) => points(split, run.id));
      return { run, lines: showsBatches() && run === activeRun() ? [...lines, batchPoints()] : lines };
    });
  return rowsByStep(names, runs);
}
