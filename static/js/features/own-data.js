/** A visitor can give their own data by a button, a drop or a paste, or when a link needs a file. */

import { ownData } from "../controls/data-sets.js";
import { Refusal } from "../core/connection.js";
import { button, h, icon } from "../core/dom.js";
import { emit, on, state } from "../core/state.js";
import { openOwnLink, openUpload, sheet, take } from "../data/upload.js";

const RUN_FILES = /\.(nablab|toml|json)$/i;
const ARROW_UP = "M8 11V3M5 6l3-3 3 3M3 13h10";
const ABOUT = "Train on a table or images of your own. It starts a new run.";

const own = button([icon(ARROW_UP), "Your own data"], () => openUpload(), { "data-about": ABOUT });
ownData.append(own);
on("outline", () => own.classList.toggle("in-use", Boolean(state.outline.settings["data.digest"])));

on("linkRefused", ({ link, error }) => {
  if (error instanceof Refusal && error.reason === "MissingUpload") openOwnLink(link);
});

const hint = document.body.appendChild(h("div", { class: "drop-hint", hidden: true }, "Drop to open"));
addEventListener("dragover", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  hint.hidden = false;
});
addEventListener("dragleave", (event) => Object.assign(hint, { hidden: !event.relatedTarget || hint.hidden }));
addEventListener("drop", (event) => {
  hint.hidden = true;
  const file = event.dataTransfer?.files[0];
  if (!file) return;
  event.preventDefault();
  if (RUN_FILES.test(file.name)) emit("runDropped", file);
  else take(file);
});

addEventListener("paste", (event) => {
  const [text, file] = [event.clipboardData?.getData("text/plain") ?? "", event.clipboardData?.files[0]];
  const isTyping = event.target instanceof Element && event.target.closest("input, textarea, dialog");
  if (isTyping && !sheet.open) return;
  // A spreadsheet puts a picture of the cells on the clipboard too, so text comes first.
  const content = text.trim().split(/[\r\n]/).length > 1 ? new Blob([text]) : file;
  if (!content) return;
  event.preventDefault();
  take(content);
});
