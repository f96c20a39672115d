/** The ⋯ menu in the header. Other features put their buttons in its slot. */

import { icon, insert, slot } from "../core/dom.js";
import { DOTS, menu } from "../core/menu.js";

const more = menu(icon(DOTS), slot("more"), {
  class: "quiet",
  id: "more-button",
  "aria-label": "More",
  title: "More",
});
insert(slot("actions"), more, 90);
