/** This module shares out the animation frames. Canvases are drawn in each, numbers in some, and charts take turns. */

import { safely } from "./state.js";

const NUMBERS_MS = 90;
const MARKS_MS = 28; // every other frame
const CHART_SHARE = 0.3; // of the page's time; one Plotly chart takes most of a frame

/** @type {Set<() => void>} */
const canvases = new Set();
/** @type {Set<() => void>} */
const numbers = new Set();
/** @type {Set<() => void>} */
const charts = new Set();
/** @type {Set<() => void>} */
const marks = new Set();
let requested = false;
let numbersDueAt = 0;
let marksDueAt = 0;
let chartDueAt = 0;
let hurryUntil = 0;

/** Run a quick drawing in the next frame, once however often it is asked for. @param {() => void} draw */
export function paint(draw) {
  canvases.add(draw);
  request();
}

/** Use this for numbers that change often. Nobody reads 60 a second, and each costs a layout and a repaint.
 * @param {() => void} draw */
export function paintCalmly(draw) {
  numbers.add(draw);
  request();
}

/** Use this for a chart's moving lines and bars. @param {() => void} draw */
export function paintOften(draw) {
  marks.add(draw);
  request();
}

/** Run a slow drawing when its turn comes. @param {() => void} draw */
export function paintInTurn(draw) {
  charts.add(draw);
  request();
}

/** Let the charts catch up without resting, as after a change or a jump in time. */
export function hurry() {
  hurryUntil = performance.now() + 100;
}

function request() {
  if (!requested) requestAnimationFrame(frame);
  requested = true;
}

function frame() {
  drawAll(canvases);
  if (marks.size && performance.now() >= marksDueAt) {
    marksDueAt = performance.now() + MARKS_MS;
    drawAll(marks);
  }
  const now = performance.now();
  const [next] = charts;
  const chartIsDue = charts.size > 0 && (now >= chartDueAt || now < hurryUntil);
  // A frame that draws a chart is laid out anyway.
  if (numbers.size && (chartIsDue || now >= numbersDueAt || now < hurryUntil)) {
    drawAll(numbers);
    numbersDueAt = now + NUMBERS_MS;
  }
  if (chartIsDue) {
    charts.delete(next);
    safely(next);
    chartDueAt = now + Math.min((performance.now() - now) / CHART_SHARE, 250);
  }
  requested = false;
  if (canvases.size || marks.size || numbers.size || charts.size) request();
}

/** @param {Set<() => void>} drawings */
function drawAll(drawings) {
  const due = [...drawings];
  drawings.clear();
  due.forEach(safely);
}
