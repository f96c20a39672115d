/** The gallery: every lesson by topic, with what has been finished. */

import { askForName } from "../assignments/start.js";
import { Refusal, send } from "../core/connection.js";
import { button, CROSS, dialog, errorLine, h, icon, iconButton } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { assignments, course } from "./course.js";
import { finished, ownAssignments, ownLessons } from "./memory.js";
import { startLesson } from "./player.js";

const TICK = "M3 8.5l3.5 3.5L13 4.5";
const OWN = "file:"; // the name of a lesson from a file starts with this
const LARGEST_FILE = 100_001; // one byte more than the server takes, so that it says why

const progress = h("p", { class: "note" });
const topics = h("div", { class: "topics" });
const error = errorLine();
const file = h("input", {
  type: "file",
  accept: ".toml",
  hidden: true,
  onchange: load,
});
const loader = button("Load a lesson file…", () => file.click());
const foot = h("div", { class: "row" }, loader, file, error);
const gallery = dialog("Lessons", progress, topics, foot);
gallery.classList.add("wide");

export async function showGallery() {
  await listLessons();
  error.textContent = "";
  gallery.showModal();
}

async function listLessons() {
  const [taught, set] = await Promise.all([course(), assignments()]);
  const lessons = Object.entries({ ...taught, ...ownLessons.get() });
  const done = finished.get();
  const count = lessons.filter(([name]) => done.includes(name)).length;
  progress.textContent = `Predict, watch it break, and fix it: about two minutes each. ${count} of ${lessons.length} finished.`;
  /** @type {Map<string, HTMLElement>} */
  const sections = new Map();
  for (const [name, lesson] of [...lessons, ...Object.entries({ ...set, ...ownAssignments.get() })]) {
    const section = sections.get(lesson.topic) ?? h("section", {}, h("h3", {}, lesson.topic));
    section.append(card(name, lesson, done.includes(name)));
    sections.set(lesson.topic, section);
  }
  topics.replaceChildren(...sections.values());
}

/** @param {string} name @param {Lesson | Assignment} lesson @param {boolean} done */
function card(name, lesson, done) {
  const title = h("b", {}, lesson.title, done && icon(TICK), done && h("span", { class: "unseen" }, " (finished)"));
  const start = () => {
    gallery.close();
    return open(name, lesson);
  };
  const opener = button([title, h("span", { class: "note" }, lesson.about)], start, { "data-lesson": name });
  if (!name.startsWith(OWN)) return opener;
  return h(
    "div",
    { class: "own-lesson" },
    opener,
    iconButton(`Remove ${lesson.title}`, CROSS, () => remove(name)),
  );
}

/** @param {string} name @param {Lesson | Assignment} lesson */
const open = (name, lesson) => ("goal" in lesson ? askForName(lesson) : startLesson(name, lesson));

/** @template T @param {Record<string, T>} files @param {string} name */
const without = (files, name) => Object.fromEntries(Object.entries(files).filter(([other]) => other !== name));

/** @param {string} name */
function forget(name) {
  ownLessons.set(without(ownLessons.get(), name));
  ownAssignments.set(without(ownAssignments.get(), name));
}

/** @param {string} name */
async function remove(name) {
  forget(name);
  finished.set(finished.get().filter((other) => other !== name));
  await listLessons();
  loader.focus();
}

async function load() {
  const chosen = file.files?.[0];
  if (!chosen) return;
  const bytes = new Uint8Array(await chosen.slice(0, LARGEST_FILE).arrayBuffer());
  file.value = "";
  try {
    const lesson = await send("read_lesson", {
      content: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")),
    });
    const name = OWN + chosen.name;
    await open(name, lesson);
    forget(name);
    if ("goal" in lesson) ownAssignments.set({ ...ownAssignments.get(), [name]: lesson });
    else ownLessons.set({ ...ownLessons.get(), [name]: lesson });
    gallery.close();
  } catch (refusal) {
    if (!(refusal instanceof Refusal)) throw refusal;
    error.textContent = sentence(`the file ${chosen.name}: ${refusal.message}`);
  }
}
