/** The runs that were worked on, and then put away to make room for newer ones. */

import { send } from "../core/connection.js";
import { button, CROSS, h, iconButton } from "../core/dom.js";
import { whole } from "../core/format.js";
import { notify } from "../core/notices.js";
import { on, state } from "../core/state.js";

const list = h("div", { class: "row" });
export const shelfPanel = h(
  "section",
  { class: "panel", "aria-label": "Put away", hidden: true },
  h(
    "div",
    { class: "panel-title" },
    h("h2", {}, "Put away"),
    h("span", { class: "note" }, "Press one to bring it back"),
  ),
  list,
);

/** @param {RestorableRun} run */
const item = ({ id, name, furthest }) =>
  h(
    "span",
    { class: "shelved" },
    button(`${name}, step ${whole(furthest)}`, () => send("select", { run: id })),
    iconButton(`Remove run ${id}`, CROSS, () => send("remove", { run: id })),
  );

/** @type {FullOutline | null} */
let before = null;
on("outline", () => {
  const [{ shelf }, last] = [state.outline, before];
  before = state.following ? null : state.outline;
  if (shelf === last?.shelf) return;
  shelfPanel.hidden = !shelf.length;
  list.replaceChildren(...shelf.map(item));
  // Only the first shelved run is announced, since from then on nearly every new run shelves one.
  const fresh =
    before && !last?.shelf.length ? shelf.filter(({ id }) => last?.runs.some((run) => run.id === id)) : [];
  const names = fresh.map(({ name }) => name).join(", ");
  if (names) notify(`Put away to make room: ${names}. Compare can bring it back.`);
});
