/** Background jobs on the run that is on screen. */

import { Refusal, send, startJob } from "../core/connection.js";
import { on, state } from "../core/state.js";

/** @type {((_: unknown) => void)[]} */
const untilConnected = [];
on("connection", () => {
  if (state.connection === "open") for (const resolve of untilConnected.splice(0)) resolve(null);
});

/**
 * Start a job, and start it again whenever the connection comes back. A cancelled one resolves with null.
 * @template {keyof Jobs} Name @param {Name} name
 * @param {() => Jobs[Name]["fields"]} begin gives the job's fields. It is called once `state` shows the job's run.
 * @param {(report: Jobs[Name]["progress"]) => void} [progress]
 */
export function startMeasuring(name, begin, progress) {
  const stop = new AbortController();

  /** @returns {Promise<Jobs[Name]["result"] | null>} */
  async function attempt() {
    try {
      await send("arrive");
      if (stop.signal.aborted) return null;
      const job = startJob(name, begin(), progress);
      stop.signal.addEventListener("abort", job.cancel);
      return await job.result.finally(() => stop.signal.removeEventListener("abort", job.cancel));
    } catch (error) {
      if (!(error instanceof Refusal && error.reason === "Disconnected")) throw error;
      await new Promise((resolve) => untilConnected.push(resolve));
      return attempt();
    }
  }

  /** @type {Promise<null>} */
  const cancelled = new Promise((resolve) => stop.signal.addEventListener("abort", () => resolve(null)));
  return { result: Promise.race([attempt(), cancelled]), cancel: () => stop.abort() };
}
