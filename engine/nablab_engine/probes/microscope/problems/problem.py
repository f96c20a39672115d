"""A problem is a list of questions. Each has a rule, which gives its number from given and earlier ones."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from numpy.random import Generator

from nablab_engine.data.features import indexed
from nablab_engine.probes.microscope.calculator import Working, compiled, work, written

T = TypeVar("T")


@dataclass(frozen=True)
class Rounding:
    """An answer needs so many decimal places or so many significant digits, whichever asks for less."""

    decimals: int
    digits: int
    advice: str

    def last_place(self, value: float) -> float:
        magnitude = math.floor(math.log10(abs(value))) + 1 if value else -math.inf
        return 10.0 ** max(-self.decimals, magnitude - self.digits)


TWO_DECIMALS = Rounding(2, 4, "Two decimal places are enough")
THREE_DECIMALS = Rounding(3, 3, "Three decimal places, or three significant digits, are enough")
THREE_DIGITS = Rounding(12, 3, "Three significant digits are enough")
WHOLE = Rounding(0, 15, "Every answer is a whole number")


@dataclass(frozen=True)
class HandQuestion:
    symbol: str
    value: float
    is_whole: bool  # a count has no rounding to allow for
    working: Working
    idea: str
    slips: dict[str, str]  # by the rule that a usual mistake follows, what to say about it


@dataclass(frozen=True)
class QuestionGroup:
    title: str
    columns: int  # the boxes stand as a matrix of this width; with 0 they run on like words
    questions: list[HandQuestion] = field(default_factory=list)


@dataclass
class HandProblem:
    statement: str
    rounding: Rounding
    values: dict[str, float]  # by symbol: the given numbers, and the right answers
    has_negatives: bool = True  # a phone's number pad has no minus
    matrices: dict[str, list[list[float]]] = field(default_factory=dict)  # these are shown under the statement
    groups: list[QuestionGroup] = field(default_factory=list)
    outcome: str = ""  # what the finished problem shows
    recipe: dict[str, Any] | None = None  # the run whose graph is drawn, if there is one

    @property
    def questions(self) -> list[HandQuestion]:
        return [question for group in self.groups for question in group.questions]

    def give_matrix(self, name: str, rows: list[list[float]]) -> None:
        self.matrices[name] = rows
        self.values |= {entry(name, i, j): x for i, row in enumerate(rows, 1) for j, x in enumerate(row, 1)}

    def begin(self, title: str, columns: int = 0) -> None:
        self.groups.append(QuestionGroup(title, columns))

    def ask(self, symbol: str, rule: str, idea: str, slips: Mapping[str, str] | None = None) -> None:
        """Add a question to the last group. A rule that gives an `int` asks for a whole number.

        A later group may use a symbol again, as a program does a variable.
        """
        value = compiled(rule)[1](self.values)
        working, is_whole = work(rule, self.values, value), isinstance(value, int)
        if is_whole:
            working = replace(working, result=f"{value:,}".replace("-", "−"))
        self.add(HandQuestion(symbol, value, is_whole, working, idea, dict(slips or {})))

    def add(self, question: HandQuestion) -> None:
        self.groups[-1].questions.append(question)
        self.values[question.symbol] = question.value


def entry(matrix: str, row: int, column: int) -> str:
    return indexed(indexed(matrix, row), column)


def pick(random: Generator, choices: Sequence[T]) -> T:
    """NumPy's own `choice` would turn an `int` into a NumPy number."""
    return choices[int(random.integers(len(choices)))]


def pick_different(random: Generator, choices: Sequence[T], count: int) -> list[T]:
    return [choices[at] for at in random.permutation(len(choices))[:count]]


def listed(values: Mapping[str, float]) -> str:
    return ", ".join(f"{symbol} = {written(value)}" for symbol, value in values.items())
