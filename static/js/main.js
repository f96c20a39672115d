import { boot } from "./core/boot.js";
import { connect } from "./core/connection.js";
import { featuresLoaded } from "./core/features.js";
import { resume } from "./core/resume.js";
import { retried } from "./core/retry.js";
import { server } from "./core/server.js";
import { isInNotebook } from "./core/storage.js";
import { inView } from "./embed/start.js";
import "./lessons/guidance.js"; // it hides a drill's settings before anything is drawn

await inView;
if (isInNotebook) connect((await import("./notebook/transport.js")).notebook, resume);
else
  connect(boot.site ? (await retried(() => import("./site/transport.js"))).inBrowser(boot.site) : server, resume);
await featuresLoaded;
