/** The search box in the header. The / key puts the focus in it. */

import { h, icon, slot } from "../core/dom.js";
import { allEntries } from "../search/entries.js";
import { matching } from "../search/matching.js";

const LENS = "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.3 10.3L14 14";
const MOST_RESULTS = 12;

const list = h("div", {
  id: "search-results",
  class: "menu-list",
  role: "listbox",
  "aria-label": "Results",
  hidden: true,
});
const box = h("input", {
  type: "search",
  role: "combobox",
  placeholder: "Search",
  autocomplete: "off",
  spellcheck: false,
  title: "Find a setting, view, lesson or term. The / key comes here.",
  "aria-label": "Search nablab",
  "aria-controls": list.id,
  "aria-expanded": false,
  oninput: search,
  onfocus: search,
  onblur: () => show([], ""),
  onkeydown: press,
});
// A press on a result must not take the focus, since that would close the list before the click.
list.addEventListener("mousedown", (event) => event.preventDefault());
slot("search").append(icon(LENS), box, list);

/** @type {import("../search/entries.js").Entry[]} */
let results = [];
let active = 0;
/** Enter waits for this, so that it never opens a result of fewer letters. */
let searched = Promise.resolve();

function search() {
  searched = allEntries().then((entries) => {
    const typed = document.activeElement === box ? box.value.trim() : "";
    const found = typed ? matching(entries, typed).slice(0, MOST_RESULTS) : [];
    show(found, typed);
  });
}

/** @param {typeof results} found @param {string} typed */
function show(found, typed) {
  results = found;
  const options = found.map(({ kind, name, about }, at) => {
    const properties = { id: `result-${at}`, role: "option", onclick: () => open(at) };
    return h(
      "div",
      properties,
      h("b", {}, name),
      h("span", { class: "note" }, kind),
      about && h("p", { class: "note" }, about),
    );
  });
  const none = h(
    "div",
    { role: "option", "aria-disabled": true, class: "note" },
    "No setting, view, lesson or term matches.",
  );
  list.replaceChildren(...(found.length ? options : [none]));
  list.hidden = !typed;
  box.ariaExpanded = String(Boolean(typed));
  moveTo(0);
}

/** @param {number} position */
function moveTo(position) {
  box.removeAttribute("aria-activedescendant");
  if (!results.length) return;
  active = (position + results.length) % results.length;
  for (const [at, option] of [...list.children].entries()) option.ariaSelected = String(at === active);
  box.setAttribute("aria-activedescendant", list.children[active].id);
  list.children[active].scrollIntoView({ block: "nearest" });
}

/** @param {number} position */
function open(position) {
  const entry = results[position];
  if (!entry) return;
  box.value = "";
  box.blur();
  return entry.go();
}

/** @param {KeyboardEvent} event */
function press(event) {
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (move) moveTo(active + move);
  else if (event.key === "Enter") searched.then(() => open(active));
  else return;
  event.preventDefault();
}

addEventListener("keydown", (event) => {
  const isTyping = /** @type {Element} */ (event.target).closest("input, select, textarea, dialog");
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  box.focus();
});
