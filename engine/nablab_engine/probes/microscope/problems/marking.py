"""This module marks the answers to a problem. One mistake costs one mark, however far it is carried."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

from nablab_engine.errors import InputError
from nablab_engine.probes.microscope.calculator import compiled
from nablab_engine.probes.microscope.problems.problem import HandProblem, HandQuestion, Rounding

Span = tuple[float, ...]  # the numbers that a learner may be using for one symbol


@dataclass(frozen=True)
class HandMark:
    verdict: Literal["blank", "right", "carried", "wrong"]  # a carried answer follows from an earlier wrong one
    slip: str = ""  # the usual mistake that gives this answer, if one does


def mark(problem: HandProblem, answers: Sequence[float | None]) -> list[HandMark]:
    """A learner may go on from an exact number, from the rounded one that they wrote, or from any between."""
    questions = problem.questions
    if len(answers) != len(questions):
        raise InputError(f"this problem has {len(questions)} answers; got {len(answers)}")
    right: dict[str, Span] = {symbol: (value,) for symbol, value in problem.values.items()}
    own, marks = dict(right), []  # `own` goes on from the wrong answers too
    for question, answer in zip(questions, answers, strict=True):
        marks.append(judge(question, answer, problem.rounding, right, own))
        symbol, rule, verdict = question.symbol, question.working.rule, marks[-1].verdict
        written = () if answer is None else (answer,)
        right[symbol] = ends(*results(rule, right), *(written if verdict == "right" else ()))
        own[symbol] = {"wrong": written, "right": right[symbol]}.get(verdict) or ends(*results(rule, own), *written)
    return marks


def judge(
    question: HandQuestion,
    answer: float | None,
    rounding: Rounding,
    right: Mapping[str, Span],
    own: Mapping[str, Span],
) -> HandMark:
    if answer is None:
        return HandMark("blank")

    def follows(rule: str, spans: Mapping[str, Span]) -> bool:
        if not (span := results(rule, spans)):
            return False
        nearest = min(max(answer, span[0]), span[-1])
        # The last digit may be rounded either way, but a number that ends there must be met exactly.
        allowed = 1e-9 if question.is_whole else 0.999999 * rounding.last_place(nearest)
        return abs(answer - nearest) <= allowed

    if follows(question.working.rule, right):
        return HandMark("right")
    if follows(question.working.rule, own):
        return HandMark("carried")
    slips = dict.fromkeys(words for rule, words in question.slips.items() if follows(rule, own))
    sign = "The sign is wrong." if follows(f"−({question.working.rule})", own) else ""
    return HandMark("wrong", " Or: ".join(slips) or sign)  # two slips can give the same number


def results(rule: str, spans: Mapping[str, Span]) -> Span:
    """Return the least and the greatest that a rule gives, at the ends of its symbols' spans."""
    symbols, calculate = compiled(rule)
    corners = product(*(spans[symbol] for symbol in symbols))
    return ends(*(calculate(dict(zip(symbols, corner, strict=True))) for corner in corners))


def ends(*values: float) -> Span:
    """A wrong answer can lead to an overflow, or to the root of a negative number. Those are left out."""
    real = [value for value in values if not isinstance(value, complex) and math.isfinite(value)]
    return tuple(sorted({min(real), max(real)})) if real else ()
