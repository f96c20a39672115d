/** A sweep's values in the page's own words and numbers, to and from the form that the server reads. */

import { choiceLabel } from "../core/boot.js";
import { exact } from "../core/format.js";
import { SWEPT } from "./settings.js";

const SWITCH = { true: "on", false: "off" };

/** @param {string} key */
const schemaOf = (key) => SWEPT[key].anyOf?.[0] ?? SWEPT[key];

/** The label of each name that a setting or its items can have. @param {string} key @returns {Record<string, string>} */
export function labelsOf(key) {
  const { type, items, enum: names = items?.enum ?? [] } = schemaOf(key);
  if (type === "boolean") return SWITCH;
  return Object.fromEntries(names.map((/** @type {string} */ name) => [name, choiceLabel(key, name)]));
}

/** One value as the page shows it, and as it can be typed. @param {string} key @param {unknown} value @returns {string} */
export function written(key, value) {
  if (typeof value === "number") return exact(value);
  if (Array.isArray(value)) return `[${value.map((item) => written(key, item)).join(", ")}]`;
  if (value === null) return "none";
  return labelsOf(key)[String(value)] ?? (typeof value === "string" ? value : JSON.stringify(value));
}

/** Rewrite the typed text so that it has names in place of labels, and commas only between values.
 * @param {string} key @param {string} text @throws {RangeError} */
export function plainValues(key, text) {
  const { type } = schemaOf(key);
  const named = withNames(labelsOf(key), text).replaceAll("−", "-");
  if (type !== "number" && type !== "integer") return named;
  const words = named.replace(/\s*\.\.\s*/, " .. ").split(/,?[;\s]+/);
  const meant = type === "number" ? DECIMAL_COMMA : THOUSANDS_COMMA;
  const isWithinNumbers = text.includes(";") || words.some((word) => meant.sure.test(word));
  const plain = words.filter(Boolean).map((word) => {
    const asOne = word.replaceAll(",", meant.stands);
    if (meant.could.test(word) && isWithinNumbers) return asOne;
    if (meant.could.test(word) || meant.garbled.test(word)) {
      const one = meant.could.test(word) ? `${asOne} for one value` : meant.advice;
      throw new RangeError(`${SWEPT[key].title}: write ${one}, or put a space after each comma of ${word}`);
    }
    return word;
  });
  return plain.join(", ").replace(", .., ", "..");
}

/** Return each value in the text that `plainValues` made, once, as the page shows it.
 * @param {string} key @param {string} text */
export function listedValues(key, text) {
  const values = (text.match(/\[[^\]]*\]|[^,;\s][^,;]*/g) ?? []).map((value) => value.trim());
  return [...new Set(values.map((value) => written(key, Number.isNaN(Number(value)) ? value : Number(value))))];
}

/** A comma between digits may be part of a number, as it is in every other box: it `could` be, or it `sure` is. */
const DECIMAL_COMMA = {
  could: /^-?\d+,\d+(e[-+]?\d+)?$/i,
  sure: /^-?(0,\d+|\d+,0\d+)(e[-+]?\d+)?$/i,
  garbled: /,0\d|(^|,)0,\d+,0,\d/,
  stands: ".",
  advice: "numbers with a decimal point",
};
const THOUSANDS_COMMA = {
  could: /^\d{1,3}(,\d{3})+$/,
  sure: /^\d{1,3}(,\d{3})*,0\d\d(,\d{3})*$/,
  garbled: /,0\d/,
  stands: "",
  advice: "numbers with no comma in them",
};

/** A label may hold a comma in brackets, as Normal (0, 1) does. @param {Record<string, string>} labels @param {string} text */
function withNames(labels, text) {
  const names = new Map(Object.entries(labels).map(([name, label]) => [label.toLowerCase(), name]));
  const piece = /(?:\([^)]*\)|[^,;[\]])+/g;
  return text.replace(piece, (words) => names.get(words.trim().toLowerCase()) ?? words);
}
