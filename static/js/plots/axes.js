/** Charts over time share these parts: steady axes, a line at each change, and labels at the ends of lines. */

import { short } from "../core/format.js";
import { clamp } from "../core/numbers.js";
import { colour } from "../core/palette.js";
import { state } from "../core/state.js";
import { timeOf, timeUnit } from "../curves/epochs.js";

/** This stands for a value that has overflowed. A chart draws it just past the top of its axis. */
export const OVERFLOW = Infinity;

/** Return the least round number, such as 150 or 8,000, that is not below a value. @param {number} value */
export function roundedUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 1.5, 2, 3, 4, 5, 6, 8].find((multiple) => multiple * unit >= value) ?? 10);
}

/** Return the end of the time axis. It grows in jumps, so that curves hold still between them. */
export function lastTime() {
  const { furthest, status, playing, speed, stop } = state.clock;
  const slow = status === "diverged" || !playing || Number(speed) <= 5;
  const end = roundedUp(timeOf(Math.max(furthest * 1.02, slow ? furthest + 2 : 100, 5)));
  return stop?.unit === timeUnit() && timeOf(furthest) <= stop.count ? Math.min(end, stop.count) : end;
}

/** @param {string} title */
export const shareAxis = (title, range = [0, 1.04]) => ({ title, range, tickformat: ".0%", dtick: 0.25 });

export function timeAxis(nticks = 7) {
  return {
    title: timeUnit(),
    range: [0, lastTime()],
    showgrid: false,
    showline: true,
    exponentformat: "SI",
    nticks: Math.max(nticks, 3), // Plotly rounds the spacing up, so fewer may leave only the 0
  };
}

/**
 * Return a log axis over whole decades. It always spans `least`, so that a flat line looks flat.
 * @param {string} title @param {(number | null)[][]} series @param {[number, number]} least
 * @param {number} [height]
 */
export function logAxis(title, series, least, height) {
  return decades(title, extent(series, least), height);
}

/** Return the lowest and the highest value that a log axis can show. The range includes `least`.
 * @param {(number | null)[][]} series @param {number[]} least */
export function extent(series, [low, high]) {
  for (const values of series) {
    for (const value of values) {
      if (!value || !Number.isFinite(value)) continue;
      low = Math.min(low, value);
      high = Math.max(high, value);
    }
  }
  return [low, high];
}

/** @param {string} title @param {number[]} ends @param {number} height of the chart, in pixels */
export function decades(title, [low, high], height = 200) {
  const headroom = state.clock.divergence ? 1.5 : 0;
  const range = [Math.floor(Math.log10(low)), Math.ceil(2 * Math.log10(high)) / 2 + headroom];
  return {
    title,
    type: "log",
    range,
    dtick: Math.ceil((range[1] - range[0]) / Math.min(height / 30, 12)),
    minexponent: 2,
  };
}

/** Return a log axis that is ticked at 1, 2 and 5, for values that span about one decade.
 * @param {string} title @param {number[]} ends */
export function fineLogAxis(title, [low, high]) {
  const first = Math.floor(Math.log10(low));
  const ticks = [0, 1, 2, 3].flatMap((decade) => [1, 2, 5].map((digit) => Number(`${digit}e${first + decade}`)));
  const tickvals = ticks.slice(
    ticks.findLastIndex((tick) => tick <= low),
    ticks.findIndex((tick) => tick >= high) + 1,
  );
  const range = [tickvals[0], tickvals[tickvals.length - 1]].map(Math.log10);
  return { title, type: "log", range, tickvals, ticktext: tickvals.map((tick) => short(tick)) };
}

/** The server sends an overflow as null or NaN, which a chart would take for a gap. @param {(number | null)[]} values */
export const loggable = (values) => values.map((value) => (Number.isFinite(value) ? value : OVERFLOW));

/** Return a curve's column, and add the present reading if it is newer than the last row.
 * @param {Curve} curve @param {number} column @param {number | undefined} step @param {number | null} [value] */
