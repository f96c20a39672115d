/** The form that goes on from the trained network on new data, beside a twin that starts from scratch. */

import { boot } from "../core/boot.js";
import { complaint, send } from "../core/connection.js";
import { dialog, errorLine, h, setText } from "../core/dom.js";
import { percent } from "../core/format.js";
import { state } from "../core/state.js";

const WITH_CLASSES = ["spiral", "blobs"];
const [USUAL_SHARE, SHARES] = [0.8, [0.2, 0.05]];

/** @param {string | number} value @param {string} label */
const option = (value, label) => h("option", { value }, label);
const data = h("select", { id: "tune-data", onchange: offerClasses });
const classes = h(
  "select",
  { id: "tune-classes" },
  [2, 3, 4, 5, 6].map((count) => option(count, String(count))),
);
const share = h(
  "select",
  { id: "tune-share" },
  [USUAL_SHARE, ...SHARES].map((part) => option(part, percent(part))),
);
const freeze = h("input", { type: "checkbox" });
const classLabel = h("label", { for: classes.id }, "Its classes");
const terms = h(
  "p",
  {},
  "The hidden layers go on with a new output layer, beside a twin that starts from scratch. This run stays under Compare.",
);
const hint = h("p", { class: "note" });
const problem = errorLine();
const submit = h("button", { class: "primary" }, "Start fine-tuning");
const choices = h(
  "div",
  { class: "link-choices" },
  [h("label", { for: data.id }, "New data"), data, classLabel, classes],
  [h("label", { for: share.id }, "Rows to train on"), share],
);
const frozen = h("label", { class: "row" }, freeze, "Freeze the hidden layers");
const sheet = dialog(
  "Fine-tune",
  h("form", { class: "stack", onsubmit: start }, terms, choices, hint, frozen, problem, submit),
);

function offerClasses() {
  classes.hidden = classLabel.hidden = !WITH_CLASSES.includes(data.value);
}

/** The hidden layers must be able to read the new inputs, so only data of the same kind is offered. */
function offerData() {
  const { settings, data: now, runs, active } = state.outline;
  const own = settings["data.digest"] ? null : settings["data.name"];
  const named = boot.dataSets
    .filter(({ name, kind }) => kind === now.kind && kind !== "table" && (name !== own || now.is_generated))
    .filter(
      ({ kind, symbols }) =>
        kind !== "sequences" || (symbols ? symbols === now.classes.join("") : !now.is_generated),
    );
  const files = runs.filter(
    ({ id, differences }) => id !== active && { ...settings, ...differences }["data.digest"],
  );
  data.replaceChildren(
    ...named.map(({ name, label }) => option(name, label)),
    ...files.map(({ id, title }) => option(id, `The file of ${title}`)),
  );
  data.value = named.find(({ name }) => name !== own)?.name ?? data.value;
  const fit = now.kind === "images" ? "Pictures are resized to fit." : "It must give the network the same inputs.";
  const none = data.length ? "" : "No other data here fits these layers. ";
  setText(hint, `${none}To use a file, upload it, and then open this run again under Compare. ${fit}`);
  submit.disabled = choices.hidden = frozen.hidden = !data.length;
  offerClasses();
}

/** @param {SubmitEvent} event */
async function start(event) {
  event.preventDefault();
  const [run, part] = [Number(data.value) || null, Number(share.value)];
  const held = part === USUAL_SHARE ? 0.1 : 0.4;
  /** @type {Partial<Settings>} */
  const values = { "data.split": [part, held, Number((1 - part - held).toFixed(2))] };
  if (!run) values["data.name"] = data.value;
  if (!classes.hidden) values["data.classes"] = Number(classes.value);
  try {
    await send("fine_tune", { data_of: run, values, freeze: freeze.checked });
    sheet.close();
  } catch (error) {
    setText(problem, complaint(error));
  }
}

export function openFineTune() {
  setText(problem, "");
  offerData();
  sheet.showModal();
}
