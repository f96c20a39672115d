"""What the page is told of a bench: the outline, which changes rarely, and the clock, which is in every frame."""

from typing import Any

from nablab.bench.bench import Bench
from nablab.bench.flags import describe
from nablab_engine import Run
from nablab_engine.nn.network import activation_of
from nablab_engine.probes.evaluation import SAMPLE_ROWS
from nablab_engine.training.setup import Setup


def outline_stamp(bench: Bench) -> list[object]:
    """Equal for as long as the outline is."""
    return [bench.active.label.id, *((entry.identity(), entry.run.state.applied) for entry in bench.entries)]


def outline(bench: Bench) -> dict[str, Any]:
    run = bench.run
    settings = [entry.run.settings.flat() | {"model.weights": None} for entry in bench.entries]
    differing = [key for key in settings[0] if any(other[key] != settings[0][key] for other in settings)]
    return {
        "active": bench.active.label.id,
        "runs": [
            entry.identity()
            | {"differences": {key: own[key] for key in differing}, "comparable": comparable(entry.run, run)}
            for entry, own in zip(bench.entries, settings, strict=True)
        ],
        "settings": settings[bench.entries.index(bench.active)],
        "flags": [{"step": change.step, "label": describe(change)} for change in run.recipe.changes],
        "applied": run.state.applied,
        "data": data_outline(run.setup),
        "layers": layer_outlines(run.setup),
        "parameters": run.setup.blueprint.parameters,
        "loss": run.setup.objective.loss.label,
        "chance": run.setup.objective.chance(),
    }


def comparable(one: Run, other: Run) -> bool:
    """Whether two runs' losses measure the same thing, and so belong on one chart."""
    yardsticks = [
        (run.settings.data.digest or run.settings.data.name, run.dataset.source.target, run.dataset.classes)
        for run in (one, other)
    ]
    return yardsticks[0] == yardsticks[1]


def data_outline(setup: Setup) -> dict[str, Any]:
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


def layer_outlines(setup: Setup) -> list[dict[str, Any]]:
    layers = []
    for number, plan in enumerate(setup.blueprint.layers, 1):
        activation = activation_of(setup.settings.model, number) if number < len(setup.blueprint.layers) else None
        stuck = activation and ("dead" if activation.can_die else activation.saturates_beyond and "saturated")
        label = activation.label if activation else setup.objective.head.label
        layers.append(
            {"units": plan.units, "conv": plan.is_conv, "parameters": plan.parameters, "activation": label}
            | {"stuck": stuck}
        )
    return layers


def clock(bench: Bench) -> dict[str, Any]:
    run, state = bench.run, bench.run.state
    behind = [(entry, entry.goals[0]) for entry in (bench.active, *bench.entries) if entry.goals]
    behind += [(entry, run.step) for entry in bench.lagging()]
    return {
        "step": run.step,
        "epoch": state.epoch,
        "furthest": run.furthest,
        "drawn_at": state.drawn_at,
        "status": run.status,
        "divergence": state.divergence,
        "playing": bench.pace.playing,
        "speed": bench.pace.speed,
        "until": bench.pace.until,
        "replay": {"step": behind[0][0].run.step, "goal": behind[0][1]} if behind else None,
        "places": {entry.label.id: entry.place() | {"status": entry.run.status} for entry in bench.entries},
    }
