"""The course and the glossary."""

from functools import cache
from typing import Any

from fastapi import APIRouter

from nablab.lessons.glossary import Term, glossary
from nablab.lessons.library import FILES, lesson_named

router = APIRouter()


@router.get("/lessons")
@cache
def course() -> dict[str, Any]:
    """By name, a topic at a time."""
    topics = [lesson_named(name).topic for name in FILES]
    names = sorted(FILES, key=lambda name: topics.index(lesson_named(name).topic))
    return {name: lesson_named(name).portable() for name in names}


@router.get("/glossary")
def terms() -> dict[str, Term]:
    return glossary()
