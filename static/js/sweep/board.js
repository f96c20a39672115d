/** This panel shows the last sweep. If the settings have changed since, it is folded away and says why. */

import { boot } from "../core/boot.js";
import { h, setText } from "../core/dom.js";
import { counted, whole } from "../core/format.js";
import { isConcealed, on, state } from "../core/state.js";
import { panel } from "../panels/registry.js";
import { Measured, theseSettings } from "../results/measured.js";
import { onChange, request } from "./form.js";
import { planOf } from "./plan.js";
import { failureMap, ranking, resultRows } from "./results.js";
import { hasSweptShape } from "./settings.js";
import { written } from "./values.js";

const MOST_NAMED = 3;

/** @type {Measured<SweepReport & {cancelled?: boolean}>} */
export const sweep = new Measured(theseSettings, "sweep");

export const progress = h("progress", { "aria-label": "Runs trained", hidden: true });
const board = h("div", { class: "sweep-board", tabIndex: 0, role: "region", "aria-label": "Sweep results" });
const outdated = h("summary", { "data-testid": "sweep-outdated" });
const fold = h("details", { hidden: true, ontoggle: showFold }, outdated);
const card = panel("sweep", "Failure map", progress, fold, board);
const { element, heading, note } = card;
export const boardPanel = element;

/** @type {{element: HTMLElement, update: (report: SweepReport) => void} | undefined} */
let view;

/** @param {boolean} isNew whether it is another sweep than the one on the board */
export function showSweep(isNew = false) {
  if (!sweep.last) return showPlan();
  const report = sweep.last.value;
  const { done, total, measure, recipe, columns, cancelled } = report;
  if (isNew || !view) {
    view = (columns ? failureMap : ranking)(report);
    board.replaceChildren(view.element);
    if (isNew) element.scrollIntoView({ block: "nearest" });
    setText(heading, columns ? "Failure map" : "Ranking");
  }
  view.update(report);
  card.numbers = () => resultRows(report);
  Object.assign(progress, { max: total, value: done });
  const scored = `Validation ${measure} after ${counted(recipe.steps, "step")}.${columns ? " Click to open a run." : ""}`;
  const partial = `${whole(done)} of ${counted(total, "run")}.${cancelled ? " Cancelled." : ""}`;
  setText(note, done < total ? partial : scored);

  const changes = changesThatMatter(report);
  if (fold.hidden) fold.open = false;
  fold.hidden = !changes.length;
  setText(outdated, `The last sweep was made with other settings${naming(changes, sweep.last.under)}`);
  showFold();
}

function showPlan() {
  try {
    const { isMap, words, element } = planOf(request());
    board.replaceChildren(element);
    setText(heading, isMap ? "Failure map" : "Ranking");
    setText(note, words);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error; // a value is half typed, so the last plan stays
  }
}

function showFold() {
  board.hidden = note.hidden = !fold.hidden && !fold.open;
}

/** The sweep set its own values for some settings, and each of its runs opens with them. @param {SweepReport} report */
function changesThatMatter({ cells, recipe, seeds }) {
  const { seed } = state.outline.settings;
  const isOwnSeed = seed >= recipe.seed && seed < recipe.seed + seeds;
  const varied = Object.keys(cells[0].settings);
  const own = [
    ...varied,
    isOwnSeed && "seed",
    hasSweptShape(varied, sweep.last?.under ?? state.outline.settings) && "model.hidden",
  ];
  return sweep.changes.filter((key) => !own.includes(key));
}

/** In a drill, the settings that differ would give the fault away. @param {string[]} keys @param {Record<string, unknown>} then */
function naming(keys, then) {
  if (isConcealed()) return "";
  if (keys.includes("data.digest")) return ", on other data";
  const named = keys.slice(0, MOST_NAMED).map((key) => {
    const value = written(key, then[key]);
    return value.length > 30 ? boot.settings[key].title : `${boot.settings[key].title}: ${value}`;
  });
  return ` (${[...named, ...(keys.length > MOST_NAMED ? ["…"] : [])].join("; ")})`;
}

on("outline", () => showSweep());
onChange(() => sweep.last || showPlan());
