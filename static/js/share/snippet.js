/** The part of the Share dialog that makes an iframe, with the panels and controls that the user ticks. */

import { applies } from "../controls/groups.js";
import { button, copyText, h, setText, slot } from "../core/dom.js";
import { PARTS, USUAL_PANELS } from "../embed/start.js";
import { allPanels } from "../panels/registry.js";

const USUAL = [...USUAL_PANELS, "play", "train.lr"];
const MOST_PANELS = 6;
// These are heights in pixels, for a page of a textbook and for a phone, where the panels are stacked.
const WIDE = { bar: 56, panelRow: 335, panelsInRow: 2, settingRow: 56, settingsInRow: 3, line: 44, lesson: 190 };
const NARROW = { bar: 64, panelRow: 290, panelsInRow: 1, settingRow: 60, settingsInRow: 2, line: 64, lesson: 320 };
const PHONE_WIDTH = 520;

const ticked = new Set(USUAL);
const panels = h("fieldset", {}, h("legend", {}, "Panels"));
const controls = h("fieldset", {}, h("legend", {}, "Controls"));
const code = h("code", { tabIndex: 0, "data-testid": "snippet" });
const copy = button("Copy the HTML", () => copyCode(), { class: "primary" });
const preview = h("a", { target: "_blank" }, "Preview");
const about = h("p", { class: "note" });
export const embedding = h(
  "details",
  { class: "embedding", ontoggle: toggled },
  h("summary", {}, "Embed it in a page"),
  h("div", { class: "stack" }, panels, controls, code, h("div", { class: "row" }, copy, preview), about),
);
/** @typedef {{url: URL, caption: string, hasLesson: boolean}} Shared */
/** @type {Shared | null} */
let shared = null;

/** The choices are listed only while they are in view, since they repeat the labels of the real controls. */
function toggled() {
  const found = embedding.open ? allPanels().filter((each) => each.applies) : [];
  const labels = embedding.open ? [...slot("controls").querySelectorAll(".control > label")] : [];
  const settings = labels
    .filter((label) => applies(label.parentElement?.dataset.key ?? ""))
    .map((label) => [label.getAttribute("for") ?? "", label.textContent ?? ""]);
  // The panels that are always in view on the page come first in a figure.
  const isMain = (/** @type {{home: Element}} */ { home }) => Number(!home.closest("[role=tabpanel]"));
  const names = found
    .sort((one, other) => isMain(other) - isMain(one))
    .map(({ name, title }) => [name, title ?? name]);
  fill(panels, names);
  fill(controls, embedding.open ? [...Object.entries(PARTS), ...settings] : []);
  showSnippet(shared);
  if (embedding.open) explainFraming();
}

/** @param {HTMLElement} fieldset @param {string[][]} choices each is a name and its label */
function fill(fieldset, choices) {
  const boxes = choices.map(([value, label]) => {
    const onchange = () => {
      ticked[box.checked ? "add" : "delete"](value);
      showSnippet(shared);
    };
    const box = h("input", { type: "checkbox", value, checked: ticked.has(value), onchange });
    return h("label", {}, box, label);
  });
  fieldset.replaceChildren(fieldset.children[0], h("div", {}, boxes));
}

/** @param {HTMLElement} fieldset */
const chosenIn = (fieldset) =>
  [...fieldset.querySelectorAll("input")].filter((box) => box.checked).map((box) => box.value);

/** @param {Shared | null} link */
export function showSnippet(link) {
  shared = link;
  const [names, parts] = [chosenIn(panels), chosenIn(controls)];
  const isPossible = Boolean(link && names.length && names.length <= MOST_PANELS);
  [copy.disabled, preview.hidden] = [!isPossible, !isPossible];
  setText(copy, "Copy the HTML");
  if (!link || !isPossible) return setText(code, link ? `Tick one to ${MOST_PANELS} panels.` : "");
  preview.href = new URL(`?embed=${names}&controls=${parts}${link.url.hash}`, link.url).href;
  const title = escaped(link.caption || "A neural network that you can train");
  const [wide, narrow] = [WIDE, NARROW].map((sizes) => heightFor(sizes, names, parts, link));
  // A style attribute has no media queries, but this height jumps from one limit to the other at a phone's width.
  const style = `border: 0; height: clamp(${wide}px, (${PHONE_WIDTH}px - 100vw) * 999, ${narrow}px)`;
  const size = `width="100%" height="${wide}" style="${style}"`;
  setText(code, `<iframe src="${escaped(preview.href)}" title="${title}" ${size} loading="lazy"></iframe>`);
}

/** @param {typeof WIDE} sizes @param {string[]} names @param {string[]} parts @param {Shared} link */
function heightFor(sizes, names, parts, { caption, hasLesson }) {
  const settings = parts.filter((name) => !(name in PARTS)).length;
  const lines = [caption, parts.includes("timeline")].filter(Boolean).length;
  const panelRows = Math.ceil(names.length / sizes.panelsInRow) * sizes.panelRow;
  const settingRows = Math.ceil(settings / sizes.settingsInRow) * sizes.settingRow;
  return sizes.bar + panelRows + settingRows + lines * sizes.line + (hasLesson ? sizes.lesson : 0);
}

/** A caption is a user's text, and the snippet goes into someone's HTML. @param {string} text */
const escaped = (text) =>
  text.replace(/[&<>"'\n]/g, (sign) => (sign === "&" ? "&amp;" : `&#${sign.charCodeAt(0)};`));

async function copyCode() {
  await copyText(code);
  setText(copy, "Copied");
}

/** Whatever serves this page, its own header says who may frame it. */
async function explainFraming() {
  const response = await fetch("./").catch(() => null);
  const allowed = response?.headers.get("Content-Security-Policy")?.match(/frame-ancestors ([^;]*)/)?.[1];
  const refusal = "This server lets no page embed it. Start it with --embed-origin and your page's origin.";
  about.className = allowed === "'none'" ? "error" : "note";
  setText(about, allowed === "'none'" ? refusal : allowed ? `This server lets these embed it: ${allowed}` : "");
}
