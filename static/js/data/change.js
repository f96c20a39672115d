/** Changing settings, and saying what else had to change with them. */

import { send } from "../core/connection.js";
import { notify } from "../core/notices.js";

/** @param {Record<string, Json>} values by dotted key */
export async function change(values) {
  for (const note of (await send("set", { values })) ?? []) notify(note);
}
