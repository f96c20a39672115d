/** The page's own part of a link: its caption, its open panels and the place in a lesson. */

import { CROSS, h, iconButton, setText, slot } from "../core/dom.js";
import { featuresLoaded } from "../core/features.js";
import { activeRun, on, state } from "../core/state.js";
import { isEmbedded, keptInTab } from "../core/storage.js";
import { place, setPlace } from "../lessons/guidance.js";
import { restorePanels } from "../panels/registry.js";

export const caption = keptInTab("caption", "");
const words = h("p", { "data-testid": "caption" });
const dismiss = iconButton("Remove the caption", CROSS, () => showCaption(""));
export const captionStrip = h(
  "div",
  { id: "caption", role: "note", "aria-label": "The link's caption" },
  words,
  dismiss,
);
slot("guide").prepend(captionStrip);

/** @param {string} text */
function showCaption(text) {
  caption.set(text);
  setText(words, text);
  captionStrip.hidden = !text;
}

/** Do what a link asks of the page, once the workspace has opened its runs. @param {OpenedLink} opened */
export async function showDemonstration({ caption: text, panels, place: at, lesson }) {
  showCaption(text);
  if (at && lesson) {
    const { name, position, earlier: values } = at;
    const [phase, readings] = [at.has_run ? "run" : "predict", Array(position).fill({ values })];
    setPlace(
      /** @type {Place} */ ({ name, lesson, startedAt: Date.now(), phase, position, choice: null, readings }),
    );
  }
  await featuresLoaded;
  if (panels.length && !isEmbedded) restorePanels(panels);
}

/** Return the fields of `write_link` for the lesson, if the run on screen is one of its scenes. */
export function lessonOnScreen() {
  const exercise = activeRun()?.exercise;
  if (!place || state.following || exercise?.lesson !== place.lesson.title) return {};
  if (exercise.number !== place.position) return {};
  const { name, lesson, position, phase, readings } = place;
  const earlier = readings[position - 1]?.values ?? {};
  return { lesson, place: { name, position, has_run: phase !== "predict", earlier } };
}

showCaption(caption.get());
on("exercise", () => showCaption("")); // a scene or a drill has words of its own
