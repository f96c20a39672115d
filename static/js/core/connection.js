/** The socket: commands out, frames in, and a new connection whenever it drops. */

import { sentence } from "./format.js";
import { partsOf, takeCurves, takeLogs, takeOutline } from "./frames.js";
import { emit, runOnScreen, state } from "./state.js";
import { keptInTab } from "./storage.js";

/** The server said no. `reason` is the kind of refusal, such as "MissingUpload". */
export class Refusal extends Error {
  /** @param {string} message @param {string} reason */
  constructor(message, reason) {
    super(message);
    this.reason = reason;
  }
}

/** A refusal, or a mistyped number, as a sentence to show. Any other error is thrown on. @param {unknown} error */
export function complaint(error) {
  if (error instanceof Refusal || error instanceof RangeError) return sentence(error.message);
  throw error;
}

const LARGEST_MESSAGE = 1_900_000;
const PULSE_MS = 5000;
const SILENT_PULSES = 3; // after which a socket is taken for dead
const TURNED_AWAY = 1013; // the close code that comes with a reason
const TURNED_AWAY_MS = 4000;
/**
 * The user's changes wait for the connection, and any other command is refused while there is none. The number is how
 * often one is sent if the socket drops before its answer: an action that arrived twice would be taken twice.
 * @type {Record<string, number>}
 */
const HELD = { set: 3, set_speed: 3, relabel: 3, open_link: 3, act: 1, revive: 1 };

/** 128 random bits. A page on plain HTTP has no `crypto.randomUUID`. */
export const randomName = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");

// A duplicated tab starts with a copy of the storage. It finds no name there, and so gets a workspace of its own.
const unusedWorkspace = keptInTab("unused-workspace", /** @type {string | null} */ (null));
/** This tab's workspace on the server. The page gives the name up only when it leaves, so a reload keeps it. */
export const workspace = unusedWorkspace.get() ?? randomName();
unusedWorkspace.set(null);
addEventListener("pagehide", () => unusedWorkspace.set(workspace));
addEventListener("pageshow", () => unusedWorkspace.set(null));

/** @type {WebSocket} */
let socket;
let lastId = 0;
let silentPulses = 0;
/** The latest news of the class; a server for one person sends none. @type {RoomNews | null} */
export let room = null;
/**
 * @typedef {object} Asker
 * @property {string} text
 * @property {number} tries how many more times it may be sent
 * @property {(result: Json) => void} resolve
 * @property {(error: Refusal) => void} reject
 * @property {(report: Json) => void} [progress]
 */
/** The commands that have no answer yet, oldest first. @type {Map<number, Asker>} */
const waiting = new Map();

/**
 * Every connection starts in one order: the greeting, which brings the runs back, then the changes that were held,
 * and then whatever features say when they hear "connection". The server obeys them in that order.
 * @param {() => void} greet
 */
export function connect(greet, attempt = 0) {
  const url = new URL(`socket?workspace=${workspace}`, document.baseURI);
  url.protocol = url.protocol.replace("http", "ws");
  socket = new WebSocket(url);
  socket.binaryType = "arraybuffer";
  silentPulses = 0;
  socket.onopen = () => {
    state.connection = "open";
    const held = [...waiting.values()];
    greet();
    held.forEach(transmit);
    emit("connection");
  };
  socket.onmessage = ({ data }) => {
    [attempt, silentPulses, state.turnedAway] = [0, 0, ""];
    receive(data);
  };
  socket.onclose = ({ code, reason }) => {
    state.connection = "lost";
    if (code === TURNED_AWAY) state.turnedAway = `${sentence(reason)} Trying again…`;
    else if (attempt % 5 === 4) askWhy();
    for (const [id, { tries, reject }] of waiting) {
      if (tries) continue;
      waiting.delete(id);
      reject(disconnected());
    }
    emit("connection");
    const wait = code === TURNED_AWAY ? TURNED_AWAY_MS : Math.min(200 * 1.5 ** attempt, 3000);
    // At random, so that a whole class does not come back in the same instant.
    setTimeout(connect, wait * (0.5 + Math.random()), greet, attempt + 1);
  };
}

const disconnected = () => new Refusal("the server cannot be reached; try again when it is back", "Disconnected");

