/**
 * Plotly takes most of a frame to redraw a chart. So while a run trains and a chart's axes stay as they are, its
 * lines, bars and labels are drawn on a canvas, in the place of Plotly's own and with the same look.
 */

import { h, sharpContext } from "../core/dom.js";
import { colour } from "../core/palette.js";

/** @typedef {(value: number) => number} Scale */
/** @typedef {[number, number] | null} Point is null in a gap */

/** The attributes that are drawn here, or that do not affect the picture. Plotly draws a trace that has any other. */
const KNOWN = new Set(
  `type name meta hoverinfo hovertext hovertemplate customdata showlegend x y yaxis mode opacity width cliponaxis
  fill fillcolor text textposition constraintext textfont textfont.color line line.color line.width line.dash
  line.shape marker marker.color marker.size marker.opacity marker.line`.split(/\s+/),
);
const FAR = 1e6; // in pixels; a canvas cannot draw to a point at any distance

/** @param {PlotTrace} trace */
export function canDraw(trace) {
  const groups = /** @type {const} */ (["line", "marker", "textfont"]);
  const inner = groups.flatMap((group) => Object.keys(trace[group] ?? {}).map((key) => `${group}.${key}`));
  const isBar = trace.type === "bar" && typeof trace.width === "number" && !trace.marker?.line;
  return (
    [...Object.keys(trace), ...inner].every((key) => KNOWN.has(key)) &&
    (isBar ? !trace.text || trace.textposition === "outside" : trace.type === "scatter") &&
    Boolean(trace.x && typeof (trace.x[0] ?? 0) === "number") &&
    Boolean(trace.mode === "text" || (trace.marker?.color ?? trace.line?.color ?? trace.line?.width === 0)) &&
    [undefined, "toself", "tozeroy"].includes(trace.fill) &&
    [undefined, "vh"].includes(trace.line?.shape) &&
    [undefined, "dot", "dash"].includes(trace.line?.dash) &&
    !String(trace.text).includes("<")
  );
}

/** An axis whose range Plotly chooses may move with the data. @param {DrawnAxis | undefined} axis */
export const isFixed = (axis) => Boolean(axis?.range && !axis.autorange && !axis.scaleanchor && !axis.domain);

export class Marks {
  #canvas = h("canvas", { class: "marks" });
  #area = { x: 0, y: 0, width: 0, height: 0 };
  /** @type {CanvasRenderingContext2D | null} */
  #pen = null;

  /** @param {HTMLElement} plot */
  constructor(plot) {
    this.plot = plot;
  }

  get isShown() {
    return this.#pen !== null;
  }

  /** Call this when Plotly draws the chart. */
  hide() {
    this.#canvas.remove();
    this.plot.classList.remove("moving");
    this.#pen = null;
  }

