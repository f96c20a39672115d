/** This feature lets someone teach a class or attend one. */

import { room } from "../core/connection.js";
import { button, insert, slot } from "../core/dom.js";
import { on } from "../core/state.js";
import { updateStudent } from "../room/student.js";
import { openClass, updateTeacher } from "../room/teacher.js";

// Only the teacher of a class can use it.
const open = button("Class", openClass, { class: "quiet", id: "class-button", hidden: true });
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
