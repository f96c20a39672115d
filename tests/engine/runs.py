"""Comparing runs bit for bit, and random recipes to compare them on."""

import io
from dataclasses import asdict

import numpy as np
from hypothesis import strategies as st

from nablab_engine import load, save
from nablab_engine.nn.activations import ACTIVATIONS
from nablab_engine.nn.initialisers import INITIALISERS
from nablab_engine.nn.optimisers import OPTIMISERS
from nablab_engine.nn.schedules import SCHEDULES

SMALL = {"data": {"samples": 60}, "model": {"hidden": [4, 4]}, "train": {"batch_size": 8}}


def plain(value):
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype, value.tobytes()
    return {key: plain(inner) for key, inner in value.items()} if isinstance(value, dict) else value


def bits(run):
    """Every number in a run's state, the best weights included."""
    return plain(asdict(run.state))


def curves(run):
    return {name: (plain(curve.steps), plain(curve.values)) for name, curve in run.history.items()}


def saved(run, **options):
    file = io.BytesIO()
    save(run, file, **options)
    return file.getvalue()


def reloaded(run):
    return load(io.BytesIO(saved(run)))


def one_of(*values):
    return st.sampled_from(values)


LIVE = {
    "train.lr": one_of(0.01, 0.1, 0.0, 3.0, 1e6),
    "train.optimizer": one_of(*OPTIMISERS),
    "train.batch_size": one_of(8, 2, 7, 1000),
    "train.loss": one_of("auto", "mse", "half_mse", "mae", "huber"),
    "train.schedule": one_of(*SCHEDULES),
    "train.decay_steps": one_of(40, 500),
    "train.warmup": one_of(0, 20),
    "train.clip_norm": one_of(0, 0.1),
    "train.l1": one_of(0, 0.01),
    "train.l2": one_of(0, 0.01),
    "train.weight_decay": one_of(0, 0.1),
    "train.patience": one_of(0, 1, 3),
    "train.frozen": one_of([], [1]),
    "train.balance_classes": st.booleans(),
    "model.activation": one_of(*ACTIVATIONS),
    "model.dropout": one_of(0, 0.3),
    "model.residual": one_of(0, 0.5),
    "model.init": one_of(*INITIALISERS),
    "model.init_gain": one_of(1, 0.1, 1e12),
    "model.bias": one_of(0, -3),
    "data.label_noise": one_of(0, 0.2),
    "data.standardize": st.booleans(),
}
ON_THE_PLANE = {"data.noise": one_of(0.1, 0.4), "data.samples": one_of(60, 21, 130)}
OF_IMAGES = {"data.augment_shift": one_of(0, 1), "data.augment_noise": one_of(0, 0.1)}
SHAPE = {
    "seed": st.integers(0, 2**32 - 1),
    "model.hidden": one_of([4, 4], [], [3], [5, 5, 5, 5]),
    "model.norm": one_of("none", "batch", "layer"),
    "model.input_norm": st.booleans(),
}
IMPATIENT = {"train.patience": 2, "train.lr": 0.1}
EXPLOSIVE = {"train.optimizer": "momentum", "train.lr": 1e6, "train.l2": 0.01}
COORDINATE = st.floats(-2, 2)


def some(settings, least=0, most=8):
    keys = st.lists(one_of(*settings), min_size=least, max_size=most, unique=True)
    return keys.flatmap(lambda keys: st.fixed_dictionaries({key: settings[key] for key in keys}))


@st.composite
def sessions(draw):
    """Starting settings, and what someone then does: wait some steps, make a change, and so on."""
    name = draw(one_of("spiral", "sine", "blobs", "xor4", "moons", "digits"))
    live = LIVE | (OF_IMAGES if name == "digits" else ON_THE_PLANE)
    changes = [
        st.fixed_dictionaries({"set": some(live, 1, 3)}),
        st.fixed_dictionaries({"action": one_of("redraw", "revive", "restore_best")}),
        st.fixed_dictionaries({"value": st.floats(-9, 9), "input": one_of(None, 1)}).map(
            lambda details: {"action": "weight", "layer": 1, "unit": 1, **details}
        ),
    ]
    if name == "digits":
        data = {"data.resize": [4, 4], "data.split": [0.04, 0.02, 0.94], "model.conv": draw(one_of([], [2]))}
    else:
        data = {"data.samples": 60, "data.classes": draw(one_of(2, 3))}
        for action, last in (("draw", one_of(0, 1)), ("erase", one_of(0.3))):
            points = st.lists(st.tuples(COORDINATE, COORDINATE, last), min_size=1, max_size=1 + (action == "draw"))
            changes += [st.fixed_dictionaries({"action": st.just(action), "points": points})] * (name != "xor4")
    start = {"data.name": name, "train.batch_size": 8, **data} | draw(st.fixed_dictionaries(SHAPE))
    start |= draw(some(live)) | draw(one_of({}, IMPATIENT, EXPLOSIVE, {"model.dropout": 0.3}))
    waits = one_of(37, 0, 1, 6, 256)
    return start, draw(st.lists(st.tuples(waits, st.one_of(changes)), max_size=5)), draw(waits)
