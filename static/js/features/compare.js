/** The Compare tab shows the runs side by side, lists the settings that differ, and makes copies to compare. */

import { histogramsPanel } from "../compare/histograms.js";
import { archivePanel } from "../controls/archive.js";
import { openFineTune } from "../controls/fine-tune.js";
import { openRace } from "../controls/race.js";
import { boot, choiceLabel } from "../core/boot.js";
import { send } from "../core/connection.js";
import { button, CROSS, cells, h, headedRow, iconButton, row, scrollBox, setText, swatch } from "../core/dom.js";
import { exact, percent, short, whole } from "../core/format.js";
import { runColour } from "../core/palette.js";
import { on, state } from "../core/state.js";
import { addTab } from "../core/tabs.js";
import { Readout, viewOnce, Watch } from "../core/watch.js";
import { READING } from "../data/upload.js";
import { panel } from "../panels/registry.js";
import { paintField } from "../plots/field.js";

const SEEDS = 5;
const HALTED = { diverged: "diverged after ", stopped_early: "stopped at ", running: "" };
/** An uploaded file is shown in the data set's row, so the settings for reading it are left out. */
const OF_A_FILE = ["name", "digest", ...READING].filter((name) => name !== "target").map((name) => `data.${name}`);
const cardRow = h("div", { class: "run-cards" });
const differences = h("table");
const tab = addTab({ name: "compare", label: "Compare", order: 45 });
const hint =
  "Each ticked run is drawn with its validation curve. A flag on the timeline offers a run without that change.";
const toolbar = row(
  button("Fork", () => send("fork"), { title: "Keep this run as it is, and go on with a copy" }),
  button("Race…", openRace, { title: "Race optimisers from this state, or initialisations from step 0" }),
  button(`Try ${SEEDS} seeds`, () => send("seeds", { count: SEEDS }), {
    title: "How much of this is luck?",
    class: "other-start",
  }),
  button("Fine-tune…", openFineTune, {
    title: "Go on from this network on new data, beside a twin from scratch",
    class: "other-start",
  }),
  h("span", { class: "note" }, hint),
);
const differencesPanel = panel(
  "differences",
  "Settings that differ",
  scrollBox("Settings that differ", differences, "scrolls"),
);
const runsPanel = panel("runs", "Runs", cardRow);
tab.append(toolbar, runsPanel.element, histogramsPanel, differencesPanel.element, archivePanel);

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
    const canvas = h("canvas", { role: "img", "aria-label": `Output of run ${run}` });
    const numbers = h("p", { class: "note" });
    const [top, foot] = [row(swatch(runColour(run)), this.name), row(this.shown, this.open, this.remove)];
    this.element = h("div", { class: "panel run-card" }, top, canvas, numbers, foot);

    /** @param {Views["thumbnail"]["result"]} thumbnail */
    function showThumbnail({ picture, classes, range }) {
      canvas.hidden = !picture;
      if (picture) paintField(canvas, picture, { classes, range });
    }
    /** @param {Measurements} readings */
    function showNumbers({ step, validation }) {
      const accuracy = validation.accuracy === null ? "" : `, ${percent(validation.accuracy)}`;
      const halted = HALTED[state.clock.places[run]?.status];
      setText(numbers, `${halted}step ${whole(step)}: loss ${short(validation.loss, 2)}${accuracy}`);
    }
    this.watches = [
      new Watch(this.element, "thumbnail", () => ({ run }), showThumbnail),
      new Readout(this.element, "readings", () => ({ run }), showNumbers),
    ];
  }

  /** @param {LoggedRun} label */
  show({ id, title, charted, comparable }) {
    const active = id === state.outline.active;
    if (document.activeElement !== this.name) this.name.value = this.name.title = title;
    this.element.ariaCurrent = String(active);
    this.shown.checked = charted;
    this.shown.disabled = active || !comparable;
    this.shown.title = comparable
      ? "Show it on the charts"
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
runsPanel.numbers = async () => {
  const rows = state.outline.runs.map(async ({ id, title }) => {
    const { step, train, validation } = await viewOnce("readings", { run: id });
    return [title, step, train.loss ?? Infinity, validation.loss ?? Infinity, train.accuracy, validation.accuracy];
  });
  const headings = ["run", "step", "train loss", "validation loss", "train accuracy", "validation accuracy"];
  return [headings, ...(await Promise.all(rows))];
};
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
  const head = cells("th", ["Setting", ...runs.map((run) => [swatch(runColour(run.id)), " ", run.title])]);
  const rows = keys.map((key) => headedRow(boot.settings[key].title, ...runs.map((run) => settingOf(run, key))));
  const none =
    runs.length > 1
      ? "These runs have the same settings now."
      : "With a second run, the settings that differ stand here.";
  differences.replaceChildren(...(keys.length ? [head, ...rows] : [h("caption", { class: "note" }, none)]));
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
  if (key === "model.pretrained") return pretrainedInWords(/** @type {Pretrained} */ (value));
  if (key === "data.target") return String(value);
  if (typeof value === "string") return choiceLabel(key, value).slice(0, 20);
  if (typeof value === "number") return exact(value);
  const items = Array.isArray(value)
    ? value.map((item) => written(key, item))
    : Object.entries(value ?? {}).map((pair) => pair.join(": "));
  if (items.length > 3 && new Set(items).size === 1) return `${items.length} × ${items[0]}`;
  return items.join(", ").length > 40 ? `${items.length} entries` : items.join(", ") || "none";
}

/** @param {Pretrained} pretrained */
function pretrainedInWords({ steps, source, set }) {
  const name = String(set["data.name"] ?? boot.settings["data.name"].default);
  return `${whole(steps)} steps on ${source || choiceLabel("data.name", name)}`;
}
