/** The status line always says one thing to the user. Notices come and go. */

import { Refusal } from "./connection.js";
import { CROSS, h, iconButton, setText, slot } from "./dom.js";
import { sentence } from "./format.js";
import { on } from "./state.js";

const NOTICE_MS = 12_000;
/** The status line shows the message with the highest rank. */
export const RANK = { progress: 0, hint: 10, doctor: 20, halted: 30, replay: 40, connection: 50 };

/** @type {Map<number, {text: string, tone: string}>} */
const messages = new Map();
const announcer = slot("status-line").appendChild(h("p", { class: "unseen", role: "status" }));
let announced = RANK.progress;

/** Offer a sentence for the status line, or withdraw it with null.
 * @param {number} rank @param {string | null} text @param {"" | "good" | "warn" | "bad"} [tone] */
export function setStatus(rank, text, tone = "") {
  if (text) messages.set(rank, { text, tone });
  else messages.delete(rank);
  const top = Math.max(...messages.keys());
  const message = messages.get(top);
  if (!message) return;
  if (slot("status").textContent !== message.text) slot("status").replaceChildren(...unbroken(message.text));
  if (slot("status").dataset.tone !== message.tone) slot("status").dataset.tone = message.tone;
  // Numbers tick many times a second, so a screen reader hears only a new kind of message.
  if (top !== announced) setText(announcer, top === RANK.progress ? "" : message.text);
  announced = top;
}

/** A line must not break at the hyphen of 1e-7, so such a number gets a span. @param {string} text */
const unbroken = (text) => text.split(/([\d.]+e-\d+)/).map((part, at) => (at % 2 ? h("span", {}, part) : part));

/** Show a notice that stays until it is dismissed. @param {string} text @param {"" | "bad"} tone */
export function pin(text, tone) {
  const notices = slot("notices");
  const dismiss = iconButton("Dismiss", CROSS, () => notice.remove());
  const notice = h("div", { class: `notice ${tone}` }, h("span", {}, text), dismiss);
  const others = [...notices.children].filter((other) => other.textContent !== text);
  notices.replaceChildren(...others.slice(-2), notice);
  return notice;
}

/** @param {string} text @param {"" | "bad"} [tone] */
export function notify(text, tone = "") {
  const notice = pin(text, tone);
  setTimeout(() => notice.remove(), NOTICE_MS + 40 * text.length);
}

on("refused", (refusal) => notify(sentence(refusal.message), "bad"));
addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Refusal)) return;
  event.preventDefault();
  notify(sentence(event.reason.message), "bad");
});
