"""What the page is told of a workspace: the outline, which changes rarely, and the clock in every frame."""

from typing import Literal, TypedDict, get_args

from nablab.protocol.values import AllSettings, SomeSettings
from nablab.workspace.measures import comparable
from nablab.workspace.open_run import OpenRun, RunInfo, RunPlace
from nablab.workspace.pace import PaceSettings
from nablab.workspace.titles import titles
from nablab.workspace.workspace import Workspace
from nablab_engine import Run
from nablab_engine.data.generators import is_drawable
from nablab_engine.data.sequences.text import VISIBLE
from nablab_engine.data.source import Source, Targets, Task
from nablab_engine.probes.observed import Ability
from nablab_engine.training.evaluation import watched_rows
from nablab_engine.training.measurements import LayerInfo
from nablab_engine.training.setup import Setup
from nablab_engine.training.state import Divergence, Status

DataKind = Literal["plane", "table", "images", "sequences"]


class RunOutline(RunInfo):
    title: str  # its name, or else what sets it apart
    replayable: bool
    differences: SomeSettings  # its values for the settings in which the runs differ
    comparable: bool
    charted: bool


class DataOutline(TypedDict):
    kind: DataKind
    sequences: Targets | None
    is_generated: bool
    drawable: bool
    task: Task
    classes: list[str]
    columns: list[str]
    target: str
    shape: tuple[int, ...]
    rows: dict[Literal["train", "validation", "test"], int]
    watched_rows: int
    held_out: bool
    notes: list[str]


class SourceOutline(TypedDict):
    """What any source can say about itself."""

    abilities: list[Ability]
    active: int
    runs: list[RunOutline]
    applied: int  # how many changes have been made
    layers: list[LayerInfo]
    parameters: int


class Outline(SourceOutline):
    """A source that has a recipe sends these fields too."""

    settings: AllSettings
    data: DataOutline
    loss: str
    chance: float  # the loss of a network that ignores its inputs


class ReplayProgress(TypedDict):
    step: int
    goal: int


class Clock(PaceSettings):
    step: int
    epoch: int  # 0 if the source has no recipe
    furthest: int
    drawn_at: int  # the step at which the weights were last initialised
    status: Status
    divergence: Divergence | None
    replay: ReplayProgress | None
    places: dict[int, RunPlace]


def outline_stamp(workspace: Workspace) -> list[object]:
    """Return a value that changes whenever the outline or the logs change."""
    runs = [
        (open_run.identity(), open_run.recipe and len(open_run.recipe.changes), open_run.observed.moment[1])
        for open_run in workspace.open_runs
    ]
    return [workspace.active.id, *runs, *workspace.archive]


def outline(workspace: Workspace) -> SourceOutline | Outline:
    """It is sent again as each change is applied, so it leaves the change logs to `logs.py`."""
    source, charted, layers = workspace.observed, workspace.charted, list(workspace.observed.layers)
    settings = {open_run: settings_of(open_run) for open_run in workspace.open_runs}
    shown, known_as = settings[workspace.active], titles(workspace)
    differing = [key for key in shown if any(other[key] != shown[key] for other in settings.values())]
    common: SourceOutline = {
        "abilities": [ability for ability in get_args(Ability) if ability in source.abilities],
        "active": workspace.active.id,
        "runs": [
            RunOutline(
                **vars(open_run.info),
                title=known_as[open_run.id],
                replayable=open_run.is_replayable,
                differences={key: own[key] for key in differing},
                comparable=comparable(open_run.observed, source),
                charted=open_run in charted,
            )
            for open_run, own in settings.items()
        ],
        "applied": source.moment[1],
        "layers": layers,
        "parameters": sum(layer.parameters for layer in layers),
    }
    if not isinstance(source, Run):
        return common
    common["parameters"] = source.setup.architecture.parameters  # this also counts a norm on the inputs
    objective, data = source.setup.objective, data_outline(source.setup)
    return Outline(**common, settings=shown, data=data, loss=objective.loss.label, chance=objective.chance())


def settings_of(open_run: OpenRun) -> AllSettings:
    """Weights are left out, since they may be many."""
    if not open_run.recipe:
        return {}
    settings = open_run.run.settings
    pretrained = settings.model.pretrained and dict(settings.model.pretrained) | {"numbers": None}
    return settings.flat() | {"model.weights": None, "model.pretrained": pretrained}


def kind_of(source: Source) -> DataKind:
    if source.is_sequences:
        return "sequences"
    return "images" if source.is_images else "plane" if source.generated else "table"


def data_outline(setup: Setup) -> DataOutline:
    dataset, source = setup.dataset, setup.dataset.source
    return {
        "kind": kind_of(source),
        "sequences": source.sequences,
        "is_generated": bool(source.generated),
        "drawable": is_drawable(source),
        "task": dataset.task,
        "classes": [VISIBLE.get(name, name) for name in dataset.classes]
        if source.is_sequences
        else dataset.classes,
        "columns": source.columns,
        "target": source.target,
        "shape": dataset.encoder.shape,
        "rows": {"train": len(dataset.train), "validation": len(dataset.validation), "test": len(dataset.test)},
        "watched_rows": watched_rows(dataset),
        "held_out": dataset.has_validation,
        "notes": source.notes,
    }


def clock(workspace: Workspace) -> Clock:
    run, state = workspace.observed, workspace.run.state if workspace.active.recipe else None
    behind = [(each, each.target_steps[0]) for each in (workspace.active, *workspace.others) if each.target_steps]
    behind += [(open_run, run.step) for open_run in workspace.lagging()]
    return {
        "step": run.step,
        "epoch": state.epoch if state else 0,
        "furthest": run.furthest,
        "drawn_at": state.drawn_at if state else 0,
        "status": run.status,
        "divergence": run.divergence,
        **workspace.pace.settings(),
        "replay": {"step": behind[0][0].observed.step, "goal": behind[0][1]} if behind else None,
        "places": {open_run.id: open_run.place() for open_run in workspace.open_runs},
    }
