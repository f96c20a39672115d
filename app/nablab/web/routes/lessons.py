"""The course, the assignments, the drills' faults and the glossary."""

from collections.abc import Mapping
from dataclasses import dataclass

from fastapi import APIRouter

from nablab.lessons.assignment import Assignment
from nablab.lessons.drills import FAULTS
from nablab.lessons.glossary import Term, glossary
from nablab.lessons.lesson import Lesson
from nablab.lessons.library import assignments, course
from nablab.protocol.values import AssignmentFields, LessonFields
from nablab.web.server import TheServer
from nablab_engine.doctor.findings import KINDS

router = APIRouter()


@dataclass
class FaultHelp:
    label: str
    sign: str
    lesson: str


@router.get("/lessons")
def lessons(server: TheServer) -> dict[str, LessonFields]:
    return course(server.config.lessons)


@router.get("/assignments")
def coursework(server: TheServer) -> dict[str, AssignmentFields]:
    return assignments(server.config.lessons)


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


def resources(published: Mapping[str, Lesson | Assignment]) -> dict[str, object]:
    """Return what these routes give, by their names. The site and a notebook have no server to ask."""
    return {
        "lessons": course(published),
        "assignments": assignments(published),
        "faults": faults(),
        "glossary": terms(),
    }
