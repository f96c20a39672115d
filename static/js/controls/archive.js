/** The runs that were worked on, and then put away to make room for newer ones. */

import { send } from "../core/connection.js";
import { button, CROSS, h, iconButton } from "../core/dom.js";
import { whole } from "../core/format.js";
import { notify } from "../core/notices.js";
import { on, state } from "../core/state.js";
import { panel } from "../panels/registry.js";

const list = h("div", { class: "row" });
const { element, note } = panel("archive", "Put away", list);
note.textContent = "Press one to bring it back";
export const archivePanel = Object.assign(element, { hidden: true });

/** @param {RestorableRun} run */
const item = ({ id, name, title, furthest }) =>
  h(
    "span",
    { class: "row" },
    button(`${title || name}, step ${whole(furthest)}`, () => send("select", { run: id })),
    iconButton(`Remove run ${id}`, CROSS, () => send("remove", { run: id })),
  );

/** @type {FullOutline | null} */
let before = null;
on("outline", () => {
  const [{ archive }, last] = [state.outline, before];
  before = state.following ? null : state.outline;
  if (archive === last?.archive) return;
  archivePanel.hidden = !archive.length;
  list.replaceChildren(...archive.map(item));
  // Only the first archived run is announced, since from then on nearly every new run archives one.
  const fresh =
    before && !last?.archive.length ? archive.filter(({ id }) => last?.runs.some((run) => run.id === id)) : [];
  const names = fresh.map(({ name, title }) => `“${title || name}”`).join(", ");
  if (names) notify(`Put away to make room: ${names}. Compare can bring it back.`);
});
