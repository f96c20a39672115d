/** Every card on the page is a panel. Links, lessons and search find it by its name, which never changes. */

import { button, h, icon } from "../core/dom.js";
import { DOTS, menu, reveal } from "../core/menu.js";
import { notify } from "../core/notices.js";
import { can, emit, state } from "../core/state.js";
import { download, fileName, slug } from "../files/download.js";
import { filling, fillScreen } from "./only.js";
import { FORMATS } from "./saving.js";

/** @type {Map<string, Panel>} */
const panels = new Map();

export class Panel {
  /** The note stands beside the title. */
  note = h("span", { class: "note" });
  /** A panel's own choices go here, at the top of its menu. */
  options = h("div", { class: "panel-options" });
  /** It marks the panel's place on the page, while the panel is shown somewhere else. */
  placeholder = h("template");
  /** Return the rows for its CSV file, the headings first. Without this, its tables are read.
   * @type {(() => Rows | Promise<Rows>) | undefined} */
  numbers;

  /** @param {string} name @param {string} title @param {import("../core/dom.js").Child[]} children */
  constructor(name, title, ...children) {
    this.name = name;
    this.heading = h("h2", { id: `${name}-title` }, title);
    const fill = button("Fill the screen", () => fillScreen(this), { class: "quiet fill" });
    const [png, svg, csv] = Object.entries(FORMATS).map(([format, make]) => {
      const save = async () => {
        const file = await make(this);
        if (format === "csv" && !(await file.text())) notify("This panel has no numbers to save at this step.");
        else download(file, fileName(`-${slug(this.title)}.${format}`));
      };
      return button(`Save as ${format.toUpperCase()}`, save, { class: "quiet" });
    });
    const opener = { class: "quiet", "aria-label": "Panel menu", "aria-describedby": this.heading.id };
    this.menu = menu(icon(DOTS), [this.options, fill, png, svg, csv], opener);
    this.menu.onclick = () => Object.assign(csv, { hidden: !this.hasNumbers });
    const top = h("div", { class: "panel-title" }, this.heading, this.note, this.menu);
    this.element = h("section", { class: "panel", "data-panel": name }, top, children);
    panels.set(name, this);
    queueMicrotask(() => emit("panels"));
  }

  get title() {
    return this.heading.textContent;
  }

  /** The element that stands in its place on the page. */
  get home() {
    return this.placeholder.isConnected ? this.placeholder : this.element;
  }

  /** Whether it has anything to show for the run on screen. A panel in a dialog belongs to that dialog alone. */
  get applies() {
    const ability = /** @type {Outline["abilities"][number]} */ (
      this.home.closest("[data-needs]")?.getAttribute("data-needs")
    );
    const tab = this.home.closest("[role=tabpanel]")?.getAttribute("aria-labelledby");
    const isOnPage = this.home.isConnected && !this.home.closest("dialog");
    const isLacking = !state.outline || (ability && !can(ability)) || document.getElementById(tab ?? "")?.hidden;
    return isOnPage && !this.element.hidden && !isLacking;
  }

  get hasNumbers() {
    return Boolean(this.numbers || this.element.querySelector("td"));
  }

  /** Whether it is laid out now. It may still need scrolling to. */
  get isOpen() {
    return this.element.getClientRects().length > 0;
  }
}

/** @param {ConstructorParameters<typeof Panel>} given */
export const panel = (...given) => new Panel(...given);

/** Return the panels in their order on the page. */
export function allPanels() {
  const homes = [...document.querySelectorAll("[data-panel], template")];
  return [...panels.values()].sort((one, other) => homes.indexOf(one.home) - homes.indexOf(other.home));
}

/** @param {string} name */
export const findPanel = (name) => panels.get(name);

/** Return the names of the panels that are open. */
export const openPanels = () =>
  allPanels()
    .filter((each) => each.applies && each.isOpen)
    .map((each) => each.name);

/** Open a panel's tab and its fold, and scroll to it. Return the panel, if it applies. @param {string} name */
export function revealPanel(name) {
  const found = panels.get(name);
  if (!found?.applies) return undefined;
  if (filling && filling !== found) fillScreen(null);
  reveal(found.element);
  found.heading.scrollIntoView({ block: "nearest" }); // a panel that is taller than the room shows its top
  return found;
}

/** Open these panels, as `openPanels` named them, and close each fold that holds none of them.
 * @param {string[]} names */
export function restorePanels(names) {
  const wanted = allPanels().filter((each) => names.includes(each.name) && each.applies);
  for (const opener of document.querySelectorAll("[role=tabpanel] [aria-controls][aria-expanded=true]")) {
    const fold = document.getElementById(opener.getAttribute("aria-controls") ?? "");
    if (!wanted.some((each) => fold?.contains(each.home))) /** @type {HTMLElement} */ (opener).click();
  }
  for (const each of wanted) reveal(each.home);
}
