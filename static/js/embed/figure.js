/**
 * A figure shows the panels and controls that its address names: `?embed=boundary,loss&controls=play,train.lr`.
 * They are moved out of the page, whose own layout stays hidden.
 */

import { complaint, send } from "../core/connection.js";
import { errorLine, h, setText, slot, whenSeen } from "../core/dom.js";
import { featuresLoaded } from "../core/features.js";
import { setTheme } from "../core/palette.js";
import { isMoving, on, state } from "../core/state.js";
import { course } from "../lessons/course.js";
import { featured } from "../lessons/spotlight.js";
import { shownAlone, showOnly } from "../panels/only.js";
import { findPanel } from "../panels/registry.js";
import { captionStrip } from "../share/demonstration.js";
import { PARTS, USUAL_PANELS } from "./start.js";

const query = new URLSearchParams(location.search);
const panels = query.get("embed")?.match(/[^,]+/g) ?? USUAL_PANELS;
const controls = (query.get("controls") ?? "play").match(/[^,]+/g) ?? [];

const whole = new URL(location.href);
for (const key of ["embed", "controls", "theme"]) whole.searchParams.delete(key);
const opener = h("a", { href: whole.href, target: "_blank" }, h("span", {}, "Open in "), "nablab");
const settings = h("div", { id: "figure-controls", role: "group", "aria-label": "Settings" });
const problem = errorLine();
const figure = h(
  "div",
  { id: "figure", role: "main", "data-parts": controls.join(" ") },
  h("div", { id: "figure-bar" }, slot("playback"), opener),
  problem,
  ["guide", "only"].map(slot),
  settings,
  ["timeline", "status-line", "notices"].map(slot),
  captionStrip,
);
document.body.append(figure);
showOnly(panels);

// A page with one colour scheme wants figures to match, whatever the reader's system prefers.
const theme = query.get("theme");
if (theme === "light" || theme === "dark") {
  localStorage.setItem("theme", theme);
  setTheme();
}

/** The default run must not pass for the one that the author meant. @param {string} why */
function fail(why) {
  figure.classList.add("failed");
  setText(problem, `This figure cannot be shown. ${why}`);
  send("pause");
}
on("linkRefused", ({ error }) => fail(complaint(error)));

featuresLoaded.then(async () => {
  const unknown = panels.filter((name) => !findPanel(name));
  for (const name of controls.filter((each) => !Object.hasOwn(PARTS, each))) {
    const control = document.getElementById(name)?.closest(".control");
    if (control) settings.append(control);
    else unknown.push(name);
  }
  if (unknown.length) setText(problem, `nablab has no panel or control named ${unknown.join(", ").slice(0, 200)}.`);
  const lesson = query.get("lesson");
  if (lesson && !Object.hasOwn(await course(), lesson)) fail(`There is no lesson named ${lesson.slice(0, 60)}.`);
});

// A scene speaks of one panel. If the author left that out, it takes the place of the last.
on("panels", () => {
  const scene = featured?.name;
  const wanted = !scene || panels.includes(scene) ? panels : [...panels.slice(0, -1), scene];
  if (String(wanted) !== String(shownAlone())) showOnly(wanted);
});

// A figure that has been scrolled away waits for its reader.
let wasPlaying = false;
whenSeen(document.documentElement, (seen) => {
  if (state.connection !== "open") return;
  if (seen ? wasPlaying : isMoving()) send(seen ? "play" : "pause");
  wasPlaying = !seen && isMoving();
});
