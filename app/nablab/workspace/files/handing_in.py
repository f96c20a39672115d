"""Writing the file that a student hands in."""

from pathlib import Path

from nablab.lessons.hand_in import Answers, Cover, write_hand_in
from nablab.workspace.files import FileContext, FileOperation
from nablab.workspace.files.runs import written
from nablab.workspace.procedures import Place, Procedure, call
from nablab.workspace.workspace import Snapshot, Workspace
from nablab_engine import InputError
from nablab_engine.training.state import State


class HandIn(FileOperation):
    """The run is replayed once in the background, to find the states that the marker checks it by."""

    answers: Answers = ()

    def procedure(self, context: FileContext) -> Procedure[Path]:
        work = yield from call(Place.WORKSPACE, take_work, self.answers)
        yield from call(Place.BACKGROUND, write, context.path, *work)
        return context.path


def take_work(workspace: Workspace, answers: tuple[str, ...]) -> tuple[Cover, Snapshot, list[State]]:
    exercise, run = workspace.active.info.exercise, workspace.run
    if not (exercise and exercise.rules):
        raise InputError("the run on screen is not an assignment's")
    workspace.check_rules(run)
    cover = Cover.check({"assignment": exercise.lesson, "student": exercise.rules.student, "answers": answers})
    return cover, workspace.snapshot(history=True), list(run.checkpoints.until(run.step))


def write(path: Path, cover: Cover, snapshot: Snapshot, checkpoints: list[State]) -> None:
    with written(path) as file:
        write_hand_in(file, cover, snapshot.open(), checkpoints)
