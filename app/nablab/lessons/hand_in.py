"""A hand-in is a saved run with closer checkpoints, and one more member for the student's name and answers."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import IO, Annotated

from pydantic import Field, StringConstraints

from nablab.lessons.assignment import MOST_QUESTIONS
from nablab.lessons.lesson import Line
from nablab.lessons.replaying import trail_of
from nablab.lessons.rules import Student
from nablab_engine import InputError, Run
from nablab_engine.data.source import Source
from nablab_engine.saves.archive import Archive, Damaged, write_archive
from nablab_engine.saves.runs import read_progress, read_recipe, saved_members
from nablab_engine.saves.states import read_states
from nablab_engine.schema import Checked
from nablab_engine.training.state import State

MEMBER = "hand-in.json"
COVER_BYTES = 500_000
HAND_IN_BYTES = 500_000_000  # unpacked; three states of the largest network fit
Answers = Annotated[
    tuple[Annotated[str, StringConstraints(max_length=2000)], ...], Field(max_length=MOST_QUESTIONS)
]


class Cover(Checked):
    assignment: Line  # its title
    student: Student
    answers: Answers = ()


def write_hand_in(file: IO[bytes], cover: Cover, run: Run, checkpoints: Iterable[State]) -> None:
    """Write the run as it stands. Its future is left out if it was rewound, and so are any rows of its data."""
    write_trail(file, cover, run, trail_of(run, checkpoints))


def write_trail(file: IO[bytes], cover: Cover, run: Run, trail: Sequence[State]) -> None:
    *earlier, present = trail
    recipe = run.recipe.model_copy(update={"changes": run.recipe.changes[: present.applied], "steps": present.step})
    members = saved_members(recipe, [present, *earlier], run.history.until(present.step), present.moment)
    write_archive(file, members | {MEMBER: cover.model_dump()})


class HandIn:
    """It reads a file that cannot be trusted. The cover and the recipe are read before any run is built."""

    def __init__(self, file: IO[bytes]) -> None:
        self._archive = archive = Archive(file, HAND_IN_BYTES)
        if MEMBER not in archive:
            raise InputError("this is a saved run, and not the file that Hand in gives")
        values = archive.json(MEMBER, COVER_BYTES)
        try:
            self.cover = Cover.check(values)
        except InputError as error:
            raise Damaged(error) from None

    def open(self, source: Source | None) -> tuple[Run, list[State]]:
        """Return the run with the handed-in weights, and the trail that leads to them. The curves are not read."""
        recipe, progress = read_recipe(self._archive), read_progress(self._archive)
        if recipe.data.digest != (source and source.digest):
            raise InputError("the run was made on other data than the assignment's")
        run = Run(recipe, source, progress.dtype)
        present, *earlier = read_states(self._archive, progress.states, run)
        trail = [*earlier, present]
        if any(one.moment >= other.moment for one, other in pairwise(trail)):
            raise Damaged("its states are out of order")
        if present.applied < len(recipe.changes):
            raise Damaged("its recipe goes on past its weights")
        return run.resume(present), trail