export function upToNow({ steps, columns }, column, step, value) {
  /** @type {(number | null)[]} */
  const y = columns[column] ?? [];
  const newer = step !== undefined && value !== undefined && step > (steps.at(-1) ?? -1);
  return newer ? { x: [...steps, step], y: [...y, value] } : { x: steps.slice(), y: y.slice() };
}

/** @param {{x: number[], y: (number | null)[]}} points @param {string} name @param {PlotStyle} style */
export function line(points, name, style) {
  // A single point needs a marker. So does each step of an explosion, since it has only a few.
  const mode = points.x.length < (state.clock.divergence ? 12 : 2) ? "lines+markers" : "lines";
  return { ...points, name, type: "scatter", mode, line: style, hoverinfo: "x+y+name" };
}

/** @param {number[]} steps @param {PlotStyle} style @param {number} [run] */
export const uprightLines = (steps, style, run) => ({
  type: "path",
  path: steps
    .map((step) => timeOf(step, run) || 0)
    .map((x) => `M${x},0L${x},1`)
    .join(""),
  yref: "paper",
  line: style,
});

/** Return a dashed line across the chart. @param {number} y @param {string} color @param {string} dash */
export function levelLine(y, color, dash) {
  return { type: "line", xref: "paper", x0: 0, x1: 1, y0: y, y1: y, line: { color, width: 1, dash } };
}

/** Return a line at each change, at an overflow, and at the present step when it is in the past. */
export function timeShapes() {
  const { step, furthest, divergence } = state.clock;
  const flagged = [...new Set(state.outline.flags.map((flag) => flag.step))];
  return [
    flagged.length && uprightLines(flagged, { color: colour("edge"), width: 1, dash: "3px,3px" }),
    divergence && uprightLines([divergence.step], { color: colour("bad"), width: 1.5 }),
    step < furthest && uprightLines([step], { color: colour("accent"), width: 1.5 }),
  ].filter(Boolean);
}

/**
 * Return the names at the ends of lines, as one trace. They are moved apart where they would overlap.
 * @param {(PlotLine & {meta?: {isCut: boolean}})[]} lines
 * @param {{range: number[], type?: string}} axis @param {number} height
 * @param {number} [reach] the length of a name, as a share of the time axis
 */
export function endLabels(lines, { range: [low, high], type }, height, reach = 1) {
  const [gap, log, last] = [(13 * (high - low)) / height, type === "log", lastTime()];
  const ends = lines
    .flatMap(({ x, y, name, line, meta }) => {
      const index = y.findLastIndex((value, at) => (log ? value : value !== null) && x[at] <= last);
      const value = log ? Math.log10(y[index] ?? 1) : (y[index] ?? 0);
      // To the right of a line that is cut short, its name would lie on the lines that go on.
      const [side, level] = meta?.isCut && x[index] > reach * last ? ["left", value - 2 * gap] : ["right", value];
      const end = { x: x[index], y: clamp(level, low, high), name, color: line.color, side };
      return index < 0 ? [] : [end];
    })
    .sort((a, b) => a.y - b.y);
  /** Return the heights of the labels that this one could overlap.
   * @param {typeof ends} others @param {{x: number}} end */
  const beside = (others, { x }) =>
    others.filter((other) => Math.abs(other.x - x) < reach * last).map(({ y }) => y);
  ends.forEach((end, index) => {
    end.y = Math.max(end.y, Math.max(low - gap / 2, ...beside(ends.slice(0, index), end)) + gap);
  });
  ends.toReversed().forEach((end, index, above) => {
    end.y = Math.min(end.y, Math.min(high + gap / 2, ...beside(above.slice(0, index), end)) - gap);
  });
  return {
    type: "scatter",
    mode: "text",
    x: ends.map((end) => end.x),
    y: ends.map((end) => (log ? 10 ** end.y : end.y)),
    text: ends.map((end) => ` ${end.name}`),
    textposition: ends.map((end) => `middle ${end.side}`),
    textfont: { color: ends.map((end) => end.color) },
    cliponaxis: false,
    hoverinfo: "skip",
  };
}
