/** For image data: the worst mistakes in place of the boundary, and the Images tab. */

import { h, slot } from "../core/dom.js";
import { on, state } from "../core/state.js";
import { addTab, showTab } from "../core/tabs.js";
import { learnt, showMapsOf } from "../images/learnt.js";
import { mistakesPanel } from "../images/mistakes.js";
import { preparation } from "../images/preparation.js";

/** @param {Outline} outline */
const isImages = ({ data }) => data.kind === "images";

/** @param {number} position */
function choose(position) {
  showTab("images");
  showMapsOf(position);
}

const worst = mistakesPanel("Worst mistakes first", true, choose);
worst.dataset.testid = "mistakes";
worst.hidden = true;
slot("picture").append(worst);
on("outline", () => Object.assign(worst, { hidden: !isImages(state.outline) }));

addTab({ name: "images", label: "Images", order: 55, when: isImages }).append(
  h("div", { class: "panels" }, preparation, learnt),
  mistakesPanel("The next worst", false, choose),
);
