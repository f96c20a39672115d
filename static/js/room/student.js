/** A student's bar: follow the teacher, fork that run, and show one's own on the wall. */

import { room, send } from "../core/connection.js";
import { button, h, insert, setText, slot } from "../core/dom.js";
import { notify } from "../core/notices.js";
import { on, state } from "../core/state.js";
import { silenceDoctor } from "../features/doctor.js";
import { claimGuide } from "../lessons/guide.js";
import { kept } from "../lessons/memory.js";
import { startLesson } from "../lessons/player.js";

/** The server forgets these when the socket closes, so they are said again on each new one. */
const wishes = kept(sessionStorage, "attending", /** @type {Json} */ ({}));
const started = kept(sessionStorage, "assignment", "");
const ownName = kept(localStorage, "name", "");
const WAITING = {
  empty: "The teacher is not here yet. This is your own run for now.",
  private: "The teacher is using data that is not shared. This is your own run for now.",
};

const words = h("p", { role: "status" });
const follow = button("", () => (wishes.get().follows ? attend({ follows: false }) : startFollowing()));
const fork = button("Fork the teacher's run", forkStage, { title: "Go on from this step, in a copy of your own" });
const shown = h("input", { type: "checkbox", onchange: showOnWall, checked: Boolean(wishes.get().wall_name) });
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
  follow,
  fork,
  h("div", { class: "row" }, h("label", { class: "row" }, shown, "Show my run on the wall as"), name),
);
insert(slot("guide"), bar, 0);

/** @param {object} changes */
async function attend(changes) {
  wishes.set({ ...wishes.get(), ...changes });
  await send("attend", wishes.get());
}

async function startFollowing() {
  claimGuide(null); // a lesson steers one's own run, which is about to leave the screen
  await attend({ follows: true });
}

async function forkStage() {
  await send("fork_stage");
  claimGuide(null);
  await attend({ follows: false });
  notify("This copy is yours. Change something, and press Play.");
}

function showOnWall() {
  ownName.set(name.value.trim());
  return attend({ wall_name: shown.checked ? ownName.get() || "Anonymous" : null });
}

/** @param {Assignment} assignment */
async function takeUp({ id, name, lesson }) {
  const before = started.get();
  started.set(id);
  try {
    await attend({ follows: false });
    await startLesson(name, lesson);
  } catch (error) {
    if (state.connection === "lost") started.set(before);
    throw error;
  }
}

on("prediction", ({ name, choice }) => {
  const assignment = room?.is_teacher ? null : room?.assignment;
  if (assignment && assignment.name === name) attend({ prediction: { assignment: assignment.id, choice } });
});

/** @param {RoomNews} news @param {boolean} isFirst of this connection */
export function seatStudent({ following, stage, assignment }, isFirst) {
  if (assignment && assignment.id !== started.get()) takeUp(assignment);
  else if (isFirst) attend({});
  const { follows } = wishes.get();
  const waiting = follows && stage !== "open" && WAITING[stage];
  setText(words, following ? "You are following the teacher's run." : waiting || "This is your own run.");
  setText(follow, follows ? "Back to my run" : "Follow the teacher");
  fork.disabled = stage !== "open";
  fork.classList.toggle("primary", following);
  bar.hidden = false;
  if (following === document.body.classList.contains("following")) return;
  document.body.classList.toggle("following", following);
  slot("timeline").inert = following;
  silenceDoctor(following); // it would give the teacher's answer away
}
