"""A watched training has two JSON files: the report, and the recording that the page can show."""

import json
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from nablab.watch.messages import LayerLook, Look, News
from nablab.watch.monitor.training import BY_LAYER, MOST_UNITS, WatchedTraining, unpacked
from nablab.watch.recorder.samples import packed
from nablab_engine import InputError
from nablab_engine.files import reading, text_of
from nablab_engine.training.curves import Curve
from nablab_engine.training.history import History

LARGEST_RECORDING = 300_000_000
Rows = dict[str, tuple[list[int], list[float] | list[list[float]]]]


@dataclass
class Recording:
    format: Literal["nablab watch 1"]
    name: str
    news: News
    look: Look
    history: Rows
    logged: Rows
    recent_losses: list[float]
    shares: list[tuple[int, float, float]]


def report_of(training: WatchedTraining) -> dict[str, Any]:
    """A number that is not finite, or was not measured, is null."""
    findings = training.findings
    report = {
        "steps": training.step,
        "loss": training.loss,
        "measured_at": training.look.step,
        "layers": training.modules(),
        "findings": [
            {key: getattr(each, key) for key in ("kind", "step", "message", "where")} for each in findings
        ],
        "trials": training.news.trials,
        "values": {name: curve.values[-1].item() for name, curve in training.logged.items()},
        "notes": training.state()["notes"],
    }
    return json.loads(to_json(report, inf_nan_mode="null"))


def recording_of(training: WatchedTraining) -> bytes:
    """The decision boundary is left out, since it comes with points of the data."""

    def in_order(layer: LayerLook) -> LayerLook:
        """The outputs are sorted, so that nothing is left of which example gave which."""
        return replace(layer, outputs=packed(np.sort(unpacked(layer.outputs))))

    def rows(curves: History) -> Rows:
        return {name: (curve.steps.tolist(), curve.values.tolist()) for name, curve in curves.items()}

    recording = Recording(
        "nablab watch 1",
        training.name,
        training.news,
        replace(training.look, layers=list(map(in_order, training.look.layers)), plane=None),
        rows(training.history),
        rows(training.logged),
        list(training.recent_losses),
        list(training.shares),
    )
    return to_json(recording, inf_nan_mode="strings")


def read_recording(file: str) -> WatchedTraining:
    with reading(file) as opened:
        content = opened.read(LARGEST_RECORDING + 1)
    if len(content) > LARGEST_RECORDING:
        raise InputError(f"{file} is over {LARGEST_RECORDING // 10**6} MB, which is too large for a recording")
    try:
        return training_of(TypeAdapter(Recording).validate_json(text_of(content)))
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}".removeprefix(": ")
    except (ValueError, OverflowError) as error:
        cause = str(error)
    raise InputError(f"{file} is damaged, or is not a recording of nablab watch ({cause:.200})")


def training_of(recording: Recording) -> WatchedTraining:
    training, layers = WatchedTraining(recording.name), recording.look.layers
    training.news, training.look = recording.news, replace(recording.look, plane=None)
    if not (0 <= recording.news.since <= recording.news.step < 2**32):
        raise ValueError("its steps are out of range")
    if any(layer.units < max(len(layer.stuck_units), 1) for layer in layers):
        raise ValueError("a layer has too few units")
    units = min(sum(layer.units for layer in layers[:-1]), MOST_UNITS + 8)
    widths = dict(zip(BY_LAYER, [len(layers), len(layers), len(layers) - 1], strict=True))
    training.history = curves_of(recording.history, widths | {"stuck_units": (units + 7) // 8})
    training.logged = curves_of(recording.logged, {})
    training.recent_losses.extend(recording.recent_losses)
    training.shares.extend(recording.shares)
    training.signals(), training.gradients(), training.weights()  # each raises an error if its Base64 is damaged
    training.end()
    return training


def curves_of(rows: Rows, widths: dict[str, int]) -> History:
    curves = History()
    for name, (steps, values) in rows.items():
        array = np.array(values, np.uint8 if name == "stuck_units" and widths else float)
        if not steps or steps != sorted(steps) or array.shape != (len(steps), *filter(None, [widths.get(name)])):
            raise ValueError(f"the curve {name!r:.40} does not fit its steps or the layers")
        curves[name] = Curve(np.array(steps, np.uint32), array)
    return curves
