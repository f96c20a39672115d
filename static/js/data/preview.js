/** The preview shows how a file was read, with a control to correct each guess. */

import { h, scrollBox, stack } from "../core/dom.js";
import { counted, whole } from "../core/format.js";

/** @typedef {import("../core/dom.js").Child} Child */
/** @typedef {(changes: DataChoices) => void} Correct */
/** @template [Value=unknown] @typedef {[Value, string][]} Options */

/** @type {Options<DataOutline["task"]>} */
export const TASKS = [
  ["binary", "Two classes"],
  ["multiclass", "Several classes"],
  ["regression", "Regression"],
];
/** @type {Options<FileColumn["kind"]>} */
const KINDS = [
  ["number", "Number"],
  ["category", "Category"],
  ["date", "Date"],
  ["ignored", "Left out"],
];
/** @type {Options<boolean>} */
const NA_READINGS = [
  [false, "NA is missing"],
  [true, "NA is a label"],
];
/** @param {string} yes @param {string} no @returns {Options<boolean>} */
const yesOrNo = (yes, no) => [
  [true, yes],
  [false, no],
];
const ENCODINGS = {
  utf_8: "UTF-8",
  utf_16: "UTF-16",
  cp1252: "Western",
  mac_roman: "Western (Mac)",
  cp1250: "Central European",
  cp1251: "Cyrillic",
  cp1253: "Greek",
  cp1254: "Turkish",
  cp1255: "Hebrew",
  cp1256: "Arabic",
  cp1257: "Baltic",
  cp874: "Thai",
  gb18030: "Chinese (GB)",
  cp950: "Chinese (Big5)",
  cp932: "Japanese",
  cp949: "Korean",
};
/** @typedef {[keyof DataChoices, string, Options]} Choice */
/** @type {Choice} */
const ENCODING = ["encoding", "Encoding", Object.entries(ENCODINGS)];
/** @type {Choice} */
const LINES = ["lines", "Sequences", yesOrNo("One on each line", "Cut from running text")];
/** @type {Choice[]} */
const FORMAT = [
  ["header", "Header", yesOrNo("First row", "None")],
  [
    "separator",
    "Separator",
    Object.entries({ ",": "Comma", ";": "Semicolon", "\t": "Tab", " ": "Spaces", "|": "Bar" }),
  ],
  ["decimal", "Decimal mark", Object.entries({ ".": "Point: 1,234.5", ",": "Comma: 1.234,5" })],
  ["day_first", "Dates", yesOrNo("Day first", "Month first")],
  ENCODING,
];
const SHOWN_CLASSES = 12;

/** @template Value @param {string} id @param {Options<Value>} options @param {Value} value
 * @param {(value: Value) => void} choose */
export function picker(id, options, value, choose) {
  /** @type {Options<Value>} */
  const all = options.some(([each]) => each === value) ? options : [[value, String(value ?? "Guess")], ...options];
  const items = all.map(([each, label]) => h("option", { selected: each === value }, label));
  const select = h("select", { id, onchange: () => choose(all[select.selectedIndex][0]) }, items);
  return select;
}

/** @param {string} label @param {HTMLElement} control */
const field = (label, control) =>
  h("div", { class: "field" }, h("label", { for: control.id, class: "note" }, label), control);

/** @param {Child[]} fields */
const fieldRow = (fields) => h("div", { class: "fields" }, fields);

/** With no report, only the file's format can be chosen.
 * @param {UploadReport | null} report @param {DataChoices} choices @param {Correct} correct */
export function preview(report, choices, correct) {
  const now = { ...report?.settings, ...choices };
  /** @param {Choice} setting */
  function control([key, label, options]) {
    const select = picker(`file-${key}`, options, now[key], (value) => correct({ [key]: value }));
    return field(label, select);
  }
  const isText = now.task === "text";
  const choose = (/** @type {boolean} */ text) => correct({ task: text ? "text" : null });
  const readAs = field("Read it as", picker("file-read-as", yesOrNo("Text", "A table"), isText, choose));
  if (isText) {
    const length = h("input", { id: "file-length", type: "number", min: 2, value: now.length ?? "" });
    length.addEventListener("change", () => correct({ length: length.value ? Number(length.value) : null }));
    const fields = fieldRow([readAs, control(LINES), field("Length", length), control(ENCODING)]);
    return report ? [textHeadline(report), fields, notes(report)] : [fields];
  }
  if (!report) return [fieldRow([readAs, ...FORMAT.map(control)])];
  if (report.images) {
    const sheet = h("img", { src: report.pictures, alt: "Some images of each class", class: "contact-sheet" });
    return [headline(report), sheet, fieldRow([control(["task", "Task", TASKS])]), notes(report)];
  }

  const hasDates = report.columns.some(({ kind }) => kind === "date");
  const format = FORMAT.filter(([key]) => key in report.settings && (key !== "day_first" || hasDates));
  /** @param {string[]} names @returns {Options} */
  const named = (names) => names.map((name) => [name, name]);
  const names = report.columns.map(({ name }) => name);
  const fields = [
    control(["target", "Target", named(names)]),
    control(["task", "Task", TASKS]),
    field("Split the rows", splitPicker(report, now, correct)),
    report.sheets.length > 1 && control(["sheet", "Sheet", named(report.sheets)]),
    ...format.map(control),
    !report.sheets.length && readAs,
  ];
  const table = columnsTable(report, choices.kinds ?? {}, correct);
  return [headline(report), fieldRow(fields), table, notes(report)];
}

