"""This is a worker's side of a session. The server has the worker run the functions at the foot of this module."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from nablab.hosting.quotas import LimitedWorkspace, TooHeavy, checking
from nablab.hosting.suspending import SuspendingScheduler
from nablab.hosting.workers import Tier
from nablab.protocol.registry import kinds_of
from nablab.workspace.commands import Command
from nablab.workspace.recovery import REPLAY_SECONDS, RestorePoint, restore_point
from nablab.workspace.runner import TurnRunner
from nablab.workspace.storage import Storage
from nablab.workspace.turns import TurnRequest, TurnResult
from nablab.workspace.views import View
from nablab.workspace.workspace import Workspace
from nablab_engine import InputError
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.cost import admitting

Result = TypeVar("Result")
LIGHT_CALL_SECONDS = 0.1
OVERRUN_SECONDS = 1.0  # a workspace that has delayed its neighbours for this long is heavy, whatever its settings
HANDOVER_SECONDS = 0.05  # a run that replays faster than this is not stored before a move
COMING_BACK = "the run is being brought back; try again in a moment"


class WorkspaceLost(InputError):
    """This worker does not hold the workspace, or is still restoring it."""


@dataclass(frozen=True)
class Address:
    name: str
    storage: Storage


@dataclass(frozen=True)
class Creation:
    """Tells a worker to create the workspace before the turn."""

    start: Path | None  # the saved run that it opens with
    tier: Tier  # the tier of that worker


class HostedWorkspace(TurnRunner):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, SuspendingScheduler(), partial(checking, workspace))
        self.is_restored = False  # it has replayed to the step where it was on its last worker
        self._overrun = 0.0

    @contextmanager
    def timed(self) -> Iterator[None]:
        """A light worker times all work. A workspace that proves slow must move to another worker."""
        is_light = isinstance(self.workspace, LimitedWorkspace) and self.workspace.tier is Tier.LIGHT
        if is_light and self._overrun > OVERRUN_SECONDS and not (self.scheduler.is_busy or self.commands.answers):
            raise TooHeavy(Tier.HEAVY)
        started, suspensions = time.process_time(), self.scheduler.suspensions
        try:
            yield
        finally:
            allowed = LIGHT_CALL_SECONDS if self.scheduler.suspensions == suspensions else 0
            self._overrun += max(0.0, time.process_time() - started - allowed)


HOSTED: dict[Address, HostedWorkspace] = {}


def hosted_at(address: Address) -> HostedWorkspace:
    if address not in HOSTED:
        raise WorkspaceLost(COMING_BACK)
    return HOSTED[address]


@steady_arithmetic()
def create(address: Address, creation: Creation, memory: int | None) -> None:
    if stale := HOSTED.pop(address, None):
        stale.scheduler.drop()
    terms = address.name, address.storage, creation.start
    workspace = Workspace(*terms) if memory is None else LimitedWorkspace(*terms, memory, creation.tier)
    HOSTED[address] = HostedWorkspace(workspace)


def warm_up() -> None:
    """Load what the first visitor would otherwise wait for."""
    kinds_of(Command)
    kinds_of(View)
    Workspace("", Storage(Path())).run.measure()


def take_turn(
    address: Address, request: TurnRequest, memory: int | None, creation: Creation | None
) -> tuple[TurnResult, int]:
    """On a shared server the workspace may take `memory` bytes. The second result is the bytes that it takes."""
    if creation:
        create(address, creation, memory)
    hosted = hosted_at(address)
    limited = hosted.workspace if isinstance(hosted.workspace, LimitedWorkspace) else None
    if limited and memory is not None:
        limited.memory = memory
    # Commands have a guard of their own, so this one is met only by views.
    with hosted.timed(), admitting(limited.admit_view) if limited else nullcontext():
        result = hosted.turn(request)
    hosted.is_restored |= not (result.is_busy or hosted.workspace.active.target_steps)
    return result, limited.footprint if limited else 0


def with_workspace(
    address: Address, key: str, function: Callable[..., Result], *arguments: Any
) -> tuple[Result, RestorePoint | None]:
    """If this raises `Unfinished`, call it again with the same key."""
    hosted = hosted_at(address)
    if not hosted.is_restored:
        raise WorkspaceLost(COMING_BACK)
    with hosted.timed():
        return hosted.call(key, function, *arguments), restore_point(hosted.workspace)


@steady_arithmetic()
def unload(address: Address, replay_seconds: float = REPLAY_SECONDS) -> None:
    """Free a workspace's memory. First, store each run that would take longer than this to replay."""
    if hosted := HOSTED.pop(address, None):
        was_busy = hosted.scheduler.is_busy
        hosted.scheduler.drop()
        if not was_busy:
            hosted.saver.restore_lost_rows()
            hosted.saver.save_due(replay_seconds)
