/** These functions write numbers as text, and read the numbers that a user types. */

import { boot } from "./boot.js";

const wholeNumbers = new Intl.NumberFormat("en-GB", { maximumFractionDigits: 0 });

/** 1,240 @param {number} value */
export const whole = (value) => wholeNumbers.format(value);

/** 98% @param {number} share */
export const percent = (share, decimals = 0) => `${(100 * share).toFixed(decimals)}%`;

/** 0.693, 4e-7, or "overflow". @param {number | null} value */
export function short(value, digits = 3) {
  if (value === null || !Number.isFinite(value)) return "overflow";
  const rounded = Number(value.toPrecision(digits));
  const plain = rounded === 0 || (Math.abs(rounded) >= 1e-3 && Math.abs(rounded) < 1e5);
  return (plain ? String(rounded) : rounded.toExponential().replace("+", "")).replace(/^-/, "−");
}

/** Write a number in the data's own units, such as a price: 5.43, 58,010 or 626,500. @param {number | null} value */
export function amount(value, digits = 3) {
  const size = Math.abs(value ?? Infinity);
  if (size < 10 ** digits || !(size < 1e15)) return short(value, digits);
  return (size < 1e4 ? Number(value).toFixed(0) : whole(Number(value))).replace("-", "−"); // a year has no comma
}

/** Write a number with all its digits, for a box that it can be typed in: 0.003, or 1e-5.
 * @param {number | null} value */
export function exact(value) {
  if (value === null) return "";
  const isPlain = value === 0 || (Math.abs(value) >= 1e-3 && Math.abs(value) < 1e15);
  return isPlain ? String(value) : value.toExponential().replace("+", "");
}

/** 2024-03-01 @param {number} days since 1970 */
export const date = (days) => new Date(days * 86_400_000).toISOString().split("T")[0];

/** "1 layer", "3 layers" @param {number} count @param {string} noun */
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Cut a text to at most so many characters. @param {string} text @param {number} most */
export const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

/** Put the controls' labels in place of the recipe's keys and names: "Hidden layers, entry 1" for model.hidden[0].
 * @param {string} text */
function labelled(text) {
  if (text.includes("unknown key")) return text; // it is about a file's spelling
  /** @type {Record<string, string>} */
  const names = {};
  const key = /(?<![\w.“'"])((?:data|model|train)\.\w+)((?:\[\d+\]|\.\d+)*)(?!\.?\w)/g;
  const withTitles = text.replace(key, (all, name, /** @type {string} */ place) => {
    if (!(name in boot.settings)) return all;
    Object.assign(names, boot.choices[name]);
    const entry = place.match(/^\[(\d+)\]/);
    return boot.settings[name].title + (entry ? `, entry ${Number(entry[1]) + 1}` : "");
  });
  return withTitles.replace(/\b[a-z]+_[a-z_]+\b/g, (name) => names[name] ?? name);
}

/** Make a sentence of a server's message, which starts in lower case and has no full stop.
 * @param {string} message */
export function sentence(message) {
  const text = labelled(message);
  const start = /^(nablab|\w+\.\w|[^a-z])/.test(text) ? text[0] : text[0].toUpperCase();
  return start + text.slice(1) + (/[.?!]$/.test(text) ? "" : ".");
}

/**
 * Read 3e-4 and 0,003. Where a whole number is wanted, read 1,000 too.
 * @param {string} text @throws {RangeError} with a message that is fit to show
 */
export function readNumber(text, wholeOnly = false) {
  let clean = text.trim().replaceAll("−", "-");
  if (wholeOnly && /^\d{1,3}([,. ]\d{3})+$/.test(clean)) clean = clean.replace(/\D/g, "");
  clean = clean.replace(",", ".");
  if (!/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(clean) || !Number.isFinite(Number(clean))) {
    throw new RangeError(`should be a number, such as ${wholeOnly ? "32" : "0.01 or 3e-4"}`);
  }
  return Number(clean);
}

/** Read "8, 8", "8 8", "8,8" and "0,8; 0,2". @param {string} text */
export function readNumbers(text) {
  const inner = text.replace(/[[\]()]/g, "").trim();
  const commasSeparate = inner.includes(".") || !/[;\s]/.test(inner) || !/(^|\D)0,\d/.test(inner);
  const words = inner.split(commasSeparate ? /[,;\s]+/ : /,?[;\s]+/);
  return words.filter(Boolean).map((word) => readNumber(word));
}
