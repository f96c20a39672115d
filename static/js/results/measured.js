/** A result or a choice, kept with the conditions that it was made under. It counts only while they hold. */

import { runOnScreen, state } from "../core/state.js";
import { keptInTab } from "../core/storage.js";

/** Each condition has a name, such as "run" or a setting's key, and a value that JSON can hold.
 * @typedef {Record<string, unknown>} Conditions */

/** @returns {Conditions} */
export const thisRun = () => ({ run: runOnScreen() });

/** The settings in force. @param {RegExp} [except] the keys that the result does not depend on @returns {Conditions} */
export const theseSettings = (except) =>
  Object.fromEntries(Object.entries(state.outline.settings).filter(([key]) => !except?.test(key)));

/** @template T */
export class Measured {
  /** The latest value, whether or not it still counts. @type {{value: T, under: Conditions} | null} */
  last;
  #stored;

  /**
   * @param {() => Conditions} conditions those that hold now
   * @param {string} [name] under which it survives a reload
   */
  constructor(conditions, name) {
    this.conditions = conditions;
    this.#stored = name ? keptInTab(name, /** @type {typeof this.last} */ (null)) : null;
    this.last = this.#stored?.get() ?? null;
  }

  /** @param {T} value @param {Conditions} under for slow work, those that held when it began */
  record(value, under = this.conditions()) {
    this.last = { value, under };
    this.#stored?.set(this.last);
  }

  /** The names of the conditions that no longer hold. */
  get changes() {
    if (!this.last) return [];
    const [{ under }, now] = [this.last, this.conditions()];
    return Object.keys(under).filter((name) => JSON.stringify(under[name]) !== JSON.stringify(now[name]));
  }

  /** The value, if it counts now. It counts again when its conditions come back, as after a rewind. */
  get value() {
    return this.last && !this.changes.length ? this.last.value : null;
  }
}
