/** Three sections: the run's own loss surface, surfaces with two parameters, and bias and variance. */

import { h } from "../core/dom.js";
import { addTab } from "../core/tabs.js";
import { refitPanels } from "../surface/refits.js";
import { sharpnessPanel } from "../surface/sharpness.js";
import { slicePanel } from "../surface/slice.js";
import { twoParametersPanel } from "../surface/two-parameters.js";

addTab({ name: "surface", label: "Loss surface", order: 10, under: "backprop" }).append(
  h("div", { class: "surface-panels" }, slicePanel, sharpnessPanel),
);
addTab({ name: "two-parameters", label: "Two parameters", order: 20, under: "backprop" }).append(
  twoParametersPanel,
);

/** @param {Outline} outline */
const when = ({ data }) => ["plane", "table"].includes(data?.kind);
addTab({ name: "refits", label: "Bias and variance", order: 10, under: "metrics", when }).append(
  h("div", { class: "surface-panels" }, refitPanels),
);
