/** The pool gives each call a helper of its own, and starts helpers as they are needed. */

import { FOR_CALLS, Mirror, postChanges } from "./mirror.js";

const MOST_CALLS_AT_ONCE = 4; // for one job; each helper takes about 100 MB
const GRACE_MS = 500; // a cancelled call may take this long to end, since a new helper takes longer to start
const IDLE_MS = 120_000;

/** @typedef {{worker: Worker, mirror: Mirror, call: number | null, isCancelled: boolean, timer: number}} Helper */

export class Pool {
  /** One core is left for the page and the workspace. */
  callsAtOnce = Math.min(Math.max(navigator.hardwareConcurrency - 1, 1), MOST_CALLS_AT_ONCE);
  /** @type {Set<Helper>} */
  #helpers = new Set();

  /** @param {FileSystemOfPython} FS @param {PythonFiles} files
   * @param {(call: number, answer: Bytes | string) => void} settle gets pickled bytes, or why there are none */
  constructor(FS, files, settle) {
    this.FS = FS;
    this.files = files;
    this.settle = settle;
  }

  /** @param {number} call @param {PythonBytes} pickled */
  start(call, pickled) {
    const helper = [...this.#helpers].find((helper) => helper.call === null) ?? this.#newHelper();
    clearTimeout(helper.timer);
    Object.assign(helper, { call, isCancelled: false });
    postChanges(helper.worker, { bytes: pickled.toJs(), changes: helper.mirror.changes() });
  }

  /** @param {number} call */
  cancel(call) {
    for (const helper of this.#helpers) {
      if (helper.call !== call) continue;
      helper.isCancelled = true;
      helper.timer = setTimeout(() => this.#end(helper), GRACE_MS);
    }
  }

  #newHelper() {
    const worker = new Worker(new URL("./helper.js", import.meta.url), { type: "module" });
    /** @type {Helper} */
    const helper = { worker, mirror: new Mirror(this.FS, FOR_CALLS), call: null, isCancelled: false, timer: 0 };
    worker.postMessage(this.files);
    worker.onmessage = ({ data: { bytes, changes, decoded } }) => {
      if (!this.#helpers.has(helper)) return;
      if (decoded) return helper.isCancelled || self.postMessage({ kind: "decoded", ...decoded });
      if (helper.isCancelled) helper.mirror.note(changes);
      else helper.mirror.apply(changes);
      clearTimeout(helper.timer);
      helper.timer = setTimeout(() => this.#end(helper), IDLE_MS);
      this.#answer(helper, bytes);
    };
    worker.onerror = (event) => {
      event.preventDefault(); // otherwise it would count as an error of the workspace
      this.#end(helper);
      this.#answer(
        helper,
        `the worker for this stopped (${event.message ?? "it could not be fetched"}); try again`,
      );
    };
    this.#helpers.add(helper);
    return helper;
  }

  /** @param {Helper} helper @param {Bytes | string} answer */
  #answer(helper, answer) {
    const { call } = helper;
    helper.call = null;
    if (call !== null && !helper.isCancelled) this.settle(call, answer);
  }

  /** @param {Helper} helper */
  #end(helper) {
    helper.worker.terminate();
    this.#helpers.delete(helper);
  }
}
