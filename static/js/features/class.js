/** Teaching a class, or attending one. */

import { room } from "../core/connection.js";
import { button, dialog, h, insert, slot } from "../core/dom.js";
import { on } from "../core/state.js";
import { seatStudent } from "../room/student.js";
import { openClass, seatTeacher } from "../room/teacher.js";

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
function takeSeat() {
  if (!room) return;
  open.hidden = !room.is_teacher;
  document.body.classList.toggle("teaching", room.is_teacher);
  (room.is_teacher ? seatTeacher : seatStudent)(room, isFirst);
  isFirst = false;
}

on("room", takeSeat);
on("connection", () => {
  isFirst = true;
});
takeSeat();
