/** Shares out each animation frame: canvases every time, numbers now and then, and charts in turn. */

import { safely } from "./state.js";

const CALM_MS = 90;
const CHART_SHARE = 0.3; // of the page's time; one Plotly chart takes most of a frame

/** @type {Set<() => void>} */
const quick = new Set();
/** @type {Set<() => void>} */
const calm = new Set();
/** @type {Set<() => void>} */
const slow = new Set();
let requested = false;
let calmUntil = 0;
let restUntil = 0;
let hurryUntil = 0;

/** Run a quick drawing in the next frame, once however often it is asked for. @param {() => void} draw */
export function paint(draw) {
  quick.add(draw);
  request();
}

/** Use this for numbers that change often. Nobody reads 60 a second, and each costs a layout and a repaint.
 * @param {() => void} draw */
export function paintCalmly(draw) {
  calm.add(draw);
  request();
}

/** Run a slow drawing when its turn comes. @param {() => void} draw */
export function paintInTurn(draw) {
  slow.add(draw);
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
  drawAll(quick);
  const now = performance.now();
  const [next] = slow;
  const chartIsDue = slow.size > 0 && (now >= restUntil || now < hurryUntil);
  // A frame that draws a chart is laid out anyway.
  if (calm.size && (chartIsDue || now >= calmUntil || now < hurryUntil)) {
    drawAll(calm);
    calmUntil = now + CALM_MS;
  }
  if (chartIsDue) {
    slow.delete(next);
    safely(next);
    restUntil = now + Math.min((performance.now() - now) / CHART_SHARE, 250);
  }
  requested = false;
  if (quick.size || calm.size || slow.size) request();
}

/** @param {Set<() => void>} drawings */
function drawAll(drawings) {
  const due = [...drawings];
  drawings.clear();
  due.forEach(safely);
}
