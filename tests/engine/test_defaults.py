"""Defaults that depend on the data hold in every interface, and never replace what a recipe gives."""

import numpy as np
import pytest

from nablab_engine import Recipe, Run, open_run
from nablab_engine.links import fragment_of

WIDE = np.random.default_rng(0).normal(size=(40, 300)), np.arange(40) % 2


@pytest.mark.parametrize(
    ("recipe", "data", "rate"),
    [
        ({}, None, 0.01),
        ({}, WIDE, 0.001),
        ({"data": {"name": "digits"}}, None, 0.01),
        ({"data": {"name": "digits", "resize": [20, 20]}}, None, 0.001),
        ({"train": {"lr": 0.01}}, WIDE, 0.01),
        ({"train": {"optimizer": "sgd"}}, WIDE, 0.01),
    ],
)
def test_adam_s_rate_is_lower_for_wide_inputs(recipe, data, rate):
    assert Run(recipe, data).settings.train.lr == rate


def test_settings_given_later_and_links_get_the_same_default():
    run = open_run(Recipe(), {"data.name": "fashion", "train.batch_size": 16})
    assert run.settings.train.lr == open_run(f"#{fragment_of(run.recipe)}").settings.train.lr == 0.001


def test_fraud_has_enough_frauds_to_validate_on():
    assert Run({"data": {"name": "fraud"}}).dataset.validation.y.sum() == 20
    assert len(Run({"data": {"name": "fraud", "samples": 1000}}).dataset.source.targets) == 1000