/** @param {UploadReport} report */
function headline({ rows, images, target, classes }) {
  const size = images && ` of ${images.height}×${images.width}, ${images.channels === 1 ? "grey" : "in colour"}`;
  const counts = Object.entries(classes ?? {}).map(([name, count]) => `${name} (${whole(count)})`);
  const more = counts.length > SHOWN_CLASSES ? ` and ${counts.length - SHOWN_CLASSES} more` : "";
  const answers = classes ? `${counts.slice(0, SHOWN_CLASSES).join(", ")}${more}` : "a number";
  const amount = h("b", {}, images ? counted(rows, "image") : counted(rows, "row"));
  const task = [". Predicting ", h("b", {}, target), `: ${answers}.`];
  return h("p", { "data-testid": "file-summary" }, amount, size, task);
}

/** @param {UploadReport} report */
function textHeadline({ rows, classes, settings }) {
  const symbols = Object.keys(classes ?? {}).sort();
  const shown = symbols.join("").replace("\n", "↵").replace("\t", "⇥").replace(" ", "␣");
  const size = ` of ${settings.lines ? "up to " : ""}${settings.length} characters`;
  const task = [". Predicting ", h("b", {}, "the next character"), `, of these ${symbols.length}: `];
  const list = h("bdo", { dir: "ltr" }, shown);
  list.style.overflowWrap = "anywhere";
  return h("p", { "data-testid": "file-summary" }, h("b", {}, counted(rows, "sequence")), size, task, list);
}

/** @param {UploadReport} report @param {DataChoices} now @param {Correct} correct */
function splitPicker({ columns, target }, now, correct) {
  /** @param {DataChoices["group"]} group @param {DataChoices["time"]} time */
  const key = (group, time) => JSON.stringify({ group, time });
  const others = columns.filter(({ name }) => name !== target);
  const ordered = others.filter(({ kind }) => kind !== "category");
  const options = /** @type {Options<string>} */ ([
    [key(null, null), "At random"],
    ...others.map(({ name }) => [key(name, null), `By group: ${name}`]),
    ...ordered.map(({ name }) => [key(null, name), `By time: ${name}`]),
  ]);
  return picker("file-split", options, key(now.group, now.time), (value) => correct(JSON.parse(value)));
}

/** @param {UploadReport} report @param {Settings["data.kinds"]} kinds @param {Correct} correct */
function columnsTable({ columns, target, settings }, kinds, correct) {
  /** @param {FileColumn} column @param {number} at */
  const kindOf = ({ name, kind }, at) => {
    if (name === target) return h("b", {}, "Target");
    if (name === settings.group || name === settings.time) return "Splits the rows";
    const choose = (/** @type {FileColumn["kind"]} */ value) => correct({ kinds: { ...kinds, [name]: value } });
    const select = picker(`file-kind-${at}`, KINDS, Object.hasOwn(kinds, name) ? kinds[name] : kind, choose);
    return Object.assign(select, { ariaLabel: `Kind of ${name}` });
  };
  /** @param {"th" | "td"} tag @param {(column: FileColumn, at: number) => Child | Child[]} content @param {string} [look] */
  function row(tag, content, look) {
    const cells = columns.map((each, at) =>
      h(tag, { class: each.name === target ? "target" : each.kind }, content(each, at)),
    );
    return h("tr", { class: look }, cells);
  }
  /** @param {FileColumn} column @param {number} at */
  const remark = ({ name, reason, missing, na_is_label }, at) => {
    const words = reason ?? (missing ? `${whole(missing)} missing` : "");
    if (na_is_label === null) return words;
    const choose = (/** @type {boolean} */ value) =>
      correct({ na_is_label: { .../** @type {DataChoices} */ (settings).na_is_label, [name]: value } });
    const select = picker(`file-na-${at}`, NA_READINGS, na_is_label, choose);
    return [Object.assign(select, { ariaLabel: `NA in ${name}` }), h("div", {}, words)];
  };
  const head = [row("th", ({ name }) => name), row("td", kindOf), row("td", remark, "note")];
  const body = columns[0].first.map((_, at) => row("td", ({ first }) => first[at]));
  const table = h("table", { class: "first-rows" }, h("thead", {}, head), h("tbody", {}, body));
  return scrollBox("The file's first rows", table);
}

/** @param {string[]} texts */
export const noteList = (texts) => h("ul", { class: "remarks note" }, ...texts.map((text) => h("li", {}, text)));

/** @param {UploadReport} report */
function notes({ notes, skipped, skipped_count }) {
  const lines = skipped.map(({ line, reason }) => `Line ${whole(line)}: ${reason}`);
  if (skipped_count > lines.length) lines.push(`and ${whole(skipped_count - lines.length)} more`);
  const summary = h("summary", {}, "Which rows were skipped, and why");
  const details = skipped_count > 0 && h("details", {}, summary, scrollBox("Skipped rows", noteList(lines)));
  return stack(noteList(notes), details);
}
