/** The parts of the page that only a watched script has. They are loaded only for one. */

import { retried } from "../core/retry.js";
import { can } from "../core/state.js";

if (can("script")) await retried(() => import("../script/page.js"));
