"""What the page is told of a workspace: the outline, which changes rarely, and the clock in every frame."""

from typing import Any, Literal, TypedDict

from nablab.protocol.values import AllSettings, SomeSettings
from nablab.workspace.entry import Entry, Label
from nablab.workspace.measures import LayerActivation, comparable, hidden_layer
from nablab.workspace.pace import Speed
from nablab.workspace.workspace import Workspace
from nablab_engine.data.source import Task
from nablab_engine.training.evaluation import SAMPLE_ROWS
from nablab_engine.training.setup import Setup
from nablab_engine.training.state import Divergence, Status


class RunOutline(Label):
    replayable: bool
    differences: SomeSettings  # its values for the settings in which the runs differ
    comparable: bool
    charted: bool


class DataOutline(TypedDict):
    kind: Literal["plane", "table", "images"]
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


class LayerOutline(LayerActivation):
    units: int
    conv: bool
    parameters: int


class Outline(TypedDict):
    active: int
    runs: list[RunOutline]
    settings: AllSettings
    applied: int  # how many changes have been made
    data: DataOutline
    layers: list[LayerOutline]
    parameters: int
    loss: str
    chance: float  # the loss of a network that ignores its inputs


class ReplayProgress(TypedDict):
    step: int
    goal: int


class RunPlace(TypedDict):
    step: int
    furthest: int
    status: Status


class Clock(TypedDict):
    step: int
    epoch: int
    furthest: int
    drawn_at: int  # the step at which the weights were last initialised
    status: Status
    divergence: Divergence | None
    playing: bool
    speed: Speed
    until: int | None
    replay: ReplayProgress | None
    places: dict[int, RunPlace]


def outline_stamp(workspace: Workspace) -> list[object]:
    """Return a value that changes whenever the outline or the logs change."""
    runs = [(entry.identity(), len(entry.run.plan), entry.run.state.applied) for entry in workspace.entries]
    return [workspace.active.label.id, *runs, *workspace.shelf]


def outline(workspace: Workspace) -> Outline:
    """It is sent again as each change is applied, so it leaves the change logs to `logs.py`."""
    run, charted = workspace.run, workspace.charted
    settings = [entry.run.settings.flat() | {"model.weights": None} for entry in workspace.entries]
    differing = [key for key in settings[0] if any(other[key] != settings[0][key] for other in settings)]
    return {
        "active": workspace.active.label.id,
        "runs": [
            RunOutline(
                **vars(entry.label),
                replayable=entry.run.is_replayable,
                differences={key: own[key] for key in differing},
                comparable=comparable(entry.run, run),
                charted=entry in charted,
            )
            for entry, own in zip(workspace.entries, settings, strict=True)
        ],
        "settings": settings[workspace.entries.index(workspace.active)],
        "applied": run.state.applied,
        "data": data_outline(run.setup),
        "layers": layer_outlines(run.setup),
        "parameters": run.setup.blueprint.parameters,
        "loss": run.setup.objective.loss.label,
        "chance": run.setup.objective.chance(),
    }


def data_outline(setup: Setup) -> DataOutline:
    dataset, source = setup.dataset, setup.dataset.source
    return {
        "kind": "images" if source.is_images else "plane" if source.generated else "table",
        "drawable": dataset.encoder.on_plane,
        "task": dataset.task,
        "classes": dataset.classes,
        "columns": source.columns,
        "target": source.target,
        "shape": dataset.encoder.shape,
        "rows": {"train": len(dataset.train), "validation": len(dataset.validation), "test": len(dataset.test)},
        "watched_rows": min(len(dataset.train), SAMPLE_ROWS),
        "held_out": dataset.validation is not dataset.train,
        "notes": source.notes,
    }


def layer_outlines(setup: Setup) -> list[LayerOutline]:
    plans = setup.blueprint.layers
    kinds = [hidden_layer(setup.settings, number) for number in range(1, len(plans))]
    kinds.append({"activation": setup.objective.head.label, "stuck": None})
    return [
        {"units": plan.units, "conv": plan.is_conv, "parameters": plan.parameters, **kind}
        for plan, kind in zip(plans, kinds, strict=True)
    ]


def clock(workspace: Workspace) -> dict[str, Any]:
    run, state = workspace.run, workspace.run.state
    behind = [(entry, entry.goals[0]) for entry in (workspace.active, *workspace.entries) if entry.goals]
    behind += [(entry, run.step) for entry in workspace.lagging()]
    now: Clock = {
        "step": run.step,
        "epoch": state.epoch,
        "furthest": run.furthest,
        "drawn_at": state.drawn_at,
        "status": run.status,
        "divergence": state.divergence,
        "playing": workspace.pace.playing,
        "speed": workspace.pace.speed,
        "until": workspace.pace.until,
        "replay": {"step": behind[0][0].run.step, "goal": behind[0][1]} if behind else None,
        "places": {entry.label.id: place_of(entry) for entry in workspace.entries},
    }
    return dict(now)


def place_of(entry: Entry) -> RunPlace:
    place = entry.place()
    return {"step": place["step"], "furthest": place["furthest"], "status": entry.run.status}
