"""Each row of the table of topics leads to something that a learner can do."""

import re
from pathlib import Path

import pytest

from nablab.lessons.glossary import glossary
from nablab_engine.probes.microscope.problems import EXERCISES

DOCS = Path(__file__).parents[2] / "docs"
TOPICS = (DOCS / "topics.md").read_text("utf-8")
# The lessons' tests check the names in backticks, and the browser's tests check those in bold.
BOLD, ITALIC = re.compile(r"\*\*(.+?)\*\*"), re.compile(r"(?<![*\w])\*(\w[^*]+)\*(?!\*)")


def test_every_row_names_a_lesson_a_setting_an_exercise_or_a_part_of_the_page():
    rows = re.findall(r"^\| .+\|$(?!\n\|-)", TOPICS, re.MULTILINE)
    assert len(rows) > 50
    assert [row for row in rows if not re.search(r"`[a-z][\w.-]+`|\*\w", row)] == []


@pytest.mark.parametrize("page", ["topics", "backprop"])
def test_a_page_names_every_exercise_and_no_other(page):
    named = ITALIC.findall((DOCS / f"{page}.md").read_text("utf-8"))
    assert set(named) == {exercise.title for exercise in EXERCISES.values()}


def test_the_glossary_leads_to_every_exercise_and_no_other():
    assert {term.exercise for term in glossary().values()} == {None, *EXERCISES}
