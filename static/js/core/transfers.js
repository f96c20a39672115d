/** Without a server, a file goes to the workspace in a message, and the answer comes back in a frame. */

import { Refusal } from "./connection.js";
import { partsOf } from "./frames.js";

/**
 * @typedef {object} Carrier
 * @property {string} where and `otherwise` complete the refusal of a file that is too large
 * @property {string} otherwise
 * @property {() => boolean} isOpen
 * @property {(text: string) => void} send
 * @property {(id: number, name: string, fields: object, content: ArrayBuffer) => void} request
 */

const LARGEST_FILE = 500_000_000; // a file is held in memory several times while it is read
/** tsc asks for every operation whose result is a file.
 * @type {{[Name in keyof FileOperations as FileOperations[Name]["result"] extends Blob ? Name : never]: true}} */
const DOWNLOADS = { save: true, export: true, curves: true, hand_in: true };
const cancelled = () => new Refusal("cancelled", "Cancelled");

export class Transfers {
  /** The ids count down, so that they are never those of messages. */
  #lastId = 0;
  /** @type {Map<number, (answer: Partial<Answer & Success & Failure>) => void>} */
  #waiting = new Map();

  /** @param {Carrier} carrier */
  constructor(carrier) {
    this.carrier = carrier;
  }

  /** @param {Parameters<Transport["file"]>} request @returns {ReturnType<Transport["file"]>} */
  async start(...[name, fields, given, { progress, signal } = {}]) {
    const content = given ? await this.#read(given) : new ArrayBuffer(0);
    if (signal?.aborted) throw cancelled();
    if (!this.carrier.isOpen())
      throw new Refusal("Python is not running; try again when it is back", "Disconnected");
    progress?.(1);
    const id = --this.#lastId;
    /** @type {Partial<Success & Failure>} */
    const answer = await new Promise((resolve, reject) => {
      this.#waiting.set(id, resolve);
      signal?.addEventListener("abort", () => {
        this.carrier.send(JSON.stringify({ type: "cancel_job", id }));
        reject(cancelled());
      });
      this.carrier.request(id, name, fields, content);
    }).finally(() => this.#waiting.delete(id));
    if (answer.error !== undefined) throw new Refusal(answer.error, answer.cause ?? "");
    const bytes = /** @type {Bytes} */ (answer.result);
    return name in DOWNLOADS ? new Blob([bytes]) : JSON.parse(new TextDecoder().decode(bytes));
  }

  /** @param {ArrayBuffer} frame */
  takeAnswers(frame) {
    if (!this.#waiting.size) return;
    for (const part of partsOf(frame)) if (part.kind === "answer") this.#waiting.get(part.id ?? 0)?.(part);
  }

  /** Refuse all that are under way. @param {string} error */
  fail(error) {
    for (const settle of this.#waiting.values()) settle({ error, cause: "Disconnected" });
  }

  /** @param {Blob} file */
  #read(file) {
    if (file.size > LARGEST_FILE) {
      const [most, got] = [LARGEST_FILE, file.size].map((bytes) => Math.ceil(bytes / 1e6));
      const words = `${this.carrier.where} nablab takes files of up to ${most} MB, and this has ${got} MB`;
      throw new Refusal(`${words}; ${this.carrier.otherwise}`, "InputError");
    }
    return file.arrayBuffer().catch(() => Promise.reject(new Refusal("the file could not be read", "InputError")));
  }
}
