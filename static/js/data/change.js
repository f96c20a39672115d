/** Changing settings, and saying what else had to change with them. */

import { send } from "../core/connection.js";
import { notify } from "../core/notices.js";

/** @param {Partial<Settings>} values */
export async function change(values) {
  for (const note of (await send("set", { values })) ?? []) notify(note);
}
