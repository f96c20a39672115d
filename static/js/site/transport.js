/** This transport reaches a workspace in a Web Worker, so nothing that the user does leaves the browser. */

import { Refusal, workspace } from "../core/connection.js";
import { featuresLoaded } from "../core/features.js";
import { partsOf } from "../core/frames.js";
import { notify } from "../core/notices.js";
import { emit } from "../core/state.js";
import { isEmbedded } from "../core/storage.js";
import { Transfers } from "../core/transfers.js";
import { showLoading } from "./loading.js";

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
  /** The views that the page asks for, and those of the first frame. */
  const first = { keys: /** @type {string[]} */ ([]), views: /** @type {Parts["view"][]} */ ([]) };

  /** @param {ToWorkspace} message @param {Transferable[]} [transfer] */
  const post = (message, transfer) => worker?.postMessage(message, { transfer });
  const transfers = new Transfers({
    where: "in a browser",
    otherwise: "the installed nablab takes larger ones",
    isOpen: () => worker !== null,
    send: (text) => post({ kind: "text", text }),
    request: (id, name, fields, content) =>
      post({ kind: "file", id, name, fields: JSON.stringify(fields), content: new Uint8Array(content) }, [content]),
  });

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
    transfers.fail(`${what}; try again`);
    if (willRestart) setTimeout(start, RESTART_MS * restarts ** 2, listener);
  }

  /** @param {TransportListener} listener @param {ArrayBuffer} frame */
  function receive(listener, frame) {
    if (!isPythonUp) setTimeout(onReady, HEAD_START_MS);
    isPythonUp = true;
    listener.received(frame);
    transfers.takeAnswers(frame);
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

    file: (...request) => transfers.start(...request),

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

/** Browsers allow a service worker only on HTTPS and on localhost, and some forbid it in a frame. */
function keepForOffline() {
  navigator.serviceWorker?.register("service-worker.js").catch(console.info);
}
