/** A chart for each value that a script logs. */

import { h, setText, slot } from "../core/dom.js";
import { short } from "../core/format.js";
import { colour } from "../core/palette.js";
import { Watch } from "../core/watch.js";
import { line, timeAxis } from "../plots/axes.js";
import { Chart } from "../plots/chart.js";

export const loggedPanels = h("div", { class: "panels", hidden: true });
/** @type {Map<string, Chart>} */
const charts = new Map();
const logged = new Watch(slot("views"), "logged_values", () => ({}), show);

/** @param {LoggedValue[]} all */
function show(all) {
  loggedPanels.hidden = !all.length;
  for (const { name } of all) {
    if (charts.has(name)) continue;
    const chart = new Chart(`logged_${charts.size + 1}`, name, () => figure(name));
    charts.set(name, chart);
    loggedPanels.append(chart.element);
  }
  for (const [name, chart] of charts) {
    const found = all.find((each) => each.name === name);
    chart.element.hidden = !found;
    setText(chart.note, found ? short(found.values[found.values.length - 1]) : "");
    chart.update();
  }
}

/** @param {string} name */
function figure(name) {
  const found = logged.data?.find((each) => each.name === name);
  if (!found) return null;
  const trace = line({ x: [...found.steps], y: [...found.values] }, "value", {
    color: colour("accent"),
    width: 1.5,
  });
  return { traces: [trace], layout: { xaxis: timeAxis(4), margin: { r: 16 } } };
}
