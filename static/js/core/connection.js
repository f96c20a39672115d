/** The page sends messages to its workspace and gets frames back, through a transport. */

import { boot } from "./boot.js";
import { sentence } from "./format.js";
import { partsOf, takeCurves, takeLogs, takeOutline } from "./frames.js";
import { emit, runOnScreen, state } from "./state.js";
import { isInNotebook, keptInTab } from "./storage.js";

/** The workspace refused a request. `reason` is the kind of refusal, such as "MissingUpload". */
export class Refusal extends Error {
  /** @param {string} message @param {string} reason */
  constructor(message, reason) {
    super(message);
    this.reason = reason;
  }
}

/** Turn a refusal or a mistyped number into a sentence to show. Any other error is thrown again.
 * @param {unknown} error */
export function complaint(error) {
  if (error instanceof Refusal || error instanceof RangeError) return sentence(error.message);
  throw error;
}

const LARGEST_MESSAGE = 1_900_000;
/**
 * While there is no connection, these commands wait and any other is refused. Each number says how many times
 * the command may be sent. An action is sent only once, since it would be taken twice if it arrived twice.
 * @type {Record<string, number>}
 */
const QUEUED = { set: 3, set_speed: 3, relabel: 3, open_link: 3, act: 1, revive: 1 };

/** Return 128 random bits. A page on plain HTTP has no `crypto.randomUUID`. */
export const randomName = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");

// A duplicated tab starts with a copy of the storage. It finds no name there, and so gets a workspace of its own.
const unusedWorkspace = keptInTab("unused-workspace", /** @type {string | null} */ (null));
/** This tab's workspace on the server. The page gives the name up only when it leaves, so a reload keeps it. */
export const workspace = unusedWorkspace.get() ?? randomName();
unusedWorkspace.set(null);
addEventListener("pagehide", () => unusedWorkspace.set(workspace));
addEventListener("pageshow", () => unusedWorkspace.set(null));

/** @type {Transport} */
export let transport;
let lastId = 0;
/** The latest state of the class. A server for one person sends none. @type {RoomNews | null} */
export let room = null;
/**
 * A message that waits for its answer. It may be sent `tries` more times.
 * @typedef {{
 *   text: string,
 *   tries: number,
 *   resolve(result: unknown): void,
 *   reject(error: Refusal): void,
 *   progress?(report: unknown): void,
 * }} Pending
 */
/** The commands that have no answer yet, oldest first. @type {Map<number, Pending>} */
const waiting = new Map();

/**
 * On each new connection, `greet` first restores the runs. Then the queued changes are sent, and then the features
 * hear "connection". The workspace obeys the messages in that order.
 * @param {Transport} chosen @param {() => void} greet
 */
export function connect(chosen, greet) {
  transport = chosen;
  transport.open({
    opened() {
      state.connection = "open";
      const held = [...waiting.values()];
      greet();
      held.forEach(transmit);
      emit("connection");
    },
    received: receive,
    closed() {
      state.connection = "lost";
      for (const [id, { tries, reject }] of waiting) {
        if (tries) continue;
        waiting.delete(id);
        reject(disconnected());
      }
      emit("connection");
    },
    turnedAway(reason) {
      state.turnedAway = reason;
      if (state.connection === "lost") emit("connection");
    },
  });
}

const disconnected = () =>
  new Refusal(
    `${boot.site || isInNotebook ? "Python is not running" : "the server cannot be reached"}; try again when it is back`,
    "Disconnected",
  );

/** Send a message that needs no answer.
 * @template {keyof Messages} Type @param {Type} type @param {Messages[Type]["fields"]} [fields] @param {number} [id] */
export function tell(type, fields, id) {
  if (transport?.isOpen()) transport.send(JSON.stringify({ type, ...fields, id }));
}

/**
 * Give a command, and wait until its effect is in `state`. It rejects with a `Refusal`;
 * a refusal that nobody catches is shown to the user as a notice.
 * @template {keyof Messages} Type @param {Type} type @param {FieldsArgument<Messages[Type]["fields"]>} given
 * @returns {Promise<Messages[Type]["result"]>}
 */
export const send = (type, ...given) => ask(type, given[0]);

/** @template Result @param {string} type @param {object} [fields] @param {Pending["progress"]} [progress]
 * @returns {Promise<Result>} */
function ask(type, fields, progress) {
  const id = ++lastId;
  const text = JSON.stringify({ ...fields, type, id });
  return new Promise((resolve, reject) => {
    const isOpen = transport.isOpen();
    if (!isOpen && !QUEUED[type]) return reject(disconnected());
    if (text.length > LARGEST_MESSAGE) return reject(new Refusal("that is too large to send", "InputError"));
    const request = { text, tries: QUEUED[type] ?? 1, resolve, reject, progress };
    waiting.set(id, request);
    if (isOpen) transmit(request);
    else emit("held");
  });
}

/** @param {Pending} request */
function transmit(request) {
  request.tries--;
  transport.send(request.text);
}

/**
 * Do a file operation. It rejects with a `Refusal`.
 * @template {keyof FileOperations} Name @param {Name} name @param {FileOperations[Name]["fields"]} fields
 * @param {Blob | null} [content] @param {FileOptions} [options] @returns {Promise<FileOperations[Name]["result"]>}
 */
export const fileOperation = (name, fields, content, options) => transport.file(name, fields, content, options);

/** Whether a change is waiting for the connection. */
export const isHolding = () => state.connection !== "open" && waiting.size > 0;

/**
 * Start a background job. A cancelled one resolves with null.
 * @template {keyof Jobs} Name @param {Name} name @param {Jobs[Name]["fields"]} fields
 * @param {(report: Jobs[Name]["progress"]) => void} [progress]
 */
export function startJob(name, fields, progress) {
  /** @type {Promise<Jobs[Name]["result"] | null>} */
  const result = ask("job", { name, fields }, progress);
  const id = lastId;
  const cancel = () => {
    tell("cancel_job", {}, id);
    settle({ id, result: null });
  };
  return { result, cancel };
}

/** @param {Answer & Partial<Success & Failure>} answer */
function settle({ id, result, error, cause = "" }) {
  const request = waiting.get(id ?? 0);
  waiting.delete(id ?? 0);
  if (error === undefined) request?.resolve(result);
  else if (request) request.reject(new Refusal(error, cause));
  else if (!id) emit("refused", new Refusal(error, cause));
}

/** @param {ArrayBuffer} frame */
function receive(frame) {
  state.turnedAway = "";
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
  (document.hidden ? queueMicrotask : requestAnimationFrame)(() => tell("ack"));
}
