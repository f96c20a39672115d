/** This transport reaches a workspace in a notebook's kernel, through the widget that holds this page. */

import { Refusal } from "../core/connection.js";
import { sentence } from "../core/format.js";
import { RANK, setStatus } from "../core/notices.js";
import { Transfers } from "../core/transfers.js";
import { download } from "../files/download.js";

const PART_BYTES = 4_000_000; // Jupyter's server refuses a message of over 10 MB
const SHORT_CELL_MS = 400; // a cell that ends sooner than this is not mentioned
const CELL_WORDS = "A cell is running, and has the run to itself. What you change here is done when the cell ends.";

const { port1: port, port2 } = new MessageChannel();
let isOpen = false;
let lastId = 0;
let cellTimer = 0;
/** @type {Map<number, (answer: FromKernel) => void>} */
const waiting = new Map();

const transfers = new Transfers({
  where: "in a notebook",
  otherwise: "read a larger one in Python",
  isOpen: () => isOpen,
  send: (text) => notebook.send(text),
  request(id, name, fields, content) {
    for (let start = 0; start < content.byteLength; start += PART_BYTES) {
      port.postMessage({ kind: "part", content: content.slice(start, start + PART_BYTES) });
    }
    port.postMessage({ kind: "file", id, name, fields });
  },
});

/** @type {Transport} */
export const notebook = {
  open(listener) {
    port.onmessage = ({ data }) => hear(listener, data);
    frameElement?.dispatchEvent(new CustomEvent("nablab", { detail: port2 }));
    port.postMessage({ kind: "open" });
    isOpen = true;
    listener.opened();
  },
  isOpen: () => isOpen,
  send: (text) => port.postMessage({ kind: "text", text }),
  file: (...request) => transfers.start(...request),
  resource: async (name) => JSON.parse(new TextDecoder().decode(await ask("resource", name))),
  roomAddress: () => "", // rooms need a server
};

/** @param {TransportListener} listener @param {FromKernel} message */
function hear(listener, message) {
  const { kind, content, id = 0, reason = "" } = message;
  if (kind === "frame") {
    listener.received(content);
    transfers.takeAnswers(content);
  } else if (kind === "cell") {
    clearTimeout(cellTimer);
    const words = message.is_running ? CELL_WORDS : null;
    cellTimer = setTimeout(() => setStatus(RANK.replay + 1, words), words ? SHORT_CELL_MS : 0);
  } else if (kind === "closed") {
    isOpen = false;
    listener.turnedAway(sentence(reason));
    listener.closed();
    transfers.fail(reason);
  } else if (id < 0) transfers.fail(reason);
  else waiting.get(id)?.(message);
}

/** @param {"resource" | "download"} kind @param {string} name */
async function ask(kind, name) {
  const id = ++lastId;
  port.postMessage({ kind, id, name });
  /** @type {FromKernel} */
  const { reason, content } = await new Promise((resolve) => waiting.set(id, resolve));
  waiting.delete(id);
  if (reason) throw new Refusal(reason, "InputError");
  return content;
}

// A link to one of the server's files would lead to Jupyter's server, so the kernel is asked for the file.
addEventListener("click", async (event) => {
  const link = /** @type {Element} */ (event.target).closest?.("a[download]");
  if (!link) return;
  event.preventDefault();
  const name = link.getAttribute("href") ?? "";
  download(new Blob([await ask("download", name)]), link.getAttribute("download") || `${name}.watched`);
});
