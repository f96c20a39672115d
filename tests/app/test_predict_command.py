"""nablab predict, on tables and on pictures."""

import csv
import io

import numpy as np
import pytest
from numpy.testing import assert_allclose

from nablab.cli import main
from nablab_engine import Run, save
from tests.engine.exports import exported
from tests.engine.tables import CLEAN, ROWS
from tests.pictures import pictures, zipped


@pytest.fixture
def homes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "homes.csv").write_text(CLEAN, "utf-8")
    save(run := Run({"data": {"file": "homes.csv"}}).advance(20), "run.nablab")
    return run


def test_the_result_goes_to_standard_output_or_a_file(homes, tmp_path, capsys):
    assert main(["predict", "run.nablab", "homes.csv"]) == 0
    out, said = capsys.readouterr()
    chances = [float(row["chance of yes"]) for row in csv.DictReader(io.StringIO(out))]
    assert_allclose(chances, homes.predict([row[:3] for row in ROWS]), rtol=1e-6)
    assert said == "Predicted 24 rows with the weights at step 20.\n"
    assert main(["predict", "run.nablab", "homes.csv", "--out", "out.csv"]) == 0
    assert (tmp_path / "out.csv").read_bytes().decode("utf-8-sig") == out


def test_the_container_can_be_named(homes, tmp_path, capsys):
    (tmp_path / "mac.csv").write_text(CLEAN, "mac_roman")
    assert main(["predict", "run.nablab", "mac.csv", "--set", "data.encoding=mac_roman"]) == 0
    assert "never seen" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["absent.csv"], "cannot read absent.csv"),
        (["homes.csv", "--set", "data.target=city"], "cannot be set for a new file"),
        (["homes.csv", "--out", "run.nablab"], "is not replaced"),
        (["homes.csv", "--out", "homes.csv"], "is the file to predict on"),
        (["run.nablab"], "saved run"),
    ],
)
def test_bad_input_is_one_line(homes, capsys, words, cause):
    assert main(["predict", "run.nablab", *words]) == 2
    assert cause in capsys.readouterr().err


def test_pictures_of_their_original_size_are_predicted_alike_everywhere(tmp_path, capsys):
    names = [f"{kind}/{number}.png" for kind in ("cat", "dog") for number in range(6)]
    path = zipped(tmp_path / "pets.zip", pictures(names, (300, 280, 3)))
    run = Run({"data": {"file": str(path)}, "model": {"hidden": [4]}}).advance(3)
    assert run.dataset.source.inputs.shape[2] < 300
    inputs = run.dataset.encoder.encode(run.dataset.source.inputs)
    save(run, tmp_path / "run.nablab")
    assert main(["predict", str(tmp_path / "run.nablab"), str(path)]) == 0
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert [row["picture"] for row in rows] == names
    assert_allclose([float(row["chance of dog"]) for row in rows], run.evaluator.predict(inputs), atol=1e-5)
    with exported(run, tmp_path / "export") as imported:
        prepared = imported("processing").prepare(path)
    assert_allclose(np.moveaxis(prepared, 3, 1).reshape(12, -1), inputs, atol=1e-6)
