"""A turn applies the waiting commands, trains for a moment, and packs whatever has changed."""

from collections.abc import Callable, Hashable
from contextlib import nullcontext
from functools import partial
from typing import Any, TypeVar

from nablab.protocol.wire import pack
from nablab.workspace.command_queue import CommandQueue, Guard
from nablab.workspace.commands.clock import CancelReplay
from nablab.workspace.outline import Clock, clock
from nablab.workspace.recovery import RestorePoint, Saver, restore_point
from nablab.workspace.rendering import Renderer
from nablab.workspace.scheduling import Scheduler, Unfinished
from nablab.workspace.turns import TurnRequest, TurnResult
from nablab.workspace.workspace import Workspace
from nablab_engine import InputError
from nablab_engine.training.arithmetic import steady_arithmetic

Result = TypeVar("Result")
AFTER_COMMAND_SECONDS = 0.005  # a change is shown before much is trained on top of it


class TurnRunner:
    """Takes a workspace's turns. A host may plug in a scheduler that suspends work, and a guard for its quotas."""

    def __init__(self, workspace: Workspace, scheduler: Scheduler, guard: Guard = nullcontext) -> None:
        self.workspace, self.scheduler, self._guard = workspace, scheduler, guard
        self.saver, self.commands = Saver(workspace), CommandQueue(workspace, scheduler, guard)
        self._renderer = Renderer(workspace, scheduler)
        # These two are from the last turn that could read the runs.
        self._clock: Clock | None = None
        self._restore_point: RestorePoint | None = None

    # Suspended work leaves `steady_arithmetic` out of order, so both ways in are wrapped in it as well.
    @steady_arithmetic()
    def turn(self, request: TurnRequest) -> TurnResult:
        workspace, scheduler = self.workspace, self.scheduler
        result = TurnResult(self.commands.apply(request.commands))
        has_answered = bool(result.answers or self.commands.answers)
        # Once work has proved slow, an answer goes out before any more of it is done.
        is_urgent = has_answered and scheduler.suspensions > 0
        if scheduler.is_busy and result.answers:
            return self._while_busy(result)
        # A view that is half drawn is finished before the next step.
        if scheduler.is_busy or not (is_urgent or scheduler.key):
            try:
                result.warning = scheduler.run("training", partial(self._train, request, has_answered))
            except Unfinished:
                return self._while_busy(result)

        result.answers |= self.commands.take_answers()
        result.has_whole_curves = request.wants_whole_curves or self._clock is None
        self._restore_point, self._clock = restore_point(workspace), clock(workspace)
        result.restore_point, result.clock = self._restore_point, pack("clock", **self._clock)
        if len(result.answers) < len(request.commands) or (self._may_train(request) and workspace.is_catching_up):
            result.ask_for_another_turn()
        elif request.is_watched and workspace.is_playing:
            result.wait, result.is_paced = workspace.pace.wait(), workspace.pace.speed != "max"
        self._renderer.render(request, result, is_urgent)
        return result

    @steady_arithmetic()
    def call(self, key: Hashable, function: Callable[..., Result], *arguments: Any) -> Result:
        """Run `function(workspace, *arguments)` between two turns."""

        def work() -> Result:
            self.saver.restore_lost_rows()
            with self._guard():
                return function(self.workspace, *arguments)

        return self.scheduler.run(key, work)

    def _may_train(self, request: TurnRequest) -> bool:
        """A run on the wall finishes its replay even when no page shows it."""
        return request.is_watched or (request.wants_sketch and bool(self.workspace.active.target_steps))

    def _train(self, request: TurnRequest, has_answered: bool) -> str | None:
        """Train, and store the runs that are due. Returns a warning for the page, if there is one."""
        workspace = self.workspace
        if self._may_train(request) or request.commands:
            workspace.untouched = False
            is_brief = has_answered and not workspace.active.target_steps
            try:
                workspace.advance(AFTER_COMMAND_SECONDS if is_brief else request.seconds)
            except InputError as error:  # a late change in the recipe does not fit the data
                CancelReplay().apply(workspace)
                return str(error)
        return self.saver.save_due()

    def _while_busy(self, result: TurnResult) -> TurnResult:
        """The runs cannot be read now, so only the pace is new."""
        pace = self.workspace.pace.settings()
        result.is_busy, result.wait = True, 0.0
        result.clock = pack("clock", **{**self._clock, **pace}) if self._clock else b""
        result.restore_point = self._restore_point and {**self._restore_point, **pace}
        return result
