"""The glossary: each term, what it means, and where to see it."""

import tomllib
from pathlib import Path

from nablab_engine.schema import Checked


class Term(Checked):
    means: str
    also: tuple[str, ...] = ()  # other names that a search finds it by
    lesson: str | None = None
    exercise: str | None = None  # one to do by hand
    control: str | None = None  # a setting's key
    tab: str | None = None


def glossary() -> dict[str, Term]:
    terms = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return {name: Term.check(terms[name]) for name in sorted(terms, key=str.casefold)}
