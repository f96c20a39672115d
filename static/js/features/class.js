/** This feature lets someone teach a class or attend one. */

import { room } from "../core/connection.js";
import { button, dialog, h, insert, slot } from "../core/dom.js";
import { on } from "../core/state.js";
import { updateStudent } from "../room/student.js";
import { openClass, updateTeacher } from "../room/teacher.js";

const howTo = dialog(
  "Teach a class",
  h("p", {}, "This server is for you alone. To let a class on your network join it, start it like this:"),
  h("pre", {}, "nablab serve --host 0.0.0.0"),
  h("p", {}, "Students scan a code, then train their own runs, follow yours, and answer a lesson's question."),
);
const open = button("Class", () => (room ? openClass() : howTo.showModal()), {
  class: "quiet",
  id: "class-button",
});
insert(slot("actions"), open, 40);

let isFirst = true;
function showRoom() {
  if (!room) return;
  open.hidden = !room.is_teacher;
  document.body.classList.toggle("teaching", room.is_teacher);
  (room.is_teacher ? updateTeacher : updateStudent)(room, isFirst);
  isFirst = false;
}

on("room", showRoom);
on("connection", () => {
  isFirst = true;
});
showRoom();
