/** The theme's colours are in theme.css. The colours of classes, layers and runs are here. */

import { h } from "./dom.js";
import { emit } from "./state.js";

/** @typedef {[number, number, number]} Rgb */

// These follow Okabe and Ito, whose colours stay apart under the common kinds of colour blindness.
const CLASSES = "#e8830c #2b7fe0 #009e73 #cc79a7 #8a6d3b #56b4e9 #7b52c9 #b3a800 #d1403f #7a8594".split(" ");
// The ramp runs from the input to the output. Lightness runs one way, so the order survives without colour.
const LAYERS = {
  light: ["#35207f", "#5438b8", "#7a5bd8", "#a07fe6", "#c49df0"],
  dark: ["#6b52d6", "#8a6ee8", "#ab8ef5", "#cbb0fa", "#ebd6ff"],
};

/** The font of labels on a canvas. */
export const FONT = "11px Inter, system-ui, sans-serif";

const probe = document.body.appendChild(h("span", { hidden: true }));
const systemDark = matchMedia("(prefers-color-scheme: dark)");
// It is read once, because in Chromium, asking for `matches` in every frame can swallow the change event.
let isSystemDark = systemDark.matches;
/** @type {Map<string, string>} */
const resolved = new Map();

export function theme() {
  const chosen = document.documentElement.dataset.theme;
  return chosen === "dark" || (!chosen && isSystemDark) ? "dark" : "light";
}

/** Follow a chosen theme, or with null the system's. @param {string | null} [name] */
export function setTheme(name = localStorage.getItem("theme")) {
  if (name) document.documentElement.dataset.theme = name;
  resolved.clear();
  emit("theme");
}
systemDark.addEventListener("change", ({ matches }) => {
  isSystemDark = matches;
  setTheme();
});
setTheme();

/** A colour of the theme, such as "muted", as rgb(…). @param {string} name */
export function colour(name) {
  if (!resolved.has(name)) {
    probe.style.color = `var(--${name})`;
    resolved.set(name, getComputedStyle(probe).color);
  }
  return /** @type {string} */ (resolved.get(name));
}

/** Class 0 is orange and class 1 is blue, as are negative and positive values. @param {number} index */
export const classColour = (index) => CLASSES[index % CLASSES.length];

/** @param {number} id */
export const runColour = (id) => CLASSES[(id + 1) % CLASSES.length];

/** @param {number} index from 0, among all `count` weight layers @param {number} count */
export function layerColour(index, count) {
  const ramp = LAYERS[theme()];
  const position = (index / Math.max(count - 1, 1)) * (ramp.length - 1);
  const below = Math.min(Math.floor(position), ramp.length - 2);
  return css(mix(rgb(ramp[below]), rgb(ramp[below + 1]), position - below));
}

/** Orange at −1, through the background at 0, to blue at +1. @param {number} value */
export function signedColour(value) {
  return mix(rgb(colour("surface")), rgb(classColour(value < 0 ? 0 : 1)), Math.min(Math.abs(value), 1));
}

/** @param {string} text #rrggbb or rgb(…) @returns {Rgb} */
export function rgb(text) {
  const hex = text.startsWith("#");
  const [r, g, b] = (text.match(hex ? /\w\w/g : /\d+/g) ?? []).map((part) => Number.parseInt(part, hex ? 16 : 10));
  return [r, g, b];
}

/** @param {Rgb} from @param {Rgb} to @param {number} share @returns {Rgb} */
export function mix(from, to, share) {
  const [r, g, b] = from.map((start, channel) => Math.round(start + (to[channel] - start) * share));
  return [r, g, b];
}

/** @param {Rgb} channels */
export const css = (channels, alpha = 1) => `rgba(${channels.join(", ")}, ${alpha})`;

/** One pixel of a Uint32Array over ImageData. @param {Rgb} channels */
export const pixel = ([r, g, b]) => (255 << 24) | (b << 16) | (g << 8) | r;
