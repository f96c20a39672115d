/** Shares out each animation frame: canvases and text every time, and charts in turn as time allows. */

import { safely } from "./state.js";

const CHART_SHARE = 0.22; // of the page's time; one Plotly chart takes most of a frame

/** @type {Set<() => void>} */
const quick = new Set();
/** @type {Set<() => void>} */
const slow = new Set();
let requested = false;
let restUntil = 0;
let hurryUntil = 0;

/** Run a quick drawing in the next frame, once however often it is asked for. @param {() => void} draw */
export function paint(draw) {
  quick.add(draw);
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
  const due = [...quick];
  quick.clear();
  due.forEach(safely);

  const started = performance.now();
  const [next] = slow;
  if (next && (started >= restUntil || started < hurryUntil)) {
    slow.delete(next);
    safely(next);
    restUntil = started + Math.min((performance.now() - started) / CHART_SHARE, 250);
  }
  requested = false;
  if (quick.size || slow.size) request();
}
