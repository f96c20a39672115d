"""What the charts share: their colours, their layout, and the escaping of users' text."""

import html
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypedDict, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from nablab_engine.data.sequences.text import VISIBLE
from nablab_engine.errors import InputError
from nablab_engine.training.run import Run

T = TypeVar("T")
Part = dict[str, Any]  # a trace, an axis, a shape or an annotation

# These are the colours of the page's light theme.
TRAIN, VALIDATION, MUTED, BAD, GRID = "#0b7285", "#b5287b", "#566070", "#b8281d", "#e6e9ee"
CLASSES = [
    "#e8830c",
    "#2b7fe0",
    "#009e73",
    "#cc79a7",
    "#8a6d3b",
    "#56b4e9",
    "#7b52c9",
    "#b3a800",
    "#d1403f",
    "#7a8594",
]
SIGNED = [[0, CLASSES[0]], [0.5, "#ffffff"], [1, CLASSES[1]]]
AMOUNTS = [[0, "#ffffff"], [1, CLASSES[1]]]
FIRST_LAYER, LAST_LAYER = np.array([53, 32, 127]), np.array([196, 157, 240])


class Figure(TypedDict):
    data: list[Part]
    layout: Part


class Need(NamedTuple):
    words: str  # this completes the sentence "the chart needs ..."
    is_met: Callable[[Run], object]


NOTHING = Need("nothing", lambda run: True)
HAS_CLASSES = Need("a task with classes", lambda run: run.dataset.classes)
HAS_HIDDEN = Need("a hidden layer", lambda run: len(run.layers) > 1)
HAS_COLUMNS = Need("a table or a plane", lambda run: run.dataset.source.columns)


class Chart(NamedTuple):
    draw: Callable[..., Figure]  # it takes a run, and any options by keyword
    needs: Need = NOTHING


def numbered(choices: Sequence[T], number: int, option: str) -> T:
    if type(number) is not int or not 1 <= number <= len(choices):
        raise InputError(f"{option}: choose one from 1 to {len(choices)}; got {number!r:.60}")
    return choices[number - 1]


def plain(text: str) -> str:
    """Plotly reads labels as HTML, and text between $ signs as mathematics. All users' text goes through this."""
    return html.escape(VISIBLE.get(text, text), quote=False).replace("$", "&#36;")


def numbers(values: ArrayLike, logarithmic: bool = False) -> Any:
    """Return lists of numbers. What an axis cannot show becomes None, which leaves a gap."""
    array = np.asarray(values, float)
    shown = np.isfinite(array) & (array > 0 if logarithmic else True)
    return np.where(shown, array, None).tolist()  # type: ignore[call-overload]


def layer_colour(index: int, count: int) -> str:
    red, green, blue = (FIRST_LAYER + (LAST_LAYER - FIRST_LAYER) * index / max(count - 1, 1)).astype(int)
    return f"rgb({red}, {green}, {blue})"


def class_colour(index: int) -> str:
    return CLASSES[index % len(CLASSES)]


def axis(title: str, **more: Any) -> Part:
    return {"title": {"text": plain(title)}, "gridcolor": GRID, "zeroline": False, "automargin": True, **more}


def log_axis(title: str, **more: Any) -> Part:
    return axis(title, type="log", exponentformat="e", minorloglabels="complete", **more)


def log_range(traces: Iterable[Part], *least: float) -> list[float]:
    """Cover the traces and these values. An axis that only fitted the traces would make any gap look large."""
    values = [value for value in (*least, *(y for trace in traces for y in trace["y"])) if value and value < np.inf]
    return [float(np.log10(min(values, default=0.1))) - 0.1, float(np.log10(max(values, default=1))) + 0.1]


def share_axis(title: str) -> Part:
    return axis(title, range=[-0.02, 1.02], tickformat=".0%")


def named_axis(title: str, names: Iterable[str], **more: Any) -> Part:
    """The names stand at 0, 1, 2 and so on, so two that are alike stay apart."""
    texts = [plain(name) for name in names]
    return axis(title, tickvals=list(range(len(texts))), ticktext=texts, showgrid=False, **more)


def line(name: str, x: ArrayLike, y: ArrayLike, colour: str, logarithmic: bool = False, **style: Any) -> Part:
    points = {"x": numbers(x), "y": numbers(y, logarithmic)}
    mode = "lines" if len(points["x"]) > 1 else "markers"
    return {"type": "scatter", "mode": mode, "name": plain(name), **points, "line": {"color": colour, **style}}


def dots(name: str, x: ArrayLike, y: ArrayLike, **marker: Any) -> Part:
    points = {"x": numbers(x), "y": numbers(y)}
    return {"type": "scatter", "mode": "markers", "name": plain(name), **points, "marker": {"size": 6, **marker}}


def bars(name: str, y: ArrayLike, colour: str | Sequence[str], logarithmic: bool = False, **more: Any) -> Part:
    heights = numbers(y, logarithmic)
    points = {"x": list(range(len(heights))), "y": heights}
    return {"type": "bar", "name": plain(name), **points, "marker": {"color": colour}, **more}


def heatmap(values: ArrayLike, colours: object = AMOUNTS, **more: Any) -> Part:
    return {"type": "heatmap", "z": numbers(values), "colorscale": colours, "hoverongaps": False, **more}


def laid_out(title: str, traces: Iterable[Part], x: Part, y: Part, **more: Any) -> Figure:
    look = {"plot_bgcolor": "white", "paper_bgcolor": "white", "margin": {"l": 60, "r": 20, "t": 60, "b": 50}}
    return {
        "data": list(traces),
        "layout": {"title": {"text": plain(title)}, "xaxis": x, "yaxis": y, **look, **more},
    }
