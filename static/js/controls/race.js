/** The form that starts a race. Each rival has its own rate, because no single rate suits them all. */

import { boot, choiceLabel } from "../core/boot.js";
import { complaint, send } from "../core/connection.js";
import { dialog, errorLine, h, setText } from "../core/dom.js";
import { exact, readNumber } from "../core/format.js";
import { state } from "../core/state.js";
import { textBox } from "./widgets.js";

const TICKED = ["sgd", "momentum", "adam", "he", "xavier", "normal"];
/** @type {Record<string, string>} */
const TERMS = {
  "train.optimizer": "All go on from the present weights. A new optimiser starts with no memory.",
  "model.init": "All start again from step 0, the present initialisation too. The trained run stays under Compare.",
};

const kind = h(
  "select",
  { id: "race-kind", onchange: listRivals },
  h("option", { value: "train.optimizer" }, "optimisers"),
  h("option", { value: "model.init" }, "initialisations"),
);
const terms = h("p", { class: "note" });
const rivals = h("div", { class: "rivals" });
const problem = errorLine();
const form = h(
  "form",
  { class: "stack", onsubmit: start },
  h("div", { class: "row" }, h("label", { for: "race-kind" }, "Race"), kind),
  terms,
  rivals,
  problem,
  h("button", { class: "primary" }, "Start the race"),
);
const sheet = dialog("Race", form);

/** @type {{name: string, ticked: HTMLInputElement, rate: HTMLInputElement}[]} */
let rows = [];

function listRivals() {
  const { settings } = state.outline;
  setText(terms, TERMS[kind.value]);
  rows = (boot.settings[kind.value].enum ?? []).map((name) => {
    const own = name === settings[/** @type {SettingKey} */ (kind.value)];
    const value = kind.value === "model.init" || own ? settings["train.lr"] : boot.usualRates[name];
    const ticked = h("input", { type: "checkbox", checked: TICKED.includes(name) && !own });
    return {
      name,
      ticked,
      rate: textBox({ value: exact(value), "aria-label": `Rate for ${choiceLabel(kind.value, name)}` }),
    };
  });
  rivals.replaceChildren(
    h("span", { class: "note" }, "Against the run on screen"),
    h("span", { class: "note" }, "Rate"),
    ...rows.flatMap(({ name, ticked, rate }) => [
      h("label", { class: "row" }, ticked, choiceLabel(kind.value, name)),
      rate,
    ]),
  );
}

/** @param {SubmitEvent} event */
async function start(event) {
  event.preventDefault();
  try {
    const chosen = rows.filter(({ ticked }) => ticked.checked);
    if (!chosen.length) throw new RangeError("tick at least one rival");
    await send("race", {
      rivals: chosen.map(({ name, rate }) => ({ [kind.value]: name, "train.lr": readNumber(rate.value) })),
    });
    sheet.close();
  } catch (error) {
    setText(problem, complaint(error));
  }
}

export function openRace() {
  listRivals();
  setText(problem, "");
  sheet.showModal();
}
