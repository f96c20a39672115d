"""A lesson file has two small notations, quotes and claims. Both are parsed by pattern, and never run as code."""

import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from nablab.lessons.readings import READINGS, Reading, in_words
from nablab_engine import InputError, Run
from nablab_engine.schema import unknown
from nablab_engine.training.arithmetic import steady_arithmetic

NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"
NAME = r"[a-z][a-z0-9_]*"
QUOTE = re.compile(rf"(?:({NAME})\.)??(?:(twin|start)\.)?({NAME})(?:\(({NUMBER})\))?")
CLAIM = re.compile(rf"([^\s<>=]+) *([<>=]) *(?:({NUMBER})|(?:({NUMBER}) *[*×] *)?([^\s<>=]+))")
PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
COMPARISONS = {"<": operator.lt, ">": operator.gt, "=": operator.eq}

Values = Mapping[str, float]  # by each quote's key


@dataclass(frozen=True)
class Quote:
    """A reading of one run, such as `loss`, `twin.accuracy` or `broken.start.gradient(1)`."""

    scene: str
    of: str  # "end" of the scene's run, its "start", or its unfixed "twin"
    name: str
    argument: float | None

    @classmethod
    def parse(cls, text: str, scene: str) -> Self:
        """If the text names no scene, the quote belongs to `scene`."""
        if not (match := QUOTE.fullmatch(text.strip())):
            raise InputError(f"{text!r:.60} should be a reading, such as loss, twin.accuracy or gradient(1)")
        named, of, name, argument = match.groups()
        if name not in READINGS:
            raise InputError(unknown(name, READINGS).replace("unknown key", "unknown reading"))
        if READINGS[name].has_argument != bool(argument):
            raise InputError(f"{name} takes {'no' if argument else 'a'} number in brackets")
        return cls(named or scene, of or "end", name, float(argument) if argument else None)

    @property
    def key(self) -> str:
        return f"{self.scene}.{self.of}.{self.name}({self.argument})"

    @property
    def reading(self) -> Reading:
        return READINGS[self.name]

    @property
    def label(self) -> str:
        whose = {"start": ", at the start", "twin": ", in the twin"}.get(self.of, "")
        return self.reading.label.format(f"{self.argument or 0:g}") + whose

    @steady_arithmetic()
    def take(self, run: Run) -> float:
        arguments = [] if self.argument is None else [self.argument]
        try:
            return float(self.reading.take(run, *arguments))
        except InputError as error:
            written = self.name + "".join(f"({argument:g})" for argument in arguments)
            raise InputError(f"{written} cannot be read: {error}") from None

    def shown(self, values: Values) -> str:
        return in_words(values[self.key], self.reading.unit)


@dataclass(frozen=True)
class Claim:
    """A comparison, such as `accuracy > 0.95` or `loss < 0.5 * twin.loss`."""

    text: str
    left: Quote
    comparison: str
    number: float
    right: Quote | None

    @classmethod
    def parse(cls, text: str, scene: str) -> Self:
        if not (match := CLAIM.fullmatch(text.strip())):
            raise InputError(f"{text!r:.60} should be a claim, such as accuracy > 0.95 or loss < 0.5 * twin.loss")
        left, comparison, number, factor, right = match.groups()
        other = Quote.parse(right, scene) if right else None
        return cls(text, Quote.parse(left, scene), comparison, float(number or factor or 1), other)

    @property
    def quotes(self) -> list[Quote]:
        return [self.left, self.right] if self.right else [self.left]

    def holds(self, values: Values) -> bool:
        bound = self.number * (values[self.right.key] if self.right else 1)
        return bool(COMPARISONS[self.comparison](values[self.left.key], bound))


def quotes_in(text: str, scene: str) -> list[Quote]:
    return [Quote.parse(inside, scene) for inside in PLACEHOLDER.findall(text)]


def filled(text: str, scene: str, values: Values) -> str:
    """Put a number in place of each {reading}."""
    return PLACEHOLDER.sub(lambda match: Quote.parse(match[1], scene).shown(values), text)
