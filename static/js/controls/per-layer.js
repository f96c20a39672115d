/** Settings that each layer has for itself. */

import { boot } from "../core/boot.js";
import { button, h } from "../core/dom.js";
import { state } from "../core/state.js";
import { options } from "./widgets.js";

/** @type {import("./widgets.js").WidgetFactory<Settings["model.activations"]>} */
export function layerActivations({ commit }) {
  const input = h("div", { class: "layer-settings", role: "group", onchange: () => commit(read) });
  const selects = () => [...input.querySelectorAll("select")];
  const read = () => Object.fromEntries(selects().flatMap(({ value }, at) => (value ? [[at + 1, value]] : [])));
  /** @param {number} at */
  const row = (at) => {
    const names = options("model.activation", boot.settings["model.activation"].enum);
    const select = h("select", { id: `activation-${at}` }, h("option", { value: "" }, "As the others"), names);
    return [h("label", { for: select.id, class: "note" }, `Layer ${at + 1}`), select];
  };
  return {
    input,
    show(own) {
      const length = state.outline.layers.length - 1;
      if (selects().length !== length) input.replaceChildren(...Array.from({ length }, (_, at) => row(at)).flat());
      for (const [at, select] of selects().entries()) select.value = own[at + 1] ?? "";
    },
  };
}

/** @type {import("./widgets.js").WidgetFactory<number[]>} */
export function frozenLayers({ commit }) {
  const input = h("div", { class: "toggles", role: "group" });
  /** @param {number} layer */
  const flip = (layer) =>
    [...input.children].flatMap((each, at) =>
      (each.ariaPressed === "true") !== (at + 1 === layer) ? [at + 1] : [],
    );
  /** @param {number} layer */
  const toggle = (layer) =>
    button(layer, () => commit(() => flip(layer)), { "aria-label": `Freeze layer ${layer}` });
  return {
    input,
    show(frozen) {
      const { layers } = state.outline;
      if (input.children.length !== layers.length) input.replaceChildren(...layers.map((_, at) => toggle(at + 1)));
      for (const [at, each] of [...input.children].entries()) each.ariaPressed = String(frozen.includes(at + 1));
    },
  };
}
