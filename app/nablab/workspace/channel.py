"""A channel gathers what a workspace's pages want into each turn's request, and hands out the turn's result."""

import itertools
from collections import Counter
from collections.abc import Callable
from typing import Any

from nablab.protocol.parts import Reply
from nablab.protocol.wire import failure
from nablab.workspace.stream import FrameCache, FrameStream
from nablab.workspace.turns import SLICE_SECONDS, TurnRequest, TurnResult
from nablab_engine import InputError

OnAnswer = Callable[[Reply], None]
MOST_WAITING_COMMANDS = 64
MOST_FOLLOWER_VIEWS = 24


class Channel:
    """It never touches a run, so it can be in another process than its workspace."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self.wake = wake  # asks for a turn soon
        self.cache = FrameCache()
        self.owners: set[FrameStream] = set()  # the pages that own the workspace, whatever they show
        self.viewers: set[FrameStream] = set()  # the pages that show it, followers included
        self._commands: dict[int, tuple[dict[str, Any], OnAnswer]] = {}
        self._tickets = itertools.count()
        self._owes_views = False  # the last turn drew nothing as no page was ready, and no other turn is coming

    @property
    def is_watched(self) -> bool:
        """Followers keep a run going only while its owner has it open."""
        return bool(self.owners) and any(viewer.visible for viewer in self.viewers)

    def submit(self, command: dict[str, Any], on_answer: OnAnswer) -> None:
        if len(self._commands) >= MOST_WAITING_COMMANDS:
            raise InputError("too many commands are waiting; slow down")
        self._commands[next(self._tickets)] = command, on_answer
        self.wake()

    def on_page_ready(self) -> None:
        if self._owes_views:
            self.wake()

    def next_request(self, seconds: float = SLICE_SECONDS) -> TurnRequest:
        visible = [viewer for viewer in self.viewers if viewer.visible]
        views = {key for viewer in self.owners.intersection(visible) for key in viewer.views}
        wanted = Counter(key for viewer in visible for key in viewer.views if key not in views)
        follower_views = {key for key, _ in wanted.most_common(MOST_FOLLOWER_VIEWS)}
        self.cache.unserved_views = wanted.keys() - follower_views
        return TurnRequest(
            commands={ticket: command for ticket, (command, _) in self._commands.items()},
            seconds=seconds,
            views=views,
            follower_views=follower_views,
            is_watched=self.is_watched,
            wants_views=any(viewer.wants_views for viewer in visible),
            wants_whole_curves=self.cache.wants_whole_curves,
            wants_sketch=any(owner.wall_name for owner in self.owners),
        )

    def deliver(self, request: TurnRequest, result: TurnResult) -> None:
        self.cache.update(result)
        if result.warning:
            self._warn(failure(InputError(result.warning)))
        for ticket, answer in result.answers.items():
            self._commands.pop(ticket)[1](answer)
        self._owes_views = not request.wants_views and result.wait is None
        for viewer in self.viewers:
            viewer.wake()
            if viewer.visible and viewer.is_ready:
                self.on_page_ready()

    def _warn(self, answer: Reply) -> None:
        """Tell the owners of an error that none of their messages caused."""
        for owner in self.owners if "error" in answer else ():
            owner.answer(None, answer)
