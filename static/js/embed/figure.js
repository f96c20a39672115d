/** A figure shows the panels and controls that its address names: `?embed=boundary,loss&controls=play,train.lr`. */

import { send } from "../core/connection.js";
import { h, slot, whenSeen } from "../core/dom.js";
import { featuresLoaded } from "../core/features.js";
import { notify } from "../core/notices.js";
import { setTheme } from "../core/palette.js";
import { isMoving, state } from "../core/state.js";
import { showOnly } from "../panels/only.js";
import { findPanel } from "../panels/registry.js";
import { PARTS } from "./start.js";

const query = new URLSearchParams(location.search);
/** @param {string} key @param {string} usual */
const listed = (key, usual) => (query.get(key) ?? usual).split(",").filter(Boolean);
const panels = query.get("embed") ? listed("embed", "") : ["boundary", "loss"];
const controls = listed("controls", "play");

const whole = new URL(location.href);
for (const key of ["embed", "controls", "theme"]) whole.searchParams.delete(key);
const opener = h(
  "a",
  { id: "open-whole", href: whole.href, target: "_blank" },
  h("span", {}, "Open in "),
  "nablab",
);
const settings = h("div", { id: "figure-controls", role: "group", "aria-label": "Settings" });
slot("playback").after(opener);
slot("controls").after(settings);
document.body.dataset.parts = controls.join(" ");
showOnly(panels);

// A page with one colour scheme wants figures to match, whatever the reader's system prefers.
const theme = query.get("theme");
if (theme === "light" || theme === "dark") {
  localStorage.setItem("theme", theme);
  setTheme();
}

featuresLoaded.then(() => {
  const unknown = panels.filter((name) => !findPanel(name));
  for (const name of controls.filter((each) => !Object.hasOwn(PARTS, each))) {
    const control = document.getElementById(name)?.closest(".control");
    if (control) settings.append(control);
    else unknown.push(name);
  }
  if (unknown.length) notify(`nablab has no panel or control named ${unknown.join(", ").slice(0, 200)}.`, "bad");
});

// A figure that has been scrolled away waits for its reader.
let wasPlaying = false;
whenSeen(document.documentElement, (seen) => {
  if (state.connection !== "open") return;
  if (seen ? wasPlaying : isMoving()) send(seen ? "play" : "pause");
  wasPlaying = !seen && isMoving();
});
