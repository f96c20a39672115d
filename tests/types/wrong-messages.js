/** tsc checks this file in `make lint`, and nothing runs it. Each marked line must fail to compile. */

import { fileOperation, send, startJob } from "../../static/js/core/connection.js";
import { Watch } from "../../static/js/core/watch.js";

send("set", { values: { "train.lr": 0.1 } });
// @ts-expect-error: there is no such command
send("sett", { values: {} });
// @ts-expect-error: there is no such field
send("set", { values: {}, step: 3 });
// @ts-expect-error: there is no such setting
send("set", { values: { "train.rate": 0.1 } });
// @ts-expect-error: the rate is a number
send("set", { values: { "train.lr": "0.1" } });
// @ts-expect-error: the step is required
send("seek");
// @ts-expect-error: the result has no such field
send("revive").then((counts) => counts.revived);

const ignore = () => {};
const nothing = () => ({});
new Watch(document.body, "boundary", () => ({ side: 8 }), ignore);
// @ts-expect-error: there is no such view
new Watch(document.body, "reading", nothing, ignore);
// @ts-expect-error: there is no such field
new Watch(document.body, "boundary", () => ({ side: 8, size: 8 }), ignore);
// @ts-expect-error: the data has no such field
new Watch(document.body, "readings", nothing, ignore).data?.loss;

// @ts-expect-error: there is no such field
startJob("grade_drill", { drill: 1 });
// @ts-expect-error: the progress has no such field
startJob("try_fixes", {}, (progress) => progress.share);
// @ts-expect-error: the field is true or false
fileOperation("export", { rows: "true" });
