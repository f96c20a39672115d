/** This worker holds the tab's workspace. It passes messages to Python, and posts the frames that come back. */

import { KEPT, openDatabase, readAll, store } from "./database.js";
import { Mirror } from "./mirror.js";
import { Pool } from "./pool.js";
import { startPython, takeBytes } from "./python.js";

const NOT_KEPT =
  "This browser cannot store any more for this site. After a reload, you will have to give your files again.";
const NOT_FETCHED = "A part of nablab could not be fetched. Check your connection, and reload the page.";

/** Messages wait here until Python takes them. @type {ToWorkspace[]} */
const inbox = [];
let wake = () => {};

/** @param {FromWorkspace} message @param {Transferable[]} [transfer] */
const post = (message, transfer) => self.postMessage(message, { transfer });
/** @param {number} bytes */
const megabytes = (bytes) => (bytes / 1e6).toFixed(1);

/** @param {MessageEvent<ToWorkspace>} event */
self.onmessage = ({ data }) => {
  if (data.kind === "start") return run(data).catch((error) => post({ kind: "stopped", words: lastLine(error) }));
  inbox.push(data);
  wake();
};

/** @param {ToWorkspace & {kind: "start"}} start */
async function run({ site, base, workspace, keeps }) {
  // A browser may forbid the database. Only a visitor who has something to keep is told.
  const database = keeps ? openDatabase(base) : null;
  const kept = database?.then(readAll).catch(() => []);
  const absolute = (/** @type {Download} */ file) => ({ ...file, address: new URL(file.address, base).href });
  const onUse = Object.fromEntries(Object.entries(site.onUse).map(([path, file]) => [path, absolute(file)]));
  const files = { bundles: await download(site.bundles.map(absolute)), onUse };
  post({ kind: "progress", words: "Starting Python…" });
  const { FS, module } = await startPython(files, (state, size) => {
    post({ kind: "progress", words: state === "started" ? `Fetching ${megabytes(size)} MB more…` : "" });
    if (state === "failed") post({ kind: "warning", words: NOT_FETCHED });
  });

  const mirror = new Mirror(FS, keeps ? KEPT : []);
  mirror.apply((await kept) ?? []);
  const pool = new Pool(FS, files, (call, answer) => {
    helpers.settle(call, answer);
    wake();
  });
  const connection = module.BrowserConnection(workspace, pool);
  const { helpers } = connection;
  post({ kind: "progress", words: "" });
  let isKeeping = true;
  for (;;) {
    for (const message of inbox.splice(0)) {
      if (message.kind === "text") connection.receive(message.text);
      if (message.kind === "file")
        connection.receive_file(message.id, message.name, message.fields, message.content);
    }
    const { buffer } = takeBytes(connection.poll());
    // Files are stored before the page hears of them, so even a reload that comes at once finds them.
    const changes = mirror.changes();
    if (changes.length) {
      const isStored = await database?.then((opened) => store(opened, changes)).catch(() => false);
      if (isKeeping && !isStored) post({ kind: "warning", words: NOT_KEPT });
      isKeeping = Boolean(isStored);
    }
    if (buffer.byteLength) post({ kind: "frame", frame: buffer }, [buffer]);
    await (inbox.length || connection.wait === 0 ? hearMessages() : rest(connection.wait));
  }
}

const channel = new MessageChannel();

/** Wait for this many seconds, or for a message. @param {number | undefined} seconds */
async function rest(seconds) {
  const timer = seconds ? setTimeout(() => wake(), Math.ceil(1000 * seconds)) : 0;
  await new Promise((resolve) => {
    wake = () => resolve(null);
  });
  clearTimeout(timer);
}

/** Hear the messages that have come, and go on. A timer would take at least 4 ms. */
function hearMessages() {
  return new Promise((resolve) => {
    channel.port1.onmessage = resolve;
    channel.port2.postMessage(null);
  });
}

/** @param {Download[]} files */
function download(files) {
  const total = files.reduce((sum, { size }) => sum + size, 0);
  let [loaded, said] = [0, ""];
  /** @type {TransformerTransformCallback<Uint8Array, Uint8Array>} */
  const transform = (chunk, output) => {
    output.enqueue(chunk);
    loaded += chunk.length;
    const words = `Fetching Python: ${megabytes(loaded)} of ${megabytes(total)} MB`;
    if (words !== said) post({ kind: "progress", words, share: loaded / total });
    said = words;
  };
  return Promise.all(
    files.map(async ({ address }) => {
      const response = await fetch(address);
      if (!response.ok) throw new Error(`${address} gave status ${response.status}`);
      return new Response(response.body?.pipeThrough(new TransformStream({ transform }))).blob();
    }),
  );
}

/** A Python error's message is a whole traceback. @param {Error} error */
function lastLine(error) {
  console.error(error);
  return `${error.message ?? error}`.trim().split("\n").at(-1) ?? "";
}
