/** This is the transport to nablab's server. No other module names a socket or a route. */

import { Refusal, room, tell, workspace } from "./connection.js";
import { sentence } from "./format.js";

const HEARTBEAT_MS = 5000;
const SILENT_BEATS = 3; // a socket that is silent for longer is taken to be dead
const TURNED_AWAY = 1013; // this close code comes with a reason
const TURNED_AWAY_MS = 4000;
/** @type {Record<keyof FileOperations, string>} */
const ROUTES = {
  upload: "uploads/file",
  read: "uploads/reading",
  link: "uploads/link",
  predict: "uploads/predictions",
  load: "uploads/run",
  save: "downloads/run",
  export: "downloads/model",
  curves: "downloads/curves",
  hand_in: "downloads/hand-in",
};

/** @type {WebSocket} */
let socket;
let silentBeats = 0;

/** @type {Transport} */
export const server = {
  open(listener) {
    openSocket(listener);
    setInterval(checkHeartbeat, HEARTBEAT_MS);
    setInterval(checkSameServer, 3 * HEARTBEAT_MS);
  },
  isOpen: () => socket.readyState === WebSocket.OPEN,
  send: (text) => socket.send(text),

  async file(name, fields, content, options = {}) {
    // A student's answers do not belong in an address.
    if (name === "hand_in") return download(`${ROUTES[name]}?workspace=${workspace}`, fields);
    const query = new URLSearchParams(Object.entries({ workspace, ...fields }));
    if (ROUTES[name].startsWith("downloads")) return download(`${ROUTES[name]}?${query}`);
    if (!content) return post(ROUTES[name], "data" in fields ? fields.data : fields, options);
    // A browser hears no refusal until it has sent the whole file, so it first asks whether there is room.
    await post("uploads/room", { size: content.size, is_run: name === "load" }, { signal: options.signal });
    return post(`${ROUTES[name]}?${query}`, content, options);
  },

  async resource(name) {
    const response = await fetch(name).catch(() => null);
    if (!response?.ok) throw unreachable();
    return response.json();
  },
  roomAddress: (name) => `../${name}/`,
};

const unreachable = () => new Refusal("the server cannot be reached", "Disconnected");

/** Open a socket, and open a new one whenever it closes. @param {TransportListener} listener */
function openSocket(listener, attempt = 0) {
  const url = new URL(`socket?workspace=${workspace}`, document.baseURI);
  url.protocol = url.protocol.replace("http", "ws");
  socket = new WebSocket(url);
  socket.binaryType = "arraybuffer";
  silentBeats = 0;
  socket.onopen = listener.opened;
  socket.onmessage = ({ data }) => {
    [attempt, silentBeats] = [0, 0];
    listener.received(data);
  };
  socket.onclose = ({ code, reason }) => {
    if (code === TURNED_AWAY) listener.turnedAway(`${sentence(reason)} Trying again…`);
    else if (attempt % 5 === 4) reasonForRefusal().then(listener.turnedAway);
    listener.closed();
    const wait = code === TURNED_AWAY ? TURNED_AWAY_MS : Math.min(200 * 1.5 ** attempt, 3000);
    // The wait is random, so that a whole class does not come back in the same instant.
    setTimeout(openSocket, wait * (0.5 + Math.random()), listener, attempt + 1);
  };
}

/** A browser does not tell a page why its socket was refused, but a request for the page is told. */
async function reasonForRefusal() {
  const response = await fetch("./").catch(() => null);
  return response?.status === 403 ? response.text() : "";
}

/** Give the socket up at once, without waiting for the other end to agree. */
function dropSocket() {
  const { onclose } = socket;
  if (socket.readyState > WebSocket.OPEN) return;
  socket.onclose = socket.onmessage = socket.onopen = null;
  socket.close();
  onclose?.call(socket, new CloseEvent("close"));
}

/** After a laptop has slept or changed network, a dead socket can look open for minutes. */
function checkHeartbeat() {
  silentBeats++;
  if (silentBeats === 2) tell("ping");
  if (silentBeats > SILENT_BEATS) dropSocket();
}

/** When a failed server returns, a proxy gives it its rooms back. Sockets must move too, or a class would be split. */
async function checkSameServer() {
  const ours = room?.server;
  if (!ours || !server.isOpen()) return;
  const response = await fetch("health").catch(() => null);
  if (response?.ok && (await response.json()).server !== ours && room?.server === ours) dropSocket();
}

/** @param {number} status @param {Partial<Failure> | null} answer */
const refusal = (status, answer) =>
  new Refusal(answer?.error ?? `the server answered with status ${status}`, answer?.cause ?? "");

/** @param {string} address @param {object} [fields] to send as JSON */
async function download(address, fields) {
  const json = fields && { body: JSON.stringify(fields), headers: { "Content-Type": "application/json" } };
  const response = await fetch(address, { method: "POST", ...json }).catch(() => null);
  if (!response) throw unreachable();
  if (!response.ok) throw refusal(response.status, await response.json().catch(() => null));
  return response.blob();
}

/** It uses XMLHttpRequest, since `fetch` reports no progress while it sends.
 * @param {string} address @param {unknown} body a file, or a value to send as JSON @param {FileOptions} options
 * @returns {Promise<FileOperations[keyof FileOperations]["result"]>} */
function post(address, body, { progress, signal }) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", address);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => progress?.(loaded / total);
    request.onload = () =>
      request.status === 200 ? resolve(request.response) : reject(refusal(request.status, request.response));
    request.onerror = () =>
      reject(new Refusal("the file could not be read, or the server reached", "Disconnected"));
    request.onabort = () => reject(new Refusal("cancelled", "Cancelled"));
    signal?.addEventListener("abort", () => request.abort());
    if (!(body instanceof Blob)) request.setRequestHeader("Content-Type", "application/json");
    request.send(body instanceof Blob ? body : JSON.stringify(body));
    if (signal?.aborted) request.abort();
  });
}