  /** @param {PlotTrace[]} traces @param {DrawnLayout} layout is the one that Plotly drew last */
  draw(traces, layout) {
    this.#pen ??= this.#show();
    const [pen, area] = [this.#pen, this.#area];
    pen.clearRect(0, 0, layout.width, layout.height);
    Object.assign(pen, { font: `${layout.font.size}px ${layout.font.family}`, miterLimit: 2 });
    const across = scale(layout.xaxis, area.x, area.width);
    // Plotly puts all bars behind all lines.
    for (const trace of traces.toSorted((a, b) => a.type.localeCompare(b.type))) {
      const up = scale((trace.yaxis && layout.yaxis2) || layout.yaxis, area.y + area.height, -area.height);
      const points = Array.from(trace.y, (y, at) => pointAt(across(trace.x[at] ?? NaN), up(y ?? NaN)));
      const floor = Number.isNaN(up(0)) ? area.y + area.height : up(0);
      const mode = trace.type === "bar" ? "text" : (trace.mode ?? "");
      pen.save();
      pen.globalAlpha = trace.opacity ?? 1;
      pen.save();
      clip(pen, area);
      if (trace.type === "bar") drawBars(pen, trace, points, across(trace.width ?? 0) - across(0), floor);
      if (mode.includes("lines")) drawLine(pen, trace, points, floor);
      pen.restore();
      if (trace.cliponaxis !== false) clip(pen, area);
      const shown = trace.cliponaxis === false ? points.map((point) => within(point, area)) : points;
      if (mode.includes("markers")) drawMarkers(pen, trace, shown);
      if (mode.includes("text")) drawText(pen, trace, shown, layout.font);
      pen.restore();
    }
  }

  /** The canvas lies between Plotly's grid and its legend and notes. */
  #show() {
    const { x, y, width, height } = /** @type {SVGRectElement} */ (this.plot.querySelector(".nsewdrag")).getBBox();
    this.#area = { x, y, width, height };
    this.plot.querySelector(".main-svg")?.after(this.#canvas);
    this.plot.classList.add("moving");
    return sharpContext(this.#canvas);
  }
}

/** @param {DrawnAxis} axis @param {number} start @param {number} length in pixels @returns {Scale} */
function scale({ type, range: [low, high] = [] }, start, length) {
  return (value) => {
    const linear = type !== "log" ? value : value > 0 ? Math.log10(value) : NaN;
    return Math.max(Math.min(start + (length * (linear - low)) / (high - low), FAR), -FAR);
  };
}

/** @param {number} x @param {number} y @returns {Point} */
const pointAt = (x, y) => (Number.isNaN(x + y) ? null : [x, y]);

/** @param {Point} point @param {PlotArea} area */
const within = (point, { x, y, width, height }) =>
  point && Math.abs(2 * (point[0] - x) - width) <= width + 1 && Math.abs(2 * (point[1] - y) - height) <= height + 1
    ? point
    : null;

/** A style has one value for a trace, or one for each point. @template T @param {T | T[]} style @param {number} at */
const pick = (style, at) => (Array.isArray(style) ? style[at] : style);

/** @param {CanvasRenderingContext2D} pen @param {PlotArea} area */
function clip(pen, { x, y, width, height }) {
  pen.beginPath();
  pen.rect(x, y, width, height);
  pen.clip();
}

/** @param {CanvasRenderingContext2D} pen @param {PlotTrace} trace @param {Point[]} points @param {number} floor */
function drawLine(pen, { line = {}, fill, fillcolor = "" }, points, floor) {
  const path = new Path2D();
  points.forEach((point, at) => {
    const before = points[at - 1];
    if (point && before && line.shape === "vh") path.lineTo(before[0], point[1]);
    if (point) path[before ? "lineTo" : "moveTo"](...point);
  });
  if (fill) {
    const [region, ends] = [new Path2D(path), [points.findLast(Boolean), points.find(Boolean)]];
    if (fill === "tozeroy") for (const end of ends) if (end) region.lineTo(end[0], floor);
    pen.fillStyle = fillcolor;
    pen.fill(region);
  }
  const { color = "", width = 2, dash } = line;
  const length = Math.max(width, 3) * (dash === "dash" ? 3 : 1);
  pen.setLineDash(dash ? [length, length] : []);
  Object.assign(pen, { strokeStyle: color, lineWidth: width });
  if (width) pen.stroke(path);
}

/** @param {CanvasRenderingContext2D} pen @param {PlotTrace} trace @param {Point[]} points
 * @param {number} width @param {number} floor */
function drawBars(pen, { marker = {} }, points, width, floor) {
  points.forEach((point, at) => {
    if (!point) return;
    const [left, right, top] = [point[0] - width / 2, point[0] + width / 2, point[1]].map(Math.round);
    pen.fillStyle = pick(marker.color, at) ?? "";
    pen.fillRect(left, top, right - left, Math.round(floor) - top);
  });
}

/** @param {CanvasRenderingContext2D} pen @param {PlotTrace} trace @param {Point[]} points */
function drawMarkers(pen, { marker = {}, line, opacity = 1 }, points) {
  Object.assign(pen, { strokeStyle: marker.line?.color, lineWidth: marker.line?.width });
  pen.globalAlpha = opacity * (marker.opacity ?? 1);
  points.forEach((point, at) => {
    if (!point) return;
    pen.fillStyle = pick(marker.color, at) ?? line?.color ?? "";
    pen.beginPath();
    pen.arc(...point, pick(marker.size ?? 6, at) / 2, 0, 2 * Math.PI);
    pen.fill();
    if (marker.line?.width) pen.stroke();
  });
}

/** @param {CanvasRenderingContext2D} pen @param {PlotTrace} trace @param {Point[]} points @param {DrawnLayout["font"]} font */
function drawText(pen, { text = [], textposition = "middle center", textfont, marker, mode }, points, font) {
  // This is the halo that panels.css gives to Plotly's labels, other than those of bars.
  Object.assign(pen, { strokeStyle: colour("surface"), lineWidth: 3, lineJoin: "round" });
  points.forEach((point, at) => {
    if (!point || !text[at]) return;
    const place = pick(textposition, at);
    const side = (/** @type {string} */ more, /** @type {string} */ less) =>
      Number(place.includes(more)) - Number(place.includes(less));
    const [right, down] = [side("right", "left"), side("bottom", "top")];
    // These distances are Plotly's own.
    const gap = mode?.includes("markers") ? pick(marker?.size ?? 6, at) / 1.6 + 1 : 0;
    const baseline = place === "outside" ? -6 : down * gap + font.size * (0.25 + down / 2);
    pen.textAlign = /** @type {const} */ (["right", "center", "left"])[right + 1];
    pen.fillStyle = pick(textfont?.color, at) ?? font.color;
    const [words, x, y] = [unescaped(text[at]), point[0] + right * gap, point[1] + baseline];
    if (place !== "outside") pen.strokeText(words, x, y);
    pen.fillText(words, x, y);
  });
}

/** This undoes the escaping that Plotly's labels need. @param {string} text */
export const unescaped = (text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
