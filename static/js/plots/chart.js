/** A Plotly chart that is redrawn only when it is on screen, has changed, and the frame has time. */

import { boot } from "../core/boot.js";
import { transport } from "../core/connection.js";
import { button, h, whenSeen } from "../core/dom.js";
import { featuresLoaded } from "../core/features.js";
import { paintInTurn, paintOften } from "../core/painter.js";
import { colour } from "../core/palette.js";
import { retried } from "../core/retry.js";
import { isMoving, on, state } from "../core/state.js";
import { Watch } from "../core/watch.js";
import { Panel } from "../panels/registry.js";
import { canDraw, isFixed, Marks, unescaped } from "./marks.js";

/** @typedef {{traces: PlotStyle[], layout?: PlotLayout}} Figure */

const AXES = /** @type {const} */ (["xaxis", "yaxis"]);
/** @type {Partial<import("plotly.js").Config>} */
const CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false, doubleClick: "autosize" };

/** @type {typeof import("plotly.js")} */
let Plotly;
const fetchPlotly = () =>
  new Promise((onload, onerror) => document.head.append(h("script", { src: boot.plotly, onload, onerror })));
/** Plotly is large, so it is fetched last. A feature that is missing must not leave the others' charts empty. */
export const plotly = Promise.allSettled([featuresLoaded])
  .then(() => transport.ready)
  .then(() => retried(fetchPlotly))
  .then(() => {
    Plotly = Reflect.get(window, "Plotly");
    return Plotly;
  });

/** Plotly reads labels as HTML. Pass users' text through this, and keep it out of `hovertemplate`.
 * @param {string} text */
export const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Return the figure for a chart that has nothing to draw. @param {string} text says why */
export const emptyFigure = (text) => ({
  traces: [],
  layout: {
    xaxis: { visible: false },
    yaxis: { visible: false },
    annotations: [{ text, showarrow: false, xref: "paper", yref: "paper" }],
  },
});

export class Chart extends Panel {
  #seen = false;
  #stale = true;
  #held = false;
  #isPointedAt = false;
  #marks;
  /** This is what Plotly last drew round the marks. It is empty if the axes follow the data. */
  #frame = "";
  #size = { width: 0, height: 0 };
  /** The user's zoom, by axis. It is reset when another run comes on screen. @type {Record<string, number[]>} */
  #zoom = {};
  /** A zoom means nothing once the axes show something else. */
  #axes = "";
  /** @type {import("../panels/registry.js").Panel["numbers"]} */
  numbers = () => traceRows(this.figure());

