/** The Compare tab: the runs side by side, what differs between them, and ways to make fair twins. */

import { openRace } from "../controls/race.js";
import { shelfPanel } from "../controls/shelf.js";
import { boot, choiceLabel } from "../core/boot.js";
import { send } from "../core/connection.js";
import { button, CROSS, h, iconButton, setText, swatch } from "../core/dom.js";
import { percent, short, whole } from "../core/format.js";
import { runColour } from "../core/palette.js";
import { on, state } from "../core/state.js";
import { addTab } from "../core/tabs.js";
import { Watch } from "../core/watch.js";
import { READING } from "../data/upload.js";
import { paintField } from "../plots/field.js";

const SEEDS = 5;
/** An uploaded file is shown in the data set's row, so the settings for reading it are left out. */
const OF_A_FILE = ["name", "digest", ...READING].filter((name) => name !== "target").map((name) => `data.${name}`);
const cardRow = h("div", { class: "run-cards" });
const differences = h("table");
const tab = addTab({ name: "compare", label: "Compare", order: 45 });
tab.append(
  h(
    "div",
    { class: "row" },
    button("Fork", () => send("fork"), { title: "Keep this run as it is, and go on with a copy" }),
    button("Race…", openRace, { title: "Race optimisers from this state, or initialisations from step 0" }),
    button(`Try ${SEEDS} seeds`, () => send("seeds", { count: SEEDS }), { title: "How much of this is luck?" }),
    h(
      "span",
      { class: "note" },
      "The loss chart shows the validation loss of each ticked run. Click a flag on the timeline for its twin.",
    ),
  ),
  cardRow,
  shelfPanel,
  h(
    "div",
    { class: "panel scrolls", tabIndex: 0, role: "region", "aria-label": "Settings that differ" },
    differences,
  ),
);

class Card {
  /** @param {number} run */
  constructor(run) {
    /** @param {object} fields */
    const relabel = (fields) => send("relabel", { run, ...fields });
    const rename = () => relabel({ name: this.name.value.trim() || `Run ${run}` });
    this.name = h("input", { type: "text", maxLength: 60, "aria-label": `Name of run ${run}`, onchange: rename });
    this.shown = h("input", {
      type: "checkbox",
      "aria-label": `Chart run ${run}`,
      onchange: () => relabel({ shown: this.shown.checked }),
    });
    this.open = button("Open", () => send("select", { run }), { "aria-label": `Open run ${run}` });
    this.remove = iconButton(`Remove run ${run}`, CROSS, () => send("remove", { run }));
    const [canvas, numbers] = [
      h("canvas", { role: "img", "aria-label": `Output of run ${run}` }),
      h("p", { class: "note" }),
    ];
    const top = h("div", { class: "row" }, swatch(runColour(run)), this.name);
    this.element = h(
      "div",
      { class: "panel run-card" },
      top,
      canvas,
      numbers,
      h("div", { class: "row" }, this.shown, this.open, this.remove),
    );

    this.watches = [
      new Watch(
        this.element,
        "thumbnail",
        () => ({ run }),
        ({ picture, classes, range }) => {
          canvas.hidden = !picture;
          if (picture) paintField(canvas, picture, { classes, range });
        },
      ),
      new Watch(
        this.element,
        "readings",
        () => ({ run }),
        (/** @type {Measurements} */ { step, validation }) => {
          const halted = { diverged: "diverged after ", stopped_early: "stopped at ", running: "" }[
            state.clock.places[run]?.status
          ];
          const accuracy = validation.accuracy === null ? "" : `, ${percent(validation.accuracy)}`;
          setText(numbers, `${halted}step ${whole(step)}: loss ${short(validation.loss, 2)}${accuracy}`);
        },
      ),
    ];
  }

  /** @param {LoggedRun} label */
  show({ id, name, charted, comparable }) {
    const active = id === state.outline.active;
    if (document.activeElement !== this.name) this.name.value = this.name.title = name;
    this.element.ariaCurrent = String(active);
    this.shown.checked = charted;
    this.shown.disabled = active || !comparable;
    this.shown.title = comparable
      ? "Show it on the loss chart"
      : "It has other data or another loss, so its curve does not compare";
    this.open.disabled = active;
    this.remove.disabled = state.outline.runs.length === 1;
  }

  close() {
    for (const watch of this.watches) watch.stop();
    this.element.remove();
  }
}

/** @type {Map<number, Card>} */
const cards = new Map();
on("outline", () => {
  const { runs } = state.outline;
  for (const [id, card] of cards) {
    if (runs.some((run) => run.id === id)) continue;
    card.close();
    cards.delete(id);
  }
  for (const [at, run] of runs.entries()) {
    const card = cards.get(run.id) ?? new Card(run.id);
    // A card that is moved loses the focus, so one that is in its place stays there.
    if (cardRow.children[at] !== card.element) cardRow.insertBefore(card.element, cardRow.children[at] ?? null);
    cards.set(run.id, card);
    card.show(run);
  }
  showDifferences(runs);
});

/** @param {LoggedRun[]} runs */
function showDifferences(runs) {
  const differing = Object.keys(runs[0].differences);
  const keys = differing.includes("data.digest")
    ? ["data.name", ...differing.filter((key) => !OF_A_FILE.includes(key))]
    : differing;
  const head = h(
    "tr",
    {},
    h("th", {}, "Setting"),
    runs.map((run) => h("th", {}, swatch(runColour(run.id)), " ", run.name)),
  );
  const rows = keys.map((key) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, boot.settings[key].title),
      runs.map((run) => h("td", {}, settingOf(run, key))),
    ),
  );
  const none = h(
    "caption",
    { class: "note" },
    runs.length > 1
      ? "These runs have the same settings now."
      : "With a second run, the settings that differ stand here.",
  );
  differences.replaceChildren(...(keys.length ? [head, ...rows] : [none]));
}

/** @param {LoggedRun} run @param {string} key */
function settingOf({ differences }, key) {
  const settings = { ...state.outline.settings, ...differences };
  const [value, digest] = [settings[/** @type {SettingKey} */ (key)], settings["data.digest"]];
  return key === "data.name" && digest ? `Your file ${digest.slice(0, 6)}` : written(key, value);
}

/** @param {string} key @param {unknown} value @returns {string} */
function written(key, value) {
  if (value === null || value === "") return "none";
  if (typeof value === "boolean") return value ? "on" : "off";
  if (key === "data.target") return String(value);
  if (typeof value === "string") return choiceLabel(key, value).slice(0, 20);
  if (typeof value === "number") return String(value);
  const items = Array.isArray(value)
    ? value.map((item) => written(key, item))
    : Object.entries(value ?? {}).map((pair) => pair.join(": "));
  if (items.length > 3 && new Set(items).size === 1) return `${items.length} × ${items[0]}`;
  return items.join(", ").length > 40 ? `${items.length} entries` : items.join(", ") || "none";
}
