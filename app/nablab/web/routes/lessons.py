"""The course, the drills' faults and the glossary."""

from functools import cache
from typing import Any

from fastapi import APIRouter

from nablab.lessons.drills import FAULTS
from nablab.lessons.glossary import Term, glossary
from nablab.lessons.library import FILES, lesson_named
from nablab_engine.doctor.findings import KINDS

router = APIRouter()


@router.get("/lessons")
@cache
def course() -> dict[str, Any]:
    """By name, a topic at a time."""
    topics = [lesson_named(name).topic for name in FILES]
    names = sorted(FILES, key=lambda name: topics.index(lesson_named(name).topic))
    return {name: lesson_named(name).portable() for name in names}


@router.get("/faults")
def faults() -> dict[str, dict[str, str]]:
    """What a drill may have wrong with it, by kind."""
    return {
        kind: {"label": label, "sign": FAULTS[kind].sign, "lesson": FAULTS[kind].lesson}
        for kind, label in KINDS.items()
        if kind in FAULTS
    }


@router.get("/glossary")
def terms() -> dict[str, Term]:
    return glossary()