  /**
   * @param {string} name @param {string} title
   * @param {() => Figure | null} figure called at drawing time. Axis titles may be plain strings.
   */
  constructor(name, title, figure, testId = `${name.replaceAll("_", "-")}-chart`) {
    super(name, title);
    this.figure = figure;
    this.plot = h("div", { class: "chart", role: "img", "aria-label": `Chart: ${title}`, "data-testid": testId });
    this.unzoom = button("Zoom out", () => this.#setZoom({}), { class: "unzoom", hidden: true });
    this.element.append(this.plot, this.unzoom);
    this.#marks = new Marks(this.plot);

    whenSeen(this.plot, (seen) => {
      this.#seen = seen;
      this.#request();
    });
    new ResizeObserver(([{ contentRect }]) => {
      this.#size = { width: contentRect.width, height: contentRect.height };
      this.update();
    }).observe(this.plot);
    // A redraw would end a drag.
    this.plot.addEventListener("pointerdown", () => this.#hold(true));
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => this.#hold(false));
    for (const event of ["pointerenter", "pointerleave"]) {
      this.plot.addEventListener(event, () => {
        this.#isPointedAt = event === "pointerenter";
        this.#settle();
      });
    }
    // A swipe scrolls the page. Plotly would take it for a drag, so it hears only the click that follows a tap.
    this.plot.addEventListener("touchstart", (event) => event.stopPropagation(), { capture: true, passive: true });
    on(["theme", "timeAxis"], this.update);
    on("clock", this.#settle);
    on("run", () => this.#setZoom({}));
    plotly.then(() => this.#request());
  }

  get hasNumbers() {
    return !this.plot.hidden && Boolean(this.figure()?.traces.length);
  }

  /** Ask for a view while this chart is on screen, and redraw the chart whenever the view changes.
   * @template {keyof Views} Name @param {Name} view @param {() => Views[Name]["fields"] | null} fields
   * @returns {Watch<Name, Views[Name]["fields"]>} */
  watch(view, fields = () => ({})) {
    return new Watch(this.element, view, /** @type {() => never} */ (fields), this.update);
  }

  /** Say that the figure has changed. */
  update = () => {
    this.#stale = true;
    this.#request();
  };

  #request() {
    if (!(Plotly && this.#stale && this.#seen && !this.#held)) return;
    if (this.#mayMove) paintOften(this.#move);
    else paintInTurn(this.#draw);
  }

  /** @param {boolean} held */
  #hold(held) {
    this.#held = held;
    this.#request();
  }

  /** @param {Record<string, number[]>} zoom */
  #setZoom(zoom) {
    this.#zoom = zoom;
    this.unzoom.hidden = !Object.keys(zoom).length;
    this.update();
  }

  /** Return what Plotly should draw now, and as its `frame` all of that but the marks' places. */
  #present() {
    const figure = this.#size.width > 10 && !this.#held && state.clock && this.figure();
    if (!figure) return null;
    const axes = String(AXES.map((axis) => [figure.layout?.[axis]?.title, figure.layout?.[axis]?.type]));
    if (axes !== this.#axes) [this.#axes, this.#zoom, this.unzoom.hidden] = [axes, {}, true];
    const layout = { ...themed(figure.layout ?? {}), ...this.#size };
    for (const axis of AXES) {
      if (this.#zoom[axis])
        Object.assign(layout[axis], { range: this.#zoom[axis], autorange: false, dtick: undefined });
    }
    const legend = layout.showlegend && figure.traces.map(({ name, line }) => [name, line]);
    return { traces: drawable(figure.traces, layout.yaxis), layout, frame: JSON.stringify([layout, legend]) };
  }

  #draw = () => {
    const present = this.#present();
    if (!present) return;
    const { traces, layout, frame } = present;
    const canMove = AXES.every((axis) => isFixed(layout[axis]));
    [this.#stale, this.#frame] = [false, canMove ? frame : ""];
    const first = !("on" in this.plot);
    this.#marks.hide();
    Plotly.react(
      this.plot,
      traces,
      /** @type {PlotStyle} */ ({ ...layout, datarevision: performance.now() }),
      CONFIG,
    );
    const plot = /** @type {import("plotly.js").PlotlyHTMLElement} */ (/** @type {HTMLElement} */ (this.plot));
    if (first) plot.on("plotly_relayout", (change) => this.#zoomed(/** @type {Record<string, number>} */ (change)));
  };

  /** Draw only the marks, if the rest of the chart is as Plotly left it. */
  #move = () => {
    const present = this.#present();
    if (!present) return;
    const traces = /** @type {PlotTrace[]} */ (/** @type {unknown} */ (present.traces));
    if (!this.#mayMove || present.frame !== this.#frame || !traces.every(canDraw)) return paintInTurn(this.#draw);
    this.#stale = false;
    this.#marks.draw(traces, present.layout);
    Object.assign(this.plot, { data: traces }); // Plotly takes these if it draws the chart by itself
  };

  /** A chart that rests, is pointed at or is being saved is all Plotly's own. */
  get #mayMove() {
    return Boolean(this.#frame && isMoving() && !this.#isPointedAt && !this.element.dataset.scale);
  }

  #settle = () => {
    if (this.#marks.isShown && !this.#mayMove) this.update();
  };

  /** @param {Record<string, number>} change */
  #zoomed = (change) => {
    const zoom = { ...this.#zoom };
    for (const axis of AXES) {
      if (`${axis}.autorange` in change) delete zoom[axis];
      if (`${axis}.range[0]` in change) zoom[axis] = [change[`${axis}.range[0]`], change[`${axis}.range[1]`]];
    }
    this.#setZoom(zoom);
  };
}

/** Plotly leaves a silent gap for infinity, so here the line leaves the chart instead.
 * A log axis cannot show 0, which becomes a gap; the chart's note says so.
 * @param {PlotStyle[]} traces @param {Pick<PlotAxis, "type" | "range">} axis */
function drawable(traces, { type, range }) {
  if (!range) return traces;
  const [isLog, edge] = [type === "log", range[1] + (range[1] - range[0]) / 20];
  /** @param {number | null} value */
  const placed = (value) => (value === Infinity ? (isLog ? 10 ** edge : edge) : isLog && !value ? null : value);
  return traces.map((trace) => (Array.isArray(trace.y) ? { ...trace, y: trace.y.map(placed) } : trace));
}

/** Return a row for each point of a figure's lines, bars and markers. @param {Figure | null} figure @returns {Rows} */
function traceRows(figure) {
  const traces = /** @type {PlotLine[]} */ (figure?.traces ?? []).filter(({ mode, y }) => y && mode !== "text");
  const rows = traces.flatMap(({ name, x, y }) =>
    [...y].flatMap((value, at) => (value === null ? [] : [[unescaped(name ?? ""), x[at], value]])),
  );
  return [["series", ...AXES.map((axis) => unescaped(figure?.layout?.[axis]?.title ?? ""))], ...rows];
}

/** @param {PlotLayout} layout */
function themed({ xaxis = {}, yaxis = {}, margin = {}, ...rest }) {
  /** @param {PlotAxis} own */
  const axis = ({ title, ...own }) => ({
    gridcolor: colour("raised"),
    linecolor: colour("line"),
    zeroline: false,
    exponentformat: "e",
    title: { text: title, standoff: 6, font: { size: 11 } },
    ...own,
  });
  return {
    font: { family: "Inter, system-ui, sans-serif", size: 11, color: colour("muted") },
    paper_bgcolor: "rgba(0, 0, 0, 0)",
    plot_bgcolor: "rgba(0, 0, 0, 0)",
    hoverlabel: { bgcolor: colour("surface"), bordercolor: colour("edge"), font: { color: colour("ink") } },
    showlegend: false,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal" },
    margin: { l: 54, r: 8, t: 8, b: 34, ...margin },
    xaxis: axis(xaxis),
    yaxis: axis(yaxis),
    ...rest,
  };
}