/** A browser does not tell a page why its socket was refused, but a request for the page is told. */
async function askWhy() {
  const response = await fetch("./").catch(() => null);
  state.turnedAway = response?.status === 403 ? await response.text() : "";
  if (state.connection === "lost") emit("connection");
}

/** Give the socket up at once, without waiting for the other end to agree. */
function abandon() {
  const { onclose } = socket;
  if (socket.readyState > WebSocket.OPEN) return;
  socket.onclose = socket.onmessage = socket.onopen = null;
  socket.close();
  onclose?.call(socket, new CloseEvent("close"));
}

// After a laptop has slept or changed network, a dead socket can look open for minutes.
setInterval(() => {
  silentPulses++;
  if (silentPulses === 2) tell({ type: "ping", id: ++lastId });
  if (silentPulses > SILENT_PULSES) abandon();
}, PULSE_MS);

// When a failed server returns, a proxy gives it its rooms back. Sockets must go too, or a class would be split.
setInterval(async () => {
  const ours = room?.server;
  if (!ours || state.connection !== "open") return;
  const response = await fetch("health").catch(() => null);
  if (response?.ok && (await response.json()).server !== ours && room?.server === ours) abandon();
}, 3 * PULSE_MS);

/** Send a message that needs no answer. @param {object} message */
export function tell(message) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

/**
 * Give a command, and wait until its effect is in `state`. It rejects with a `Refusal`;
 * one that nobody catches is shown to the user as a notice.
 * @param {string} type @param {object} [fields] @param {(report: Json) => void} [progress]
 * @returns {Promise<Json>}
 */
export function send(type, fields = {}, progress = undefined) {
  const id = ++lastId;
  const text = JSON.stringify({ ...fields, type, id });
  return new Promise((resolve, reject) => {
    const isOpen = socket.readyState === WebSocket.OPEN;
    if (!isOpen && !HELD[type]) return reject(disconnected());
    if (text.length > LARGEST_MESSAGE) return reject(new Refusal("that is too large to send", "InputError"));
    const asker = { text, tries: HELD[type] ?? 1, resolve, reject, progress };
    waiting.set(id, asker);
    if (isOpen) transmit(asker);
    else emit("held");
  });
}

/** @param {Asker} asker */
function transmit(asker) {
  asker.tries--;
  socket.send(asker.text);
}

/** Whether a change is waiting for the connection. */
export const isHolding = () => state.connection !== "open" && waiting.size > 0;

/**
 * Start a background job. A cancelled one resolves with null.
 * @param {string} name @param {object} fields @param {(report: Json) => void} [progress]
 */
export function startJob(name, fields, progress) {
  const result = send("job", { name, fields }, progress);
  const id = lastId;
  const cancel = () => {
    tell({ type: "cancel_job", id });
    settle({ id, result: null });
  };
  return { result, cancel };
}

/** @param {{id: number, result?: Json, error?: string, cause?: string}} answer */
function settle({ id, result, error, cause = "" }) {
  const asker = waiting.get(id);
  waiting.delete(id);
  if (error === undefined) asker?.resolve(result);
  else if (asker) asker.reject(new Refusal(error, cause));
  else if (!id) emit("refused", new Refusal(error, cause));
}

/** @param {ArrayBuffer} frame */
function receive(frame) {
  const [parts, before] = [[...partsOf(frame)], runOnScreen()];
  // All of the state changes before anyone hears of it, so that no panel sees half a frame.
  for (const part of parts) if (part.kind === "logs") takeLogs(part);
  for (const part of parts) {
    if (part.kind === "outline") takeOutline(part);
    else if (part.kind === "clock") state.clock = part;
    else if (part.kind === "curves") takeCurves(part);
    else if (part.kind === "room") [room, state.following] = [part, part.following];
  }
  if (runOnScreen() !== before) emit("run");
  for (const part of parts) {
    if (part.kind === "answer") settle(part);
    else if (part.kind === "progress") waiting.get(part.id)?.progress?.(part.progress);
    else emit(part.kind, part);
  }
  // The server sends only as fast as frames are drawn. A hidden tab draws none, and must not stall it.
  (document.hidden ? queueMicrotask : requestAnimationFrame)(() => tell({ type: "ack" }));
}
