/** A helper is a second Python. It makes a job's calls, so that the workspace goes on drawing frames. */

import { decode } from "../../images/decode.js";
import { FOR_CALLS, Mirror, postChanges } from "./mirror.js";
import { startPython, takeBytes } from "./python.js";

/** @param {number} done @param {number} total */
const progress = (done, total) => self.postMessage({ decoded: { done, total } });

// The first message holds Python's files, and each later one holds a call.
self.onmessage = ({ data: files }) => {
  // A failed fetch ends the helper, and the pool then says why the call has no result.
  const python = startPython(
    files,
    (state) => state === "failed" && reportError(new Error("a file could not be fetched")),
  );
  const started = python.then(({ FS, module }) => ({ module, mirror: new Mirror(FS, FOR_CALLS) }));
  self.onmessage = async ({ data: call }) => {
    const { module, mirror } = await started;
    mirror.apply(call.changes);
    const bytes = takeBytes(await module.make_call(call.bytes, decode, progress));
    postChanges(self, { bytes, changes: mirror.changes() });
  };
};
// The pool hears of errors, and would not hear of a rejected promise.
self.onunhandledrejection = ({ reason }) => reportError(reason);
