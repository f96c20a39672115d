"""This module finds the views and curves that the page does not have yet, and packs them."""

import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from math import inf

from pydantic_core import from_json

from nablab.protocol.parts import CurveNews, CurveRows, ViewData
from nablab.protocol.registry import parse
from nablab.protocol.wire import failure, pack
from nablab.workspace.logs import LogFeed
from nablab.workspace.views import View
from nablab.workspace.workspace import Workspace
from nablab_engine import InputError, Run
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.curves import Curve

CURVE_SECONDS = 0.025  # the charts move in every other frame
PIECE_SECONDS, HURRIED_SECONDS = 0.008, 0.04  # what a slow view gets of a turn, while the run trains and at rest
PENDING = "this is still being worked out"
OF_OTHER_RUNS = ("train_loss", "validation_loss", "train_accuracy", "validation_accuracy", "grad_norm")
NEVER_STREAMED = ("stuck_units",)


@dataclass
class Look:
    """What a view was last computed from, and when it may be computed again."""

    run: object = None
    settings: object = None
    stamp: object = None
    step: int = 0
    due: float = 0.0
    seconds: float = 0.0
    pieces: Iterator[object] | None = None  # the rest of a slow view


class Views:
    """The views that someone is looking at, by key. A key is the JSON of [name, fields]."""

    def __init__(self) -> None:
        self._looks: dict[str, Look] = {}
        self._parts: dict[str, bytes] = {}

    def take(self) -> dict[str, bytes]:
        """Return the views that are drawn so far, so that a slow view does not delay the others."""
        parts, self._parts = self._parts, {}
        return parts

    @property
    def unfinished(self) -> set[str]:
        """The keys of the slow views that need more turns."""
        return {key for key, look in self._looks.items() if look.pieces}

    @steady_arithmetic()
    def draw(self, workspace: Workspace, keys: Collection[str], hurry: bool) -> None:
        """Draw the quickest views first. A slow view rests between looks, except in a hurry or on a new run."""
        self._looks = {key: self._looks.get(key) or Look() for key in keys}
        for key, look in sorted(self._looks.items(), key=lambda pair: pair[1].seconds):
            try:
                self._draw(key, look, workspace, hurry)
            except Exception as error:
                if look.stamp != str(error):
                    self._parts[key], look.stamp = pack("view", key=key, **failure(error)), str(error)

    def _draw(self, key: str, look: Look, workspace: Workspace, hurry: bool) -> None:
        started, view = time.perf_counter(), view_of(key)
        run = view.subject(workspace)
        settings, stamp = run.settings if isinstance(run, Run) else None, view.stamp(run)
        has_same_settings = run is look.run and settings is look.settings
        is_current = has_same_settings and stamp == look.stamp
        # A slow view is finished although the run trains on. Once the run stops, only that step is of use.
        pieces = look.pieces if is_current or (has_same_settings and not hurry) else None
        is_resting = run is look.run and time.monotonic() < look.due and not hurry
        if not pieces and (is_resting or is_current):
            return
        spent, stamp, look.step = (look.seconds, look.stamp, look.step) if pieces else (0.0, stamp, run.step)
        # If it is abandoned, it starts again the next time, and comes last.
        look.pieces, look.seconds, look.settings = None, inf, object()
        data = pieces or view.look(run)
        if is_slow := isinstance(data, Iterator):
            data, look.pieces = advanced(data, started + (HURRIED_SECONDS if hurry else PIECE_SECONDS))
        look.seconds = spent + time.perf_counter() - started
        rest = 0.0 if look.pieces else view.rest(look.seconds)
        if data is not None or not is_slow:
            self._parts[key] = pack("view", **ViewData(key=key, step=look.step, rest=rest, data=data))
        elif not (has_same_settings or isinstance(look.stamp, str)):
            # The page shows another run, or other settings. A refusal may stay, since it shows nothing.
            self._parts[key] = pack("view", key=key, **failure(InputError(PENDING)))
        look.run, look.settings, look.stamp, look.due = run, settings, stamp, time.monotonic() + rest


def advanced(pieces: Iterator[object], deadline: float) -> tuple[object, Iterator[object] | None]:
    """Return the latest data that a slow view yields by a deadline, and the rest of that view."""
    latest = None
    for data in pieces:
        latest = latest if data is None else data
        if time.perf_counter() > deadline:
            return latest, pieces
    return latest, None


def view_of(key: str) -> View:
    try:
        name, fields = from_json(key)
    except (ValueError, TypeError):
        raise InputError("a view's key should be the JSON of [name, fields]") from None
    return parse(View, name, fields)


class CurveFeed:
    """The rows and the change logs that the page does not have yet."""

    def __init__(self) -> None:
        self._logs = LogFeed()
        self._sent: dict[tuple[int, str], tuple[Curve, int, int]] = {}
        self._due = 0.0

    def news(self, workspace: Workspace, whole: bool, hurry: bool) -> bytes | None:
        if not (whole or hurry or time.monotonic() >= self._due):
            return None
        self._due = time.monotonic() + CURVE_SECONDS
        sent, self._sent, news = {} if whole else self._sent, {}, []
        for open_run in workspace.open_runs:
            for name, curve in open_run.observed.history.items():
                wanted = name not in NEVER_STREAMED if open_run is workspace.active else name in OF_OTHER_RUNS
                if not wanted:
                    continue
                key = open_run.id, name
                known, edition, rows = sent.get(key, (None, 0, 0))
                start = rows if known is curve and edition == curve.edition else 0
                self._sent[key] = curve, curve.edition, len(curve)
                if start < len(curve) or known is not curve:
                    steps, values = curve.steps[start:], curve.values[start:]
                    news.append(CurveRows(run=key[0], name=name, start=start, steps=steps, values=values))
        gone = [key for key in sent if key not in self._sent]
        curves = pack("curves", **CurveNews(whole=whole, news=news, gone=gone)) if news or gone or whole else b""
        return self._logs.news(workspace, whole) + curves or None
