/** The button that revives the dead units, and says how that went. */

import { send } from "../core/connection.js";
import { button } from "../core/dom.js";
import { counted, whole } from "../core/format.js";
import { notify } from "../core/notices.js";
import { keepingChoice } from "./selection.js";

export const reviveButton = () =>
  button("Revive the dead units", () => keepingChoice(revive), {
    title: "Draws new incoming weights for the dead units only",
  });

async function revive() {
  const { before, after } = await send("revive");
  if (!after) return notify(`Revived ${counted(before, "unit")}. None is dead now.`);
  const why = "New weights cannot turn a unit on if they are all 0, or if its inputs are.";
  notify(
    `Of ${counted(before, "dead unit")}, ${whole(after)} ${after === 1 ? "is" : "are"} still dead. ${why}`,
    "bad",
  );
}
