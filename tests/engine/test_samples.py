"""Recipes, links and saves of every released format still open, and still mean what they did."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from nablab_engine import Recipe, load, open_run, save
from nablab_engine.links import fragment_of, pack, portable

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


TABLES = VERSIONS[0] / "tables"
FIRST_RULES = json.loads((TABLES / "expected.json").read_text())


@pytest.mark.parametrize("name", FIRST_RULES)
@pytest.mark.parametrize("form", ["link", "save", "save without rows", "exported recipe"])
def test_tables_that_are_now_read_or_split_otherwise_open_as_they_were(name, form, tmp_path):
    expected, saved, file = (
        FIRST_RULES[name],
        (TABLES / name).with_suffix(".nablab"),
        {"data.file": str(TABLES / name)},
    )
    with zipfile.ZipFile(saved) as archive:
        recipe = archive.extract("recipe.json", tmp_path)
    what = {"link": expected["link"], "exported recipe": recipe}.get(form, saved)
    run = open_run(what, {} if form == "save" else file).seek(20)
    # It stays as it was when it is stored again, in the present format.
    save(run, tmp_path / "again.nablab")
    for each in (run, load(tmp_path / "again.nablab"), open_run(f"#{fragment_of(run.recipe)}", file).seek(20)):
        dataset = each.dataset
        assert (dataset.validation.rows.tolist(), dataset.test.rows.tolist()) == (
            expected["validation"],
            expected["test"],
        )
        assert dataset.classes == expected["classes"]
        np.testing.assert_allclose(each.predict(expected["rows"]), expected["predictions"], rtol=1e-3)
    fresh = open_run(Recipe(seed=3), file).dataset
    assert not np.array_equal(fresh.source.inputs, run.dataset.source.inputs, equal_nan=True) or (
        fresh.validation.rows.tolist() != expected["validation"]
    )


def test_a_first_format_link_that_leaves_settings_out_keeps_the_defaults_of_its_time():
    for name, key, value in [("fraud", "data.samples", 1000), ("fashion", "train.lr", 0.01)]:
        link = "#recipe=1." + pack(json.dumps({"data": {"name": name}}).encode())
        assert open_run(link).settings.get(key) == value
