/** The switch between light and dark. */

import { iconButton, insert, slot } from "../core/dom.js";
import { setTheme, theme } from "../core/palette.js";

const HALF_DISC = "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2v12M9.5 2.5v11M11 3v10M12.5 4.5v7";

function flip() {
  localStorage.setItem("theme", theme() === "dark" ? "light" : "dark");
  setTheme();
}

insert(slot("actions"), iconButton("Switch theme", HALF_DISC, flip), 90);
