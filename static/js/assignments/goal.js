/** The goal's readings on the run on screen, each beside what it must reach. */

import { h } from "../core/dom.js";
import { sentence } from "../core/format.js";

/** @param {HTMLElement} element @param {GoalPart[]} parts */
export function drawGoal(element, parts) {
  const lines = parts.map(({ label, value, needed, met }) =>
    h(
      "p",
      { class: "goal" },
      `${label} `,
      h("b", {}, value),
      h("span", { class: `verdict ${met ? "right" : "wrong"}` }, met ? " Met." : " Not met."),
      h("span", { class: "note" }, sentence(`the goal is ${needed}`)),
    ),
  );
  element.replaceChildren(...lines);
}
