"""Recipes, links and saves of every released format still open, and still mean what they did."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from nablab_engine import load, open_run
from nablab_engine.links import portable

VERSIONS = sorted((Path(__file__).parents[1] / "samples").iterdir())


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
@pytest.mark.parametrize(
    ("name", "of", "step"),
    [
        ("recipe.toml", "moons", 0),
        ("link.txt", "moons", 0),
        ("rewound.nablab", "moons", 270),
        ("table.nablab", "table", 20),
    ],
)
def test_a_sample_opens_and_trains_to_the_predictions_that_it_gave(folder, name, of, step):
    run = open_run((folder / name).read_text() if name == "link.txt" else folder / name)
    expected = json.loads((folder / "expected.json").read_text())[of]
    assert run.step == step
    for later, predictions in expected["predictions"].items():
        # Another processor may round differently.
        np.testing.assert_allclose(run.seek(int(later)).predict(expected["rows"]), predictions, rtol=1e-3)


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_a_saved_sample_keeps_every_setting_and_curve(folder):
    run = load(folder / "rewound.nablab")
    with zipfile.ZipFile(folder / "rewound.nablab") as archive:
        saved, now = json.loads(archive.read("recipe.json")), portable(run.recipe)
    assert all(saved[section].items() <= now[section].items() for section in ("data", "model", "train"))
    assert (now["changes"], run.furthest, len(run.history["batch_loss"])) == (saved["changes"], 300, 300)
