/** The teacher's dialog shows the students' link, their lesson, their predictions and the wall. */

import { Refusal, randomName, room, send, transport, workspace } from "../core/connection.js";
import { button, copyText, dialog, h, setText } from "../core/dom.js";
import { counted, whole } from "../core/format.js";
import { on, state } from "../core/state.js";
import { keptInTab } from "../core/storage.js";
import { course, fetchedOnce } from "../lessons/course.js";
import { place } from "../lessons/guidance.js";
import { ownLessons } from "../lessons/memory.js";
import { startLesson } from "../lessons/player.js";
import { showWall, wall } from "./wall.js";

const OVERVIEW_MS = 1000;
// The server forgets these when it restarts, so the leading tab sends them again.
// A duplicated tab has a copy of the storage but another workspace, so it does not take itself for the leader.
const teaching = keptInTab(`teaching-${workspace}`, /** @type {Messages["teach"]["fields"]} */ ({}));
const led = keptInTab(`leads-${workspace}`, /** @type {boolean | null} */ (null));
const invitation = fetchedOnce("invitation");
/** @type {Record<string, Lesson>} */
let lessons = {};

const code = h("img", { alt: "The students' link as a QR code" });
const link = h("p", { class: "link", "data-testid": "students-link" });
const copy = button("Copy the link", () => copyText(link));
const newRoom = h(
  "a",
  { target: "_blank", onclick: nameRoomSoon, onauxclick: nameRoomSoon, oncontextmenu: nameRoomSoon },
  "Open another room",
);
const count = h("p", { class: "count", "data-testid": "class-count" });
const followed = h("p");
const lead = button("Show this tab's run instead", () => teach({ assignment: room?.assignment }));
const sharesData = h("input", {
  type: "checkbox",
  onchange: () => teach({ shared_upload: sharesData.checked ? uploadOnScreen() : null }),
});
const choice = h("select", { "aria-label": "Lesson to send" });
const end = button("End it", () => teach({ assignment: null }));
const question = h("p");
const tally = h("ol", { class: "tally", "aria-label": "Predictions" });
const leading = h(
  "div",
  { class: "stack" },
  h("label", { class: "row" }, sharesData, "Let students see and copy my uploaded data"),
  h("p", { class: "note" }, "This covers one file: the one that is on screen when you tick it."),
  h("h3", {}, "Lesson"),
  h("div", { class: "row" }, choice, button("Send to everyone", sendLesson, { class: "primary" }), end),
);
const sheet = dialog(
  "Class",
  h(
    "div",
    { class: "class-top" },
    h("div", { class: "stack" }, code, link, h("div", { class: "row" }, copy, newRoom)),
    h("div", { class: "stack" }, count, h("div", { class: "row" }, followed, lead), leading, question, tally),
  ),
  wall,
);
sheet.classList.add("wide");

/** @param {Messages["teach"]["fields"]} changes */
async function teach(changes) {
  teaching.set({ ...teaching.get(), ...changes });
  await send("teach", teaching.get());
}

async function sendLesson() {
  const [name, lesson] = [choice.value, lessons[choice.value]];
  // It starts afresh here too, since a rehearsal may have left its answer on the projector.
  await startLesson(name, lesson);
  await teach({ assignment: { id: randomName(), name, lesson, is_closed: false } });
}

/** Voting closes when the class can see the result, since a later vote predicts nothing. */
function closeVoting() {
  const { assignment } = teaching.get();
  const hasRun = place?.name === assignment?.name && place?.phase !== "predict";
  if (room?.leads && assignment && hasRun && !assignment.is_closed)
    teach({ assignment: { ...assignment, is_closed: true } });
}

const uploadOnScreen = () => state.outline.settings["data.digest"] ?? null;

function showSharing() {
  const [upload, shared] = [uploadOnScreen(), teaching.get().shared_upload];
  // With no upload on screen, the box can only be unticked.
  sharesData.checked = Boolean(shared) && (!upload || upload === shared);
  sharesData.disabled = !upload && !shared;
}

/** Each use of the link leads to a room of its own. The browser follows it before the timer changes it. */
function nameRoomSoon() {
  setTimeout(() => Object.assign(newRoom, { href: transport.roomAddress(randomName().slice(0, 12)) }));
}
nameRoomSoon();

on("guide", closeVoting);
on(["outline", "room"], () => state.outline && showSharing());

export async function openClass() {
  const [invited, shipped] = await Promise.all([invitation(), course()]);
  code.src = invited.code;
  setText(link, invited.link);
  lessons = { ...shipped, ...ownLessons.get() };
  choice.replaceChildren(...Object.entries(lessons).map(([value, { title }]) => h("option", { value }, title)));
  const likeliest = place?.name ?? room?.assignment?.name ?? "";
  if (Object.hasOwn(lessons, likeliest)) choice.value = likeliest;
  await refresh();
  sheet.showModal();
}

async function refresh() {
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
  const closed = room?.assignment?.is_closed ? " (Voting closed when you ran the lesson.)" : "";
  const about = "Each student gets its question. Their predictions are counted here until you run it.";
  setText(question, lesson ? lesson.question + closed : about);
  question.className = lesson ? "" : "note";
  tally.replaceChildren(...(lesson?.choices.map(row) ?? []));
}

/** @param {RoomNews} news @param {boolean} isFirst whether this connection has had no news before */
export function updateTeacher({ leads, teachers_run, assignment }, isFirst) {
  // A second tab is for preparing things, so students see its run only when the teacher asks.
  if (isFirst && led.get()) teach({});
  else if (isFirst && led.get() === null && teachers_run === "absent") teach({ assignment });
  else led.set(leads);
  const words = {
    open: leads ? "Students can follow and fork the run in this tab." : "Students see the run in another tab.",
    private: "The run is on your uploaded data, so students cannot see it.",
    absent: "Students have no run to follow.",
  };
  setText(followed, words[teachers_run]);
  [lead.hidden, leading.hidden, end.hidden] = [leads, !leads, !assignment];
}
