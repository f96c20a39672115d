"""These commands write a link to what is on screen, and open one."""

import re
from dataclasses import dataclass, field
from typing import Literal

from pydantic import Field

from nablab.lessons.lesson import Lesson
from nablab.lessons.library import FILES, lesson_named
from nablab.protocol.values import LessonFields
from nablab.workspace.commands import Command
from nablab.workspace.commands.opening import Open
from nablab.workspace.demonstration import Caption, ComparedRun, Demonstration, LessonPlace, Panels
from nablab.workspace.open_run import Exercise, OpenRun
from nablab.workspace.workspace import MOST_RUNS, Workspace
from nablab_engine import InputError, Run
from nablab_engine.links import Link, portable
from nablab_engine.opening import read_any_link
from nablab_engine.playground import is_playground_link

DEFAULT_NAME = re.compile(r"Run \d+")


@dataclass
class WrittenLink:
    fragment: str
    step: int
    runs: int


class WriteLink(Command):
    """Write a link to the runs on the charts. The page supplies what only it knows."""

    waits = False
    start: Literal["paused", "playing", "beginning"] = "paused"  # the last plays from step 0
    panels: Panels = Field([])
    caption: Caption = ""
    place: LessonPlace | None = None
    lesson: Lesson | None = None

    def apply(self, workspace: Workspace) -> WrittenLink:
        runs = [self._compared(open_run, workspace) for open_run in workspace.charted]
        is_shipped = self.place and self.place.name in FILES and self.lesson == lesson_named(self.place.name)
        demonstration = Demonstration(
            runs=runs,
            playing=self.start != "paused",
            speed=workspace.pace.speed,
            stop=workspace.pace.stop,
            panels=self.panels,
            caption=self.caption,
            place=self.place,
            lesson=self.lesson.portable() if self.lesson and not is_shipped else None,
        )
        show, place = demonstration.model_dump(mode="json", exclude_defaults=True), workspace.active.place()
        step, furthest = (None, 0) if self.start == "beginning" else (place["step"], place["furthest"])
        return WrittenLink(Link(workspace.run.recipe, step, furthest, show).fragment(), step or 0, len(runs))

    def _compared(self, open_run: OpenRun, workspace: Workspace) -> ComparedRun:
        info, place = open_run.info, open_run.place()
        if open_run is workspace.active:
            is_unnamed = DEFAULT_NAME.fullmatch(info.name) and len(workspace.charted) == 1
            return ComparedRun(name=None if is_unnamed else info.name, wanted=info.wanted, linked=info.linked)
        is_linked = open_run in workspace.linked_runs
        starts_again = is_linked and self.start == "beginning"
        return ComparedRun(
            name=info.name,
            recipe=portable(open_run.run.recipe),
            step=0 if starts_again else place["step"],
            furthest=0 if starts_again else place["furthest"],
            wanted=info.wanted,
            linked=is_linked,
            is_seed=info.seed_of == workspace.active.id,
        )


@dataclass
class OpenedLink:
    """This is what the page must do for a link."""

    notes: list[str]  # on how the result differs from what the link described
    panels: list[str] = field(default_factory=list)
    caption: str = ""
    place: LessonPlace | None = None
    lesson: LessonFields | None = None


class OpenLink(Command):
    waits = False
    link: str

    def apply(self, workspace: Workspace) -> OpenedLink:
        link = None if is_playground_link(self.link) else Link.read(self.link)
        if link and link.show is not None:
            return open_demonstration(workspace, link)
        recipe, step, notes = read_any_link(self.link)
        Open(recipe=dict(recipe), step=step).apply(workspace)
        if link and link.furthest:
            workspace.active.target_steps.insert(0, link.furthest)
        return OpenedLink(notes)


def open_demonstration(workspace: Workspace, link: Link) -> OpenedLink:
    shown = Demonstration.of(link)
    lesson, runs = shown.find_lesson(), [workspace.new_run(recipe) for recipe in shown.recipes(link)]
    opened = replace_with(workspace, runs, [compared.name for compared in shown.runs])
    active = workspace.active = opened[[compared.recipe for compared in shown.runs].index(None)]
    for open_run, compared in zip(opened, shown.runs, strict=True):
        info = open_run.info
        info.wanted, info.linked = compared.wanted, compared.linked
        info.seed_of = active.id if compared.is_seed and open_run is not active else None
        open_run.target_steps = [compared.furthest, compared.step]
    active.target_steps, active.info.previous = [link.furthest, link.step or 0], opened[0].info.previous
    pace = workspace.pace
    pace.playing, pace.speed, pace.stop = shown.playing, shown.speed, shown.stop
    if not (shown.place and lesson):
        notes = ["This nablab does not have the link's lesson, so only its runs are shown."] if shown.place else []
        return OpenedLink(notes, shown.panels, shown.caption)
    active.info.exercise = Exercise(lesson=lesson.title, number=shown.place.position)
    end = lesson.scenes[shown.place.position].steps
    pace.until = end if (link.step or 0) < end else None
    return OpenedLink([], shown.panels, shown.caption, shown.place, lesson.portable())


def replace_with(workspace: Workspace, runs: list[Run], names: list[str | None]) -> list[OpenRun]:
    """Put only these runs on the charts. A teacher may open many links, so even named runs make way."""
    workspace.check_rules(*runs)
    excess = len(workspace.open_runs) + len(runs) - MOST_RUNS
    spare = workspace.spare
    named = [each for each in workspace.others if each not in spare and workspace.archive.can_take(each)]
    leaving = [*spare, *named, *filter(workspace.archive.can_take, [workspace.active])][: max(excess, 0)]
    if len(leaving) < excess:
        raise InputError(f"this link has {len(runs)} runs, and {MOST_RUNS} can be kept: remove some under Compare")

    def put_away(open_run: OpenRun) -> None:
        open_run.info.steered |= open_run.info.wanted  # so that it is archived, and not forgotten
        workspace.remove(open_run)

    old = workspace.active
    for open_run in leaving:
        if open_run is not old:
            put_away(open_run)
    first = workspace.replace(runs[0], names[0], compare=False)
    if old in leaving and old in workspace.open_runs:
        put_away(old)
    for open_run in workspace.open_runs:
        open_run.info.linked = False
    return [first, *map(workspace.add, runs[1:], names[1:])]
