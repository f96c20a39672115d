"""The last part of a turn packs the outline, the views and the curves, if they have changed."""

import time
from functools import partial

from nablab.protocol.wire import pack
from nablab.workspace.frames import PENDING, CurveFeed, Views
from nablab.workspace.outline import outline, outline_stamp
from nablab.workspace.pace import FRAME_SECONDS
from nablab.workspace.scheduling import Scheduler, Unfinished
from nablab.workspace.sharing import FollowerViews, Sketch, sketch, upload_of, viewed_uploads
from nablab.workspace.stream import refused_view
from nablab.workspace.turns import TurnRequest, TurnResult
from nablab.workspace.workspace import Workspace
from nablab_engine.training.arithmetic import steady_arithmetic

SKETCH_SECONDS = 1.0


class Renderer:
    def __init__(self, workspace: Workspace, scheduler: Scheduler) -> None:
        self._workspace, self._scheduler = workspace, scheduler
        self._views, self._follower_views, self._curves = Views(), FollowerViews(), CurveFeed()
        self._outline_stamp: object = None
        self._drawn_run = 0  # the number of the run that the latest views show
        self._sketch_due = 0.0

    def render(self, request: TurnRequest, result: TurnResult, is_urgent: bool) -> None:
        """Add the parts of a frame to a turn's result. An urgent result gets only the parts that cannot wait."""
        self._add_outline(result)
        if is_urgent and not (result.outline or result.has_whole_curves):
            result.ask_for_another_turn()
            return
        # A new outline, and the step at which a run stops, go out with views that match them.
        must_match = result.outline or (self._is_at_rest and request.is_watched)
        with_views = bool(request.wants_views or must_match or self._scheduler.key)
        is_sketch_due = result.wait is None or time.monotonic() > self._sketch_due
        with_sketch = request.wants_sketch and is_sketch_due and not self._workspace.active.target_steps
        if with_views or with_sketch:
            self._add_views(request, result, with_views, with_sketch)
        if with_views or result.has_whole_curves:
            hurry = self._is_at_rest or bool(result.outline)
            result.curves = self._curves.news(self._workspace, result.has_whole_curves, hurry)
        if request.is_watched and self._views.unfinished & request.views:
            result.wait = min(result.wait or 0.0, FRAME_SECONDS)

    @property
    def _is_at_rest(self) -> bool:
        return not (self._workspace.is_playing or self._workspace.is_catching_up)

    def _add_outline(self, result: TurnResult) -> None:
        workspace = self._workspace
        if (stamp := outline_stamp(workspace)) != self._outline_stamp:
            with steady_arithmetic():
                self._outline_stamp, result.outline = stamp, pack("outline", **outline(workspace))
            result.upload = upload_of(workspace.observed)
            result.uses_uploads = any(upload_of(open_run.observed) for open_run in workspace.open_runs)

    def _add_views(self, request: TurnRequest, result: TurnResult, with_views: bool, with_sketch: bool) -> None:
        with_followers = with_views and bool(result.outline or not self._follower_views.rest())
        key = "drawing", frozenset(request.views), frozenset(request.follower_views)
        draw = partial(self._draw, request, with_views, with_followers, with_sketch)
        try:
            result.sketch = self._scheduler.run(key, draw, is_droppable=True)
        except Unfinished:
            result.ask_for_another_turn()
            if result.outline:
                result.views = self._withdraw_views(request)
                return
        self._drawn_run = self._workspace.active.id
        if result.sketch:
            self._sketch_due = time.monotonic() + SKETCH_SECONDS
        if with_views:
            has_more_for_followers = not with_followers or self._follower_views.unfinished
            if request.follower_views and result.wait is None and has_more_for_followers:
                result.wait = self._follower_views.rest()
            parts = self._follower_views.take() | self._views.take()
            result.views = {key: parts.get(key) for key in (*request.views, *self._follower_views.keys)}
            result.viewed_uploads = viewed_uploads(self._workspace, result.views)

    def _draw(self, request: TurnRequest, views: bool, followers: bool, with_sketch: bool) -> Sketch | None:
        drawn = sketch(self._workspace.run) if with_sketch else None
        if views:
            self._views.draw(self._workspace, request.views, self._is_at_rest)
        if followers:
            self._follower_views.draw(self._workspace, request.follower_views, self._is_at_rest)
        return drawn

    def _withdraw_views(self, request: TurnRequest) -> dict[str, bytes | None]:
        """The old views do not match the new outline, so all are drawn again. Those of another run are hidden."""
        self._scheduler.drop()
        self._views, self._follower_views = Views(), FollowerViews()
        if self._drawn_run == self._workspace.active.id:
            return {}
        return {key: refused_view(key, PENDING) for key in request.views | request.follower_views}
