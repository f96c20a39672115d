"""The example notebooks run in a real kernel, and say what they claim to."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.jupyter import private_folders

pytest.importorskip("anywidget")
pytest.importorskip("nbclient")

EXAMPLES = Path(__file__).parents[2] / "examples"
WIDGET, FIGURE = "application/vnd.jupyter.widget-view+json", "application/vnd.plotly.v1+json"


@pytest.fixture
def executed(tmp_path, monkeypatch):
    """Return a notebook's outputs once it has run, and the size of the widget state that it saves."""

    def executed(name):
        for variable, folder in private_folders(tmp_path).items():
            monkeypatch.setenv(variable, folder)
        done = tmp_path / "done.ipynb"
        command = [sys.executable, "-c", "from nbclient.cli import main; main()", EXAMPLES / f"{name}.ipynb"]
        result = subprocess.run([*command, f"--output={done}"], capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        notebook = json.loads(done.read_bytes())
        outputs = [output for cell in notebook["cells"] for output in cell.get("outputs", [])]
        assert [output for output in outputs if output.get("name") == "stderr"] == []
        assert len(json.dumps(notebook["metadata"]["widgets"])) < 10_000
        return [output["data"] for output in outputs if "data" in output]

    return executed


def texts(outputs):
    return ["".join(output["text/plain"]) for output in outputs if "text/plain" in output]


def test_the_broken_network_is_no_better_than_a_guess_until_it_is_fixed(executed):
    outputs = executed("break-and-fix")
    broken, fixed = (float(found[1]) for text in texts(outputs) if (found := re.search(r"accuracy (.*)%$", text)))
    assert broken < 60 < 95 < fixed
    assert [sum(kind in output for output in outputs) for kind in (WIDGET, FIGURE)] == [1, 2]


def test_the_table_is_learnt_and_depth_helps(executed):
    outputs = executed("your-own-table")
    (prediction,) = (float(found[1]) for text in texts(outputs) if (found := re.match(r"array\(\[([\d.]+)", text)))
    assert prediction == pytest.approx(300, abs=30)
    (errors,) = (output[FIGURE]["data"][0]["z"] for output in outputs if "model.depth" in str(output.get(FIGURE)))
    assert errors[0][0] == errors[0][1] > 2 * errors[2][1]
