"""Reviving dead units."""

import pytest

from nablab_engine import Run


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
