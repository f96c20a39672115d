/** The parts of the page that only a watched script has. They are loaded only for one. */

import { can } from "../core/state.js";

if (can("script")) await import("../script/page.js");
