"""The course, the drills' faults and the glossary."""

from dataclasses import dataclass
from functools import cache

from fastapi import APIRouter

from nablab.lessons.drills import FAULTS
from nablab.lessons.glossary import Term, glossary
from nablab.lessons.library import FILES, lesson_named
from nablab.protocol.values import LessonFields
from nablab_engine.doctor.findings import KINDS

router = APIRouter()


@dataclass
class FaultHelp:
    label: str
    sign: str
    lesson: str


@router.get("/lessons")
@cache
def course() -> dict[str, LessonFields]:
    """The lessons by name, grouped by topic."""
    topics = [lesson_named(name).topic for name in FILES]
    names = sorted(FILES, key=lambda name: topics.index(lesson_named(name).topic))
    return {name: lesson_named(name).portable() for name in names}


@router.get("/faults")
def faults() -> dict[str, FaultHelp]:
    """What a drill may have wrong with it, by kind."""
    return {
        kind: FaultHelp(label, FAULTS[kind].sign, FAULTS[kind].lesson)
        for kind, label in KINDS.items()
        if kind in FAULTS
    }


@router.get("/glossary")
def terms() -> dict[str, Term]:
    return glossary()
