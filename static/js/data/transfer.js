/** Talking to the upload routes. It uses XMLHttpRequest, since `fetch` reports no progress on sending. */

import { Refusal } from "../core/connection.js";

/**
 * Resolves with the JSON of the answer, or rejects with a `Refusal`.
 * @param {string} path @param {Blob | object} body
 * @param {{progress?: (share: number) => void, signal?: AbortSignal}} [options]
 * @returns {Promise<Json>}
 */
export function post(path, body, { progress, signal } = {}) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", `uploads/${path}`);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => progress?.(loaded / total);
    request.onload = () => {
      const { error = `the server answered with status ${request.status}`, cause = "" } = request.response ?? {};
      if (request.status === 200) resolve(request.response);
      else reject(new Refusal(error, cause));
    };
    request.onerror = () =>
      reject(new Refusal("the file could not be read, or the server reached", "Disconnected"));
    request.onabort = () => reject(new Refusal("cancelled", "Cancelled"));
    signal?.addEventListener("abort", () => request.abort());
    if (!(body instanceof Blob)) request.setRequestHeader("Content-Type", "application/json");
    request.send(body instanceof Blob ? body : JSON.stringify(body));
    if (signal?.aborted) request.abort();
  });
}

/** Send a file, once the server has said that it has room.
 * @param {string} path @param {Blob} file @param {Parameters<typeof post>[2]} options */
export async function sendFile(path, file, options) {
  await post("room", { size: file.size, is_run: path.startsWith("run?") }, { signal: options?.signal });
  return post(path, file, options);
}
