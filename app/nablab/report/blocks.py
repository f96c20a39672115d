"""The blocks that a report is made of. They hold plain text, and the template escapes it."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from math import isinf, isnan
from typing import ClassVar

from pydantic_core import to_json

from nablab_engine.charts import Figure

FULL, HALF = 680, 335  # widths in pixels, which fit both A4 and US Letter
FEWEST_ROWS = 10  # a statistic of fewer private rows would come close to showing them


@dataclass(frozen=True)
class Text:
    kind: ClassVar = "text"
    words: str
    is_aside: bool = False


@dataclass(frozen=True)
class Table:
    kind: ClassVar = "table"
    head: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1  # this many columns are words, and the rest are numbers


@dataclass(frozen=True)
class Chart:
    kind: ClassVar = "chart"
    figure: Figure
    width: int = FULL
    height: int = 280

    @property
    def title(self) -> str:
        return html.unescape(self.figure["layout"]["title"]["text"])

    @property
    def json(self) -> str:
        """The figure, made compact for paper."""
        layout = self.figure["layout"] | {
            "font": {"family": "Helvetica, Arial, sans-serif", "size": 11},
            "title": self.figure["layout"]["title"] | {"font": {"size": 13}, "x": 0.01, "y": 1 - 10 / self.height},
            "margin": {"l": 50, "r": 10, "t": 52, "b": 40},
            "legend": {"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"},
        }
        return to_json({"data": self.figure["data"], "layout": layout}, inf_nan_mode="null").decode()


@dataclass(frozen=True)
class Pictures:
    kind: ClassVar = "pictures"
    captioned: list[tuple[str, str]]  # each is a data URL and a caption


@dataclass(frozen=True)
class Link:
    kind: ClassVar = "link"
    address: str


Block = Text | Table | Chart | Pictures | Link


def number(value: float) -> str:
    """Write four significant digits, or a whole number."""
    if isnan(value):
        return "undefined"
    if isinf(value):
        return "overflow"
    text = f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"
    return text.replace("-", "−")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def left_off(count: int, noun: str) -> list[Block]:
    return [Text(f"Not listed: {counted(count, 'more ' + noun)}.", is_aside=True)] if count > 0 else []
