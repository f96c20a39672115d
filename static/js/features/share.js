/** This dialog shares the run as a link, and opens someone else's link. */

import { complaint } from "../core/connection.js";
import { button, copyText, dialog, h, insert, setText, slot } from "../core/dom.js";
import { whole } from "../core/format.js";
import { openLink, presentLink } from "../core/resume.js";
import { state } from "../core/state.js";

const TOO_LARGE = "This recipe is too large for a link. Save it as a file under Export.";

const link = h("input", { type: "text", readOnly: true, "aria-label": "Link to this run", style: "flex: 1" });
const about = h("p", { class: "note" });
const copy = button("Copy", copyLink, { class: "primary" });
const pasted = h("input", { type: "text", id: "pasted-link", placeholder: "Paste it here", style: "flex: 1" });
const problem = h("p", { class: "error", role: "alert" });
const sheet = dialog(
  "Share",
  h("div", { class: "row" }, link, copy),
  about,
  h("label", { for: "pasted-link" }, "Open a link from nablab or TensorFlow Playground"),
  h("form", { class: "row", onsubmit: openPasted }, pasted, h("button", {}, "Open")),
  problem,
);

function share() {
  const url = presentLink();
  const own = state.outline.settings["data.digest"]
    ? " It names your data by a hash, and holds none of its rows."
    : "";
  const words = `It holds the settings and every change, and replays to step ${whole(state.clock.step)} on any nablab server.`;
  const { flags, applied } = state.outline;
  const ahead = applied < flags.length ? " The changes after that step are in it too, and show as flags." : "";
  link.value = url?.href ?? "";
  copy.disabled = !url;
  setText(about, url ? words + ahead + own : TOO_LARGE);
  setText(copy, "Copy");
  setText(problem, "");
  sheet.showModal();
  link.select();
}

async function copyLink() {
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
