"""Reviving dead units."""

import pytest

from nablab_engine import Run
from nablab_engine.links import read_link

# Five layers of 32 units with a bias of −20, revived at step 0.
FORMAT_1 = "step=0&recipe=1.ePmj8t-Zqx4t3EcL90FTuMPR4CjldY1Gy_lhVM6jlvJlmWWpSsASEABV0pjx"


def dead(run):
    return sum(layer.dead for layer in run.measure().layers)


def killed(data, model, seed=0):
    """With a norm, the bias does nothing, so a violent rate does the killing."""
    recipe = {"seed": seed, "data": data, "model": {"bias": -20} | model, "train": {"lr": 3}}
    return Run(recipe).advance(20 if "norm" in model else 0)


@pytest.mark.parametrize(
    ("data", "model"),
    [
        ({}, {"hidden": [32] * 5}),
        ({}, {"hidden": [32] * 5, "activation": "gelu", "init": "uniform"}),
        ({}, {"hidden": [32] * 5, "norm": "batch"}),
        ({}, {"hidden": [32] * 5, "norm": "layer"}),
        ({"name": "digits"}, {"conv": [4], "hidden": [32, 32]}),
    ],
)
def test_no_unit_is_left_dead(data, model):
    runs = [killed(data, model, seed) for seed in range(3)]
    assert sum(dead(run.fork().act("revive", mirror=False)) for run in runs) > 0
    assert [dead(run.act("revive")) for run in runs] == [0, 0, 0]


def test_a_link_of_format_1_still_opens_the_run_that_was_shared():
    run = Run(read_link(FORMAT_1)[0])
    assert [layer.dead for layer in run.measure().layers] == [0, 1, 3, 4, 6, 0]
