/** This transport reaches a workspace in a Web Worker, so nothing that the user does leaves the browser. */

import { Refusal, workspace } from "../core/connection.js";
import { featuresLoaded } from "../core/features.js";
import { partsOf } from "../core/frames.js";
import { notify } from "../core/notices.js";
import { emit } from "../core/state.js";
import { isEmbedded } from "../core/storage.js";
import { showLoading } from "./loading.js";

const LARGEST_FILE = 500_000_000; // a file is held in memory several times while it is read
const DOWNLOADS = ["save", "export", "curves"];
const RESTARTS = 3;
const RESTART_MS = 1000;
const FIRST_PICTURE_MS = 250; // Python waits at most this long for the first picture
const HEAD_START_MS = 100; // the run's first pictures come before other downloads
const OFFLINE_COPY_MS = 1000; // and Plotly comes before the copy for offline use

/** @param {Site} site @returns {Transport} */
export function inBrowser(site) {
  /** @type {Worker | null} */
  let worker = null;
  let isPythonUp = false;
  let hasCommands = false;
  let restarts = 0;
  let onReady = () => {};
  /** @type {Promise<void>} */
  const ready = new Promise((resolve) => {
    onReady = resolve;
  });
  /** File operations count down, so that their ids are never those of messages. */
  let lastFileId = 0;
  /** @type {Map<number, (answer: Partial<Answer & Success & Failure>) => void>} */
  const waitingFiles = new Map();
  /** The views that the page asks for, and those of the first frame. */
  const first = { keys: /** @type {string[]} */ ([]), views: /** @type {Parts["view"][]} */ ([]) };

  /** @param {ToWorkspace} message @param {Transferable[]} [transfer] */
  const post = (message, transfer) => worker?.postMessage(message, { transfer });

  /** The worker holds messages until Python is up, so the connection counts as open at once.
   * @param {TransportListener} listener @param {Promise<unknown>} [before] Python is fetched only after this */
  async function start(listener, before) {
    worker = new Worker(site.worker, { type: "module" });
    worker.onerror = ({ message }) => stop(listener, message ?? "its script could not be fetched");
    /** @param {MessageEvent<FromWorkspace>} event */
    worker.onmessage = ({ data }) => {
      if (data.kind === "frame") receive(listener, data.frame);
      else if (data.kind === "progress") showLoading(data.words, data.share);
      else if (data.kind === "decoded") emit("picturesDecoded", data);
      else if (data.kind === "warning") notify(data.words, "bad");
      else stop(listener, data.words);
    };
    showLoading("Fetching Python…");
    listener.opened();
    await before;
    post({ kind: "start", site, base: new URL(".", document.baseURI).href, workspace, keeps: !isEmbedded });
  }

  /** A new worker brings the runs back, as a restarted server does. @param {TransportListener} listener @param {string} why */
  function stop(listener, why) {
    worker?.terminate();
    worker = null;
    showLoading("");
    const willRestart = ++restarts <= RESTARTS;
    const what = isPythonUp ? "Python has stopped" : "Python could not be loaded";
    listener.turnedAway(`${what} (${why}). ${willRestart ? "Trying again…" : "Reload the page to try again."}`);
    listener.closed();
    for (const settle of waitingFiles.values()) settle({ error: `${what}; try again`, cause: "Disconnected" });
    if (willRestart) setTimeout(start, RESTART_MS * restarts ** 2, listener);
  }

  /** @param {TransportListener} listener @param {ArrayBuffer} frame */
  function receive(listener, frame) {
    if (!isPythonUp) setTimeout(onReady, HEAD_START_MS);
    isPythonUp = true;
    listener.received(frame);
    if (!waitingFiles.size) return;
    for (const part of partsOf(frame)) if (part.kind === "answer") waitingFiles.get(part.id ?? 0)?.(part);
  }

  /** The builder has drawn the first run at step 0. It is shown only if no other run is on its way.
   * @param {TransportListener} listener */
  async function showFirstFrame(listener) {
    const response = await fetch(site.firstFrame).catch(() => null);
    const frame = response?.ok && (await response.arrayBuffer());
    if (!frame || isPythonUp || hasCommands || !worker) return;
    listener.received(frame);
    first.views = [...partsOf(frame)].filter((part) => part.kind === "view");
    showFirstViews();
    await featuresLoaded;
  }

  function showFirstViews() {
    for (const key of isPythonUp ? [] : first.keys) {
      const view = first.views.find((view) => standsFor(view.key, key));
      if (view) emit("view", { ...view, key });
    }
  }

  // A figure in someone else's page should not make its reader fetch the whole site.
  if (!isEmbedded) ready.then(() => setTimeout(keepForOffline, OFFLINE_COPY_MS));
  return {
    ready,
    open(listener) {
      // Python's downloads would slow down the first picture.
      const shown = isEmbedded ? null : showFirstFrame(listener);
      start(listener, Promise.race([shown, new Promise((resolve) => setTimeout(resolve, FIRST_PICTURE_MS))]));
    },
    isOpen: () => worker !== null,
    send(text) {
      post({ kind: "text", text });
      if (isPythonUp) return;
      const { type, id, views } = JSON.parse(text);
      hasCommands ||= id !== undefined;
      if (type !== "watch") return;
      first.keys = views;
      showFirstViews();
    },

    async file(name, fields, given, { progress, signal } = {}) {
      const content = new Uint8Array(given ? await read(given) : new ArrayBuffer(0));
      if (signal?.aborted) throw cancelled();
      if (!worker) throw new Refusal("Python is not running; try again when it is back", "Disconnected");
      progress?.(1);
      const id = --lastFileId;
      /** @type {Partial<Success & Failure>} */
      const answer = await new Promise((resolve, reject) => {
        waitingFiles.set(id, resolve);
        signal?.addEventListener("abort", () => {
          post({ kind: "text", text: JSON.stringify({ type: "cancel_job", id }) });
          reject(cancelled());
        });
        post({ kind: "file", id, name, fields: JSON.stringify(fields), content }, [content.buffer]);
      }).finally(() => waitingFiles.delete(id));
      if (answer.error !== undefined) throw new Refusal(answer.error, answer.cause ?? "");
      const bytes = /** @type {Bytes} */ (answer.result);
      return DOWNLOADS.includes(name) ? new Blob([bytes]) : JSON.parse(new TextDecoder().decode(bytes));
    },

    async resource(name) {
      const response = await fetch(site.resources[name]).catch(() => null);
      if (!response?.ok) throw new Refusal("the site cannot be reached; reload the page", "Disconnected");
      return response.json();
    },
    roomAddress: () => "", // rooms need a server
  };
}

/** Whether a view that the builder drew will do for one that the page asks for.
 * @param {string} drawn @param {string} asked */
function standsFor(drawn, asked) {
  const [[name, least], [askedName, fields]] = [JSON.parse(drawn), JSON.parse(asked)];
  return name === askedName && Object.keys(least).every((field) => fields[field] >= least[field]);
}

const cancelled = () => new Refusal("cancelled", "Cancelled");

/** @param {Blob} file */
function read(file) {
  if (file.size > LARGEST_FILE) {
    const [most, got] = [LARGEST_FILE, file.size].map((bytes) => Math.ceil(bytes / 1e6));
    const words = `in a browser nablab takes files of up to ${most} MB, and this has ${got} MB`;
    throw new Refusal(`${words}; the installed nablab takes larger ones`, "InputError");
  }
  return file.arrayBuffer().catch(() => Promise.reject(new Refusal("the file could not be read", "InputError")));
}

/** Browsers allow a service worker only on HTTPS and on localhost, and some forbid it in a frame. */
function keepForOffline() {
  navigator.serviceWorker?.register("service-worker.js").catch(console.info);
}
