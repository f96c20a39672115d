/** The switch between light and dark. */

import { button, insert, slot } from "../core/dom.js";
import { setTheme, theme } from "../core/palette.js";

function flip() {
  localStorage.setItem("theme", theme() === "dark" ? "light" : "dark");
  setTheme();
}

insert(slot("more"), button("Switch theme", flip), 90);
