/** This strip says what the browser edition is waiting for. */

import { h, setText } from "../core/dom.js";

const words = h("span", {});
const bar = h("progress", { "aria-label": "Loading" });
const strip = document.body.appendChild(h("aside", { id: "loading", "aria-label": "Loading" }, words, bar));

/** With no text the strip is hidden. With no share, its bar only shows that work goes on.
 * @param {string} text @param {number} [share] */
export function showLoading(text, share) {
  strip.hidden = !text;
  setText(words, text);
  if (share === undefined) bar.removeAttribute("value");
  else bar.value = share;
}
