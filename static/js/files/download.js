/** Handing files to the user. */

import { Refusal, workspace } from "../core/connection.js";
import { h } from "../core/dom.js";

const KEEP_MS = 60_000;

/** @param {Blob} content @param {string} name */
export function download(content, name) {
  const href = URL.createObjectURL(content);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_MS);
}

/** A file that the server makes of the run on screen. It rejects with a `Refusal`.
 * @param {"run" | "model" | "curves"} kind @param {Record<string, string>} [options] */
export async function fetchFile(kind, options = {}) {
  const address = `downloads/${kind}?${new URLSearchParams({ workspace, ...options })}`;
  const response = await fetch(address, { method: "POST" }).catch(() => {
    throw new Refusal("the server cannot be reached", "Disconnected");
  });
  if (response.ok) return response.blob();
  const { error, cause } = await response.json().catch(() => ({}));
  throw new Refusal(error ?? `the server answered with status ${response.status}`, cause);
}
