/** This module shares out the animation frames. Canvases are drawn in each, numbers in some, and charts take turns. */

import { isMoving, safely } from "./state.js";

const NUMBERS_MS = 140;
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
  const start = performance.now();
  // The canvases and the marks repeat some of the numbers, so they follow them in the same frame.
  if (numbers.size && (start >= numbersDueAt || start < hurryUntil || !isMoving())) {
    [numbersDueAt, marksDueAt] = [start + NUMBERS_MS, 0];
    drawAll(numbers);
  }
  drawAll(canvases);
  if (marks.size && start >= marksDueAt) {
    marksDueAt = start + MARKS_MS;
    drawAll(marks);
  }
  const now = performance.now();
  const [next] = charts;
  if (next && (now >= chartDueAt || now < hurryUntil)) {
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
