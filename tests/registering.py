"""Fixtures for tests that register parts, which must not outlast them."""

import runpy
from pathlib import Path

import pytest

from nablab.hosting import part_files
from nablab_engine.nn.parts.registering import BUILT_IN, TABLES

PARTS_FILE = str(Path(__file__).with_name("own_parts.py"))
ALL_OWN = {"model.activation": "mish", "model.init": "my_he", "train.loss": "my_mse", "train.optimizer": "my_adam"}


def forget_parts():
    part_files.LOADED.clear()
    for part, table in TABLES.items():
        for name in table.keys() - BUILT_IN[part]:
            del table[name]


@pytest.fixture(autouse=True)
def own_parts():
    runpy.run_path(PARTS_FILE)
    yield
    forget_parts()
