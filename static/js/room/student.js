/** With this bar a student follows the teacher, forks the teacher's run, or shows their own on the wall. */

import { Refusal, room, send } from "../core/connection.js";
import { button, h, insert, setText, slot } from "../core/dom.js";
import { notify } from "../core/notices.js";
import { cameForLink } from "../core/resume.js";
import { on, state } from "../core/state.js";
import { kept, keptInTab } from "../core/storage.js";
import { place } from "../lessons/guidance.js";
import { startLesson } from "../lessons/player.js";

/** The server forgets these when the socket closes, so the page sends them again on each new socket. */
const choices = keptInTab("attending", /** @type {Messages["attend"]["fields"]} */ ({}));
/** A browser has one vote in a room, whichever tab casts it. */
const vote = kept(localStorage, `${location.pathname}vote`, /** @type {Prediction | null} */ (null));
const started = keptInTab("assignment", "");
const ownName = kept(localStorage, "name", "");
let isStarting = false;
let isLinkComing = cameForLink;
let lastChoice = place?.choice; // only a choice that is new in this tab replaces the vote of another
const WAITING = {
  absent: "The teacher is not here yet. This is your own run for now.",
  private: "The teacher is using data that is not shared. This is your own run for now.",
};

const words = h("p", { role: "status" });
const follow = button("", () => (choices.get().follows ? attend({ follows: false }) : startFollowing()));
const fork = button("Fork the teacher's run", forkTeachersRun, {
  title: "Go on from this step, in a copy of your own",
});
const reopen = button("Open the teacher's lesson", () => room?.assignment && startAssignment(room.assignment));
const shown = h("input", { type: "checkbox", onchange: showOnWall, checked: Boolean(choices.get().wall_name) });
const name = h("input", {
  type: "text",
  maxLength: 30,
  size: 12,
  value: ownName.get(),
  placeholder: "your name",
  "aria-label": "Your name on the wall",
  onchange: showOnWall,
});
const bar = h(
  "section",
  { id: "class-bar", class: "row", "aria-label": "Class", hidden: true },
  words,
  reopen,
  follow,
  fork,
  h("div", { class: "row" }, h("label", { class: "row" }, shown, "Show my run on the wall as"), name),
);
insert(slot("guide"), bar, 0);

/** @param {Messages["attend"]["fields"]} changes */
async function attend(changes) {
  choices.set({ ...choices.get(), ...changes });
  await send("attend", { ...choices.get(), prediction: vote.get() });
}

async function startFollowing() {
  // Otherwise one's own run would train on whenever the teacher's page is away.
  await send("pause");
  await attend({ follows: true });
}

async function forkTeachersRun() {
  await send("fork_teachers_run");
  await attend({ follows: false });
  notify("This copy is yours. Change something, and press Play.");
}

function showOnWall() {
  ownName.set(name.value.trim());
  return attend({ wall_name: shown.checked ? ownName.get() || "Anonymous" : null });
}

/** If the connection drops as a lesson starts, the next connection starts it again.
 * @param {SentLesson} assignment */
async function startAssignment({ id, name, lesson }) {
  if (isStarting) return;
  isStarting = true;
  try {
    await startLesson(name, lesson);
  } catch (error) {
    if (!(error instanceof Refusal && error.reason === "Disconnected")) started.set(id);
    throw error;
  } finally {
    isStarting = false;
  }
  started.set(id);
  showBar();
}

/** The lesson that the teacher sent, if this tab is in it. */
function sentLesson() {
  const assignment = room?.is_teacher ? null : room?.assignment;
  return assignment?.id === started.get() && assignment.name === place?.name ? assignment : null;
}

/** @param {SentLesson} assignment */
const voteOn = ({ id }) => (vote.get()?.assignment === id ? vote.get() : null);

/** A prediction counts until the student or the teacher runs the lesson, and so sees the result. */
function castVote() {
  const [assignment, isNew] = [sentLesson(), place?.choice !== lastChoice];
  lastChoice = place?.choice;
  if (!assignment || !place) return;
  const cast = voteOn(assignment);
  if (assignment.is_closed || cast?.is_final) return;
  const is_final = place.phase !== "predict";
  const choice = (isNew ? place.choice : null) ?? cast?.choice ?? null;
  if (!is_final && choice === (cast?.choice ?? null)) return;
  vote.set({ assignment: assignment.id, choice, is_final });
  if (state.connection === "open") attend({});
}

function voteWords() {
  const assignment = sentLesson();
  const isOver = assignment && (assignment.is_closed || voteOn(assignment)?.is_final);
  return isOver && place?.phase === "predict" ? " The result has been shown, so a new choice is not counted." : "";
}

function showBar() {
  if (!room || room.is_teacher) return;
  const [{ following, teachers_run, assignment }, { follows }] = [room, choices.get()];
  const own =
    (follows && teachers_run !== "open" && WAITING[teachers_run]) || `This is your own run.${voteWords()}`;
  const followed = `You are following the teacher's run.${place ? " Your lesson waits for you." : ""}`;
  setText(words, following ? followed : own);
  setText(follow, follows ? "Back to my run" : "Follow the teacher");
  reopen.hidden = !assignment || isStarting || Boolean(sentLesson());
  fork.disabled = teachers_run !== "open";
  fork.classList.toggle("primary", following);
  bar.hidden = false;
  document.body.classList.toggle("following", following);
  slot("timeline").inert = following;
}

on("guide", () => {
  castVote();
  showBar();
});
on("exercise", () => choices.get().follows && attend({ follows: false }));

/** @param {RoomNews} news @param {boolean} isFirst whether this connection has had no news before */
export function updateStudent({ assignment }, isFirst) {
  if (isFirst) attend({});
  // A lesson that was sent earlier must not take the place of the link that the student has just asked for.
  if (assignment && isLinkComing) started.set(assignment.id);
  isLinkComing = false;
  if (assignment && assignment.id !== started.get()) startAssignment(assignment);
  showBar();
}
