/** These functions read the binary frames. The format is described in app/nablab/protocol/wire.py. */

import { state } from "./state.js";

/** @type {Record<string, new (buffer: ArrayBuffer, offset: number, length: number) => object>} */
const ARRAYS = {
  float64: Float64Array,
  float32: Float32Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int8: Int8Array,
  uint8: Uint8Array,
};
const decoder = new TextDecoder();

/** Yield the parts of a frame. Each array is a flat typed array with a `shape`.
 * @param {ArrayBuffer} frame @returns {Generator<Part>} */
export function* partsOf(frame) {
  for (let start = 0; start < frame.byteLength; ) {
    const [headerBytes, bodyBytes] = new Uint32Array(frame, start, 2);
    const body = start + 8 + headerBytes;
    yield JSON.parse(decoder.decode(new Uint8Array(frame, start + 8, headerBytes)), (_, value) => {
      if (typeof value?.$array !== "string" || !value.shape) return value;
      const length = value.shape.reduce((/** @type {number} */ a, /** @type {number} */ b) => a * b, 1);
      return Object.assign(new ARRAYS[value.$array](frame, body + value.offset, length), { shape: value.shape });
    });
    start = body + bodyBytes;
  }
}

/** The logs, by run. They are sent apart from the outline, and only when they change. @type {Record<number, RunLog>} */
let logs = {};
/** @type {RestorableRun[]} */
let archive = [];

/** @param {Logs} part */
export function takeLogs(part) {
  Object.assign(logs, part.logs);
  archive = part.archive ?? archive;
}

/** Store the outline, completed with the logs that came before it or in its frame. @param {Parts["outline"]} part */
export function takeOutline(part) {
  logs = Object.fromEntries(part.runs.map(({ id }) => [id, logs[id]]));
  const runs = part.runs.map((run) => ({ ...run, ...logs[run.id] }));
  // A source with no recipe sends only a SourceOutline. The code that reads the rest runs only if can("recipe").
  state.outline = /** @type {FullOutline} */ ({ ...part, runs, archive, flags: logs[part.active].flags });
}

/** @param {CurveNews} part */
export function takeCurves({ whole, gone, news }) {
  if (whole) state.curves = {};
  for (const [run, name] of gone) delete state.curves[run]?.[name];
  for (const { run, name, start, steps, values } of news) {
    const width = values.shape[1] ?? 1;
    state.curves[run] ??= {};
    if (start === 0) state.curves[run][name] = { steps: [], columns: Array.from({ length: width }, () => []) };
    const curve = state.curves[run][name];
    curve.steps.push(...steps);
    for (let index = 0; index < values.length; index++) curve.columns[index % width].push(values[index]);
  }
}
