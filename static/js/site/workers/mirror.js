/** Each worker has its own files. A mirror finds what another copy of the storage folder lacks. */

import { put } from "./python.js";

const ROOT = "/storage/";
const NEVER_REWRITTEN = /^(uploads|sources)\//; // these are named by their content, so only their times change

export class Mirror {
  /** What the other copy has, by path. @type {Map<string, StorageChange>} */
  #known = new Map();

  /** @param {FileSystemOfPython} FS @param {string[]} folders are the parts of the storage to mirror */
  constructor(FS, folders) {
    this.FS = FS;
    this.folders = folders;
  }

  /** Returns what has changed here, and assumes that the other copy will apply it. */
  changes() {
    const present = new Map(this.folders.flatMap((folder) => [...this.#walk(folder)]).map((at) => [at.path, at]));
    const deleted = [...this.#known.keys()].filter((path) => !present.has(path)).sort();
    /** A folder is deleted after its files. @type {StorageChange[]} */
    const changes = deleted.reverse().map((path) => ({ path }));
    for (const [path, entry] of present) {
      const known = this.#known.get(path);
      if (known && known.time === entry.time && known.size === entry.size) continue;
      const hasContent = !entry.isFolder && !(known && NEVER_REWRITTEN.test(path));
      changes.push(hasContent ? { ...entry, content: this.FS.readFile(ROOT + path) } : entry);
    }
    this.#known = present;
    return changes;
  }

  /** Make the changes that the other copy has made. @param {StorageChange[]} changes */
  apply(changes) {
    const { FS } = this;
    for (const { path, time, isFolder, content } of changes) {
      if (content) put(FS, ROOT + path, content);
      else if (isFolder) FS.mkdirTree(ROOT + path);
      else if (time === undefined) this.#delete(ROOT + path);
    }
    // Writing a file changes its folder's time, so the times are set last.
    for (const { path, time } of changes)
      if (time !== undefined && FS.analyzePath(ROOT + path).exists) FS.utime(ROOT + path, time, time);
    this.note(changes);
  }

  /** Note the other copy's changes without making them here. The next `changes` then undoes them there.
   * @param {StorageChange[]} changes */
  note(changes) {
    for (const { content, ...entry } of changes) {
      if (entry.time === undefined) this.#known.delete(entry.path);
      else this.#known.set(entry.path, entry);
    }
  }

  /** @param {string} path */
  #delete(path) {
    const { FS } = this;
    if (!FS.analyzePath(path).exists) return;
    if (!FS.isDir(FS.stat(path).mode)) return FS.unlink(path);
    for (const name of this.#names(path)) this.#delete(`${path}/${name}`);
    FS.rmdir(path);
  }

  /** @param {string} path */
  #names(path) {
    return this.FS.readdir(path).filter((name) => name !== "." && name !== "..");
  }

  /** @param {string} folder @returns {Generator<StorageChange>} */
  *#walk(folder) {
    if (!this.FS.analyzePath(ROOT + folder).exists) return;
    for (const name of this.#names(ROOT + folder)) {
      const path = `${folder}/${name}`;
      const { mode, size, mtime } = this.FS.stat(ROOT + path);
      const isFolder = this.FS.isDir(mode);
      yield { path, time: mtime.getTime(), size, isFolder };
      if (isFolder) yield* this.#walk(path);
    }
  }
}

/** A job's calls read uploads and their rows, and read or write scratch files. */
export const FOR_CALLS = ["uploads", "sources", "scratch"];

/** Post a message, and hand the contents of its changes over without copying them.
 * @param {{postMessage(message: unknown, options: StructuredSerializeOptions): void}} port
 * @param {{changes: StorageChange[], bytes: Bytes}} message */
export function postChanges(port, message) {
  const arrays = [message.bytes, ...message.changes.flatMap(({ content }) => content ?? [])];
  port.postMessage(message, { transfer: arrays.map(({ buffer }) => buffer) });
}
