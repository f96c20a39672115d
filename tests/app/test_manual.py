"""The examples in the pages on recipes, Python, the command line, formats and export all run."""

import re
import shlex
from pathlib import Path

import pytest

from nablab.cli import main
from scripts import settings_reference

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["recipes", "python", "command-line", "formats", "export"])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```(python|sh|toml)\n(.*?)```", (DOCS / f"{page}.md").read_text("utf-8"), re.DOTALL)
    assert examples
    names = {}
    for language, text in examples:
        if language == "python":
            exec(text, names)
        elif language == "toml":
            Path("recipe.toml").write_text(text, "utf-8")
            assert main(["train", "recipe.toml"]) == 0
        else:
            assert {main(shlex.split(line)[1:]) for line in text.splitlines()} == {0}


def test_the_settings_reference_is_current():
    written = settings_reference.PAGE.read_text("utf-8")
    assert written == settings_reference.page(), "run python -m scripts.settings_reference"
