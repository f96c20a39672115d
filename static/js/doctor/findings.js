/** The findings that are on show. They are the symptoms at first, and a job then finds their cause. */

import { Refusal } from "../core/connection.js";
import { activeRun, can, isMoving, on, runOnScreen, state } from "../core/state.js";
import { Watch } from "../core/watch.js";
import { startMeasuring } from "../results/measuring.js";

const SETTLE_MS = 250; // a slider that is being dragged should start no job
// A failing run has good moments, so its finding goes only after this many steps and looks with no symptom.
const [QUIET_STEPS, QUIET_LOOKS] = [500, 4];

/** Findings hold for one run under one set of changes. */
const situation = () =>
  JSON.stringify([runOnScreen(), activeRun()?.link, state.outline.applied, state.clock.status]);

export class Findings {
  /** It is null while the doctor is silenced or has not looked yet. @type {Finding[] | null} */
  current = null;
  #silenced = false;
  #situation = "";
  #seenAt = 0; // the last step that had a symptom
  #quietLooks = 0;
  #searchAt = 0; // the step from which a search is due
  #isSearched = false;
  /** It cancels the search that is waiting or running. @type {(() => void) | null} */
  #cancel = null;

  /** @param {Element} element @param {(findings: Finding[] | null) => void} show */
  constructor(element, show) {
    this.show = show;
    this.watch = new Watch(
      element,
      "diagnosis",
      () => (this.#silenced ? null : {}),
      (symptoms) => this.#see(symptoms),
    );
    on(["outline", "clock"], () => {
      if (this.#situation === situation()) return;
      this.#situation = situation();
      this.#forget();
      if (this.watch.data && !this.#silenced) this.#see(this.watch.data, -Infinity);
    });
  }

  /** @param {boolean} quiet */
  silence(quiet) {
    if (quiet && !this.#silenced) {
      this.#forget();
      this.#set(null);
    }
    this.#silenced = quiet;
    this.watch.refresh();
  }

  /** @param {Finding[]} symptoms @param {number} seenAt it is -Infinity if they may be those of the run before */
  #see(symptoms, seenAt = state.clock.step) {
    const { step } = state.clock;
    if (symptoms.length) {
      [this.#seenAt, this.#quietLooks] = [seenAt, Number.isFinite(seenAt) ? 0 : QUIET_LOOKS];
      if (!this.#isSearched) this.#set(symptoms);
      if (step >= this.#searchAt && !this.#cancel && can("recipe") && !state.following) this.#search();
      return;
    }
    const isLong = step < this.#seenAt || step - this.#seenAt >= Math.min(QUIET_STEPS, this.#seenAt / 4);
    if (this.current?.length && !(isLong && (++this.#quietLooks >= QUIET_LOOKS || !isMoving()))) return;
    this.#forget();
    this.#set([]);
  }

  #search() {
    const timer = setTimeout(async () => {
      const job = startMeasuring("find_cause", () => ({}));
      this.#cancel = job.cancel;
      // If the server has no room for the job, the symptoms stay on show.
      const found = await job.result.catch((error) => (error instanceof Refusal ? null : Promise.reject(error)));
      if (this.#cancel !== job.cancel) return;
      this.#cancel = null;
      // With no cause shown, the search is tried again when the run is twice as old.
      this.#searchAt = found?.[0]?.settings.length ? Infinity : 2 * state.clock.step + 1;
      this.#isSearched = Boolean(found?.length);
      if (found?.length) this.#set(found);
    }, SETTLE_MS);
    this.#cancel = () => clearTimeout(timer);
  }

  #forget() {
    this.#cancel?.();
    [this.#cancel, this.#searchAt, this.#isSearched] = [null, 0, false];
    [this.#seenAt, this.#quietLooks] = [-Infinity, QUIET_LOOKS];
  }

  /** @param {Finding[] | null} findings */
  #set(findings) {
    this.current = findings;
    this.show(findings);
  }
}
