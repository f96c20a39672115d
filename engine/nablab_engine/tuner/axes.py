"""This module reads a sweep's values as people type them, on the command line or on the page."""

import re
from collections.abc import Iterable
from typing import Any

from nablab_engine.errors import InputError
from nablab_engine.recipe.typed_values import literal, typed
from nablab_engine.tuner.sweep import Axes, Span

# A value is a bracketed list, a quoted name, or a bare word.
VALUE = re.compile(r"""\[[^\]]*\]?|"[^"]*"|[^,;\s][^,;]*""")


def axes_of(pairs: Iterable[tuple[str, str]]) -> Axes:
    axes: dict[str, list[Any] | Span] = {}
    for key, text in pairs:
        if key in axes:
            raise InputError(f"{key:.60} is varied twice; give all of its values at once")
        axes[key] = span_of(key, text) if ".." in text else list_of(key, text)
    return axes


def list_of(key: str, text: str) -> list[Any]:
    if re.search(r"(?<![\d.])0,0\d+\b", text):
        raise InputError(f"{key:.60}: commas separate the values here, so write 0.001 with a decimal point")
    return [typed(value.strip(), key) for value in VALUE.findall(text)]


def span_of(key: str, text: str) -> Span:
    low, _, high = (literal(end.strip()) for end in text.partition(".."))
    if not all(type(end) in (int, float) and abs(end) <= 1e30 for end in (low, high)):
        raise InputError(f"{key:.60}: a span is two numbers, such as 0.001..1; got {text!r:.60}")
    return Span(low, high)
