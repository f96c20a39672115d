/** The teacher's dialog: the students' link, the lesson that they are sent, their predictions and the wall. */

import { Refusal, randomName, room, send } from "../core/connection.js";
import { button, copyText, dialog, h, setText } from "../core/dom.js";
import { counted, whole } from "../core/format.js";
import { state } from "../core/state.js";
import { course, fetchedOnce } from "../lessons/course.js";
import { kept, ownLessons } from "../lessons/memory.js";
import { presentLesson, startLesson } from "../lessons/player.js";
import { showWall, wall } from "./wall.js";

const OVERVIEW_MS = 1000;
/** The server forgets these when it restarts, so the leading tab says them again. */
const teaching = kept(sessionStorage, "teaching", /** @type {Json} */ ({}));
const led = kept(sessionStorage, "leads", /** @type {boolean | null} */ (null));
const invitation = fetchedOnce("invitation");
/** @type {Record<string, Lesson>} */
let lessons = {};

const code = h("img", { alt: "The students' link as a QR code" });
const link = h("p", { class: "link", "data-testid": "students-link" });
const copy = button("Copy the link", () => copyText(link));
const newRoom = h("a", { href: `../${randomName().slice(0, 12)}/`, target: "_blank" }, "Open another room");
const count = h("p", { class: "count", "data-testid": "class-count" });
const stage = h("p");
const lead = button("Show this tab's run instead", () => teach({ assignment: room?.assignment }));
const sharesData = h("input", {
  type: "checkbox",
  checked: Boolean(teaching.get().shares_data),
  onchange: () => teach({ shares_data: sharesData.checked }),
});
const choice = h("select", { "aria-label": "Lesson to send" });
const end = button("End it", () => teach({ assignment: null }));
const question = h("p");
const tally = h("ol", { class: "tally", "aria-label": "Predictions" });
const leading = h(
  "div",
  { class: "stack" },
  h("label", { class: "row" }, sharesData, "Let students see and copy my uploaded data"),
  h("h3", {}, "Lesson"),
  h("div", { class: "row" }, choice, button("Send to everyone", sendLesson, { class: "primary" }), end),
);
const sheet = dialog(
  "Class",
  h(
    "div",
    { class: "class-top" },
    h("div", { class: "stack" }, code, link, h("div", { class: "row" }, copy, newRoom)),
    h("div", { class: "stack" }, count, h("div", { class: "row" }, stage, lead), leading, question, tally),
  ),
  wall,
);
sheet.classList.add("wide");

/** @param {object} changes */
async function teach(changes) {
  teaching.set({ ...teaching.get(), ...changes });
  await send("teach", teaching.get());
}

async function sendLesson() {
  const [name, lesson] = [choice.value, lessons[choice.value]];
  await teach({ assignment: { id: randomName(), name, lesson } });
  if (presentLesson()?.name !== name) await startLesson(name, lesson);
}

export async function openClass() {
  const [invited, shipped] = await Promise.all([invitation(), course()]);
  code.src = invited.code;
  setText(link, invited.link);
  lessons = { ...shipped, ...ownLessons.get() };
  choice.replaceChildren(...Object.entries(lessons).map(([value, { title }]) => h("option", { value }, title)));
  const likeliest = presentLesson()?.name ?? room?.assignment?.name ?? "";
  if (Object.hasOwn(lessons, likeliest)) choice.value = likeliest;
  await refresh();
  sheet.showModal();
}

async function refresh() {
  /** @type {Overview} */
  const overview = await send("overview");
  setText(count, `${counted(overview.students, "student")} here, ${whole(overview.following)} following`);
  showTally(overview.tally);
  showWall(overview.wall);
}

setInterval(() => {
  if (!sheet.open || state.connection !== "open") return;
  refresh().catch((error) => error instanceof Refusal || reportError(error));
}, OVERVIEW_MS);

/** The right answer is not marked, since the class may be looking. @param {number[]} votes */
function showTally(votes) {
  const lesson = room?.assignment?.lesson;
  const max = Math.max(
    votes.reduce((sum, more) => sum + more),
    1,
  );
  /** @param {string} text @param {number} at */
  const row = (text, at) =>
    h(
      "li",
      {},
      h("span", {}, text),
      h("progress", { max, value: votes[at], "aria-label": text }),
      h("b", {}, votes[at]),
    );
  setText(question, lesson?.question ?? "Each student gets its question, and their predictions are counted here.");
  question.className = lesson ? "" : "note";
  tally.replaceChildren(...(lesson?.choices.map(row) ?? []));
}

/** @param {RoomNews} news @param {boolean} isFirst of this connection */
export function seatTeacher({ leads, stage: shown, assignment }, isFirst) {
  // A second tab is for preparing things, so it takes the stage only when asked to.
  if (isFirst && led.get()) teach({});
  else if (isFirst && led.get() === null && shown === "empty") teach({ assignment });
  else led.set(leads);
  const words = {
    open: leads ? "Students can follow and fork the run in this tab." : "Students see the run in another tab.",
    private: "The run is on your uploaded data, so students cannot see it.",
    empty: "Students have no run to follow.",
  };
  setText(stage, words[shown]);
  [lead.hidden, leading.hidden, end.hidden] = [leads, !leads, !assignment];
}
