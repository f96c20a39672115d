/** The Share dialog gives a link or an iframe for what is on screen, and opens someone else's link. */

import { complaint, Refusal, send } from "../core/connection.js";
import { button, copyText, dialog, errorLine, h, insert, setText, slot } from "../core/dom.js";
import { whole } from "../core/format.js";
import { openLink, presentLink } from "../core/resume.js";
import { isMoving, state } from "../core/state.js";
import { isInNotebook, linkBase } from "../core/storage.js";
import { openPanels } from "../panels/registry.js";
import { caption, lessonOnScreen } from "../share/demonstration.js";
import { embedding, showSnippet } from "../share/snippet.js";

const STARTS = {
  paused: "Paused at this step",
  playing: "Playing on from this step",
  beginning: "Playing from step 0",
};

const link = h("input", { type: "text", readOnly: true, "aria-label": "Link to this run" });
const about = h("p", { class: "note" });
const copy = button("Copy", copyLink, { class: "primary" });
const words = h("input", { type: "text", id: "link-caption", maxLength: 500, oninput: () => refresh() });
words.placeholder = "What should they look for?";
const start = h(
  "select",
  { id: "link-start", onchange: () => refresh() },
  Object.entries(STARTS).map(([value, label]) => h("option", { value }, label)),
);
const choices = h(
  "div",
  { class: "link-choices" },
  h("label", { for: words.id }, "Caption"),
  words,
  h("label", { for: start.id }, "It opens"),
  start,
);
const pasted = h("input", { type: "text", id: "pasted-link", placeholder: "Paste it here" });
const problem = errorLine();
const sheet = dialog(
  "Share",
  h("div", { class: "row" }, link, copy),
  about,
  choices,
  embedding,
  h("label", { for: "pasted-link" }, "Open a link from nablab or TensorFlow Playground"),
  h("form", { class: "row", onsubmit: openPasted }, pasted, h("button", {}, "Open")),
  problem,
);
sheet.id = "share";
embedding.hidden = isInNotebook; // a notebook serves no page that another could embed
sheet.addEventListener("close", () => embedding.removeAttribute("open"));
/** The link is ready when this resolves. */
let writing = Promise.resolve();

async function share() {
  words.value = caption.get();
  start.value = isMoving() ? "playing" : "paused";
  setText(problem, "");
  await refresh();
  sheet.showModal();
  link.select();
}

function refresh() {
  writing = writeLink();
  return writing;
}

async function writeLink() {
  const lesson = lessonOnScreen();
  const fields = {
    start: /** @type {keyof typeof STARTS} */ (start.value),
    caption: words.value,
    panels: openPanels(),
  };
  let [url, text] = [/** @type {URL | null} */ (null), ""];
  choices.hidden = false;
  try {
    const written = await send("write_link", { ...fields, ...lesson });
    url = new URL(`#${written.fragment}`, linkBase());
    text = describe(written, "lesson" in lesson);
  } catch (error) {
    // Without a workspace of its own to ask, the page still knows the link of the run on screen.
    const isAway = error instanceof Refusal && ["Following", "Disconnected"].includes(error.reason);
    [url, choices.hidden] = [isAway ? presentLink() : null, isAway];
    text = url ? `It holds only the run on screen, paused at this step.${dataNote()}` : complaint(error);
  }
  [link.value, copy.disabled] = [url?.href ?? "", !url];
  setText(about, text);
  setText(copy, "Copy");
  showSnippet(url && { url, caption: choices.hidden ? "" : words.value.trim(), hasLesson: "lesson" in lesson });
}

/** @param {WrittenLink} written @param {boolean} hasLesson */
function describe({ runs, step }, hasLesson) {
  const held = runs > 1 ? `the ${runs} runs on the charts with their changes` : "the settings, every change";
  const { flags, applied } = state.outline;
  const replay = step
    ? ` It replays to step ${whole(step)} in any nablab; another machine may round differently.`
    : "";
  const ahead = step && applied < flags.length ? " The changes after that step show as flags." : "";
  return `It holds ${held}${hasLesson ? ", the lesson" : ""} and the open panels.${replay}${ahead}${dataNote()}${leftOut()}`;
}

/** These panels have choices of their own, which are no part of a run. */
const NOT_HELD = {
  two_parameters: " It does not hold the surface, start or rates that you chose.",
  by_hand: " It does not hold the exercise or its problem number, so give those in the caption.",
};

const leftOut = () => Object.entries(NOT_HELD).find(([name]) => openPanels().includes(name))?.[1] ?? "";

function dataNote() {
  const { settings, runs } = state.outline;
  const starts = runs
    .filter((run) => run.charted)
    .map((run) => ({ ...settings, ...run.differences })["model.pretrained"]);
  const weights = starts.some((pretrained) => pretrained?.shapes.length)
    ? " It also holds the pretrained weights, but not the run or the rows that they came from. That makes it long, and some programs cut long links."
    : "";
  return (settings["data.digest"] ? " It names your data by a hash, and holds none of its rows." : "") + weights;
}

async function copyLink() {
  await writing;
  await copyText(link);
  setText(copy, "Copied");
}

/** @param {SubmitEvent} event */
async function openPasted(event) {
  event.preventDefault();
  try {
    await openLink(pasted.value);
    pasted.value = "";
    sheet.close();
  } catch (error) {
    setText(problem, complaint(error));
  }
}

addEventListener("paste", (event) => {
  const text = event.clipboardData?.getData("text").trim() ?? "";
  const typing = /** @type {Element} */ (event.target).closest("input, textarea");
  if (!typing && /^\S*#\S+=\S*$/.test(text)) openLink(text);
});

insert(slot("actions"), button("Share", share, { class: "quiet" }), 10);
