"""A worker's side of a session: one call does the commands, a slice of training and a frame."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from nablab.hosting.inbox import Inbox
from nablab.hosting.quotas import SharedWorkspace, TooHeavy, checking
from nablab.hosting.suspending import Scheduler, Unfinished
from nablab.hosting.workers import Tier
from nablab.protocol.registry import kinds_of
from nablab.protocol.wire import failure, pack
from nablab.workspace.commands import Command
from nablab.workspace.commands.clock import CancelReplay
from nablab.workspace.frames import CurveFeed, Views
from nablab.workspace.lending import GuestViews, sketch, upload_of, viewed_uploads
from nablab.workspace.outline import clock, outline, outline_stamp
from nablab.workspace.recovery import REPLAY_SECONDS, Saver, memento
from nablab.workspace.storage import Storage
from nablab.workspace.views import View
from nablab.workspace.workspace import Workspace
from nablab_engine import InputError
from nablab_engine.training.arithmetic import steady_arithmetic

Result = TypeVar("Result")
Memento = dict[str, Any] | None
SLICE_SECONDS = 0.022
AFTER_COMMAND_SECONDS = 0.005  # a change is shown before much is trained on top of it
LIGHT_CALL_SECONDS = 0.1
OVERRUN_SECONDS = 1.0  # a workspace that has held up its neighbours for this long is heavy, whatever its settings
HANDOVER_SECONDS = 0.05  # a run that is quicker than this to replay is not saved for a move
SKETCH_SECONDS = 1.0
PENDING = "this is still being worked out"
COMING_BACK = "the run is being brought back; try again in a moment"


class WorkspaceLost(InputError):
    """This worker does not hold the workspace, or is still bringing it back."""


@dataclass(frozen=True)
class Address:
    name: str
    storage: Storage


@dataclass(frozen=True)
class Lease:
    """The terms on which a workspace moves in."""

    start: Path | None
    tier: Tier  # of the worker


@dataclass(frozen=True)
class Request:
    lease: Lease | None  # given when the workspace is new to this worker
    memory: int | None  # the bytes that it may take, on a shared server
    commands: dict[int, dict[str, Any]]  # by ticket, oldest first
    seconds: float  # to train for
    views: set[str]
    guest_views: set[str]  # those that only followers want
    watched: bool  # a hidden tab's run rests
    drawing: bool  # whether any page is ready for a frame
    whole_curves: bool
    sketching: bool  # whether the run is on the wall


@dataclass
class Reply:
    answers: dict[int, dict[str, Any]]
    memento: Memento = None
    clock: bytes = b""
    is_busy: bool = False  # work on a run is suspended, so this reply has only answers and the pace
    warning: str | None = None
    wait: float | None = None  # the seconds until the next turn, or none until something happens
    is_paced: bool = False  # it waits for steps to fall due, so it loses nothing by waiting longer
    memory: int = 0
    outline: bytes | None = None
    # These two come with each new outline.
    upload: str | None = None  # the digest of the owner's file that the run on screen is on
    holds_private: bool = False  # any run is on such a file
    curves: bytes | None = None
    views: dict[str, bytes | None] | None = None  # in a turn that draws: every view, as none if it is unchanged
    viewed_uploads: dict[str, str] = field(default_factory=dict)
    sketch: dict[str, Any] | None = None


class Tenant:
    """A workspace, and what its pages have been sent so far. Long work is suspended, and goes on in later turns."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.saver, self.scheduler = workspace, Saver(workspace), Scheduler()
        self.has_arrived = False  # at the step where it was before it moved in
        self._inbox = Inbox(workspace, self.scheduler)
        self._views, self._guests, self._curves = Views(), GuestViews(), CurveFeed()
        self._outlined: object = None
        self._drawn_run = 0
        self._clock: dict[str, Any] | None = None
        self._memento: Memento = None
        self._sketch_due = self._overrun = 0.0

    @contextmanager
    def working(self) -> Iterator[None]:
        """Beside light workspaces, work is timed, and once it has proved heavy there is no more of it."""
        is_light = isinstance(self.workspace, SharedWorkspace) and self.workspace.tier is Tier.LIGHT
        if is_light and self._overrun > OVERRUN_SECONDS and not (self.scheduler.is_busy or self._inbox.answers):
            raise TooHeavy(Tier.HEAVY)
        started, suspensions = time.process_time(), self.scheduler.suspensions
        try:
            yield
        finally:
            allowed = LIGHT_CALL_SECONDS if self.scheduler.suspensions == suspensions else 0
            self._overrun += max(0.0, time.process_time() - started - allowed)

    def turn(self, request: Request) -> Reply:
        workspace, reply = self.workspace, Reply(self._inbox.obey(request.commands))
        # A run on the wall finishes its replay even when no page shows it.
        is_wanted = request.watched or (request.sketching and bool(workspace.active.goals))
        has_answered = bool(reply.answers or self._inbox.answers)
        # Once work has proved slow, an answer goes out before any more of it is done.
        is_urgent = has_answered and self.scheduler.suspensions > 0
        if self.scheduler.is_busy and reply.answers:
            return self._while_busy(reply)
        try:
            # A picture that is under way is finished before the next step.
            if self.scheduler.is_busy or not (is_urgent or self.scheduler.key):
                work = partial(self._work, request, is_wanted, has_answered)
                reply.warning = self.scheduler.run("training", work)
        except Unfinished:
            return self._while_busy(reply)
        reply.answers |= self._inbox.take_answers()
        self.has_arrived |= not workspace.active.goals
        self._memento, self._clock = memento(workspace), clock(workspace)
        reply.memento, reply.clock = self._memento, pack("clock", **self._clock)

        if len(reply.answers) < len(request.commands) or (is_wanted and workspace.is_catching_up):
            reply.wait = 0.0
        elif request.watched and workspace.is_playing:
            reply.wait, reply.is_paced = workspace.pace.wait(), workspace.pace.speed != "max"
        self._outline(reply)
        if is_urgent and not (reply.outline or request.whole_curves):
            reply.wait, reply.is_paced = 0.0, False
        else:
            self._draw(request, reply)
        return reply

    def call(self, key: str, function: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
        def work() -> Result:
            self.saver.mend()
            with checking(self.workspace):
                return function(self.workspace, *arguments)

        return self.scheduler.run(key, work)

    def _work(self, request: Request, is_wanted: bool, has_answered: bool) -> str | None:
        """Train, and save what is due. Returns any warning."""
        workspace = self.workspace
        if is_wanted or request.commands:
            workspace.untouched = False
            try:
                workspace.advance(
                    AFTER_COMMAND_SECONDS if has_answered and not workspace.active.goals else request.seconds
                )
            except InputError as error:  # a change far into a recipe has proved not to fit the data
                CancelReplay().apply(workspace)
                return str(error)
        return self.saver.save_due()

    def _while_busy(self, reply: Reply) -> Reply:
        """The runs cannot be looked at, so only the pace is new."""
        pace = {name: getattr(self.workspace.pace, name) for name in ("playing", "speed", "until")}
        reply.is_busy, reply.wait = True, 0.0
        reply.clock = pack("clock", **self._clock | pace) if self._clock else b""
        reply.memento = self._memento and self._memento | pace
        return reply

    def _outline(self, reply: Reply) -> None:
        workspace = self.workspace
        if (stamp := outline_stamp(workspace)) != self._outlined:
            with steady_arithmetic():
                self._outlined, reply.outline = stamp, pack("outline", **outline(workspace))
            reply.upload = upload_of(workspace.run)
            reply.holds_private = any(upload_of(entry.run) for entry in workspace.entries)

    def _draw(self, request: Request, reply: Reply) -> None:
        workspace = self.workspace
        hurry = not (workspace.is_playing or workspace.is_catching_up)
        # A new outline, and the step at which a run comes to rest, go out with pictures that match them.
        drawing = bool(request.drawing or reply.outline or (hurry and request.watched) or self.scheduler.key)
        is_due = reply.wait is None or time.monotonic() > self._sketch_due
        sketching = request.sketching and is_due and not workspace.active.goals
        if drawing or sketching:
            self._draw_views(request, reply, hurry, drawing, sketching)
        if drawing or request.whole_curves:
            reply.curves = self._curves.news(workspace, request.whole_curves, hurry or bool(reply.outline))

    def _draw_views(self, request: Request, reply: Reply, hurry: bool, drawing: bool, sketching: bool) -> None:
        workspace, views, guests = self.workspace, self._views, self._guests
        with_guests = reply.outline or not guests.rest()

        def draw() -> tuple[dict[str, bytes], dict[str, Any] | None]:
            drawn, parts = sketch(workspace.run) if sketching else None, {}
            if drawing:
                views.draw(workspace, request.views, hurry)
                if with_guests:
                    parts = guests.refresh(workspace, request.guest_views, hurry)
            return parts, drawn

        try:
            key = "drawing", frozenset(request.views), frozenset(request.guest_views)
            parts, reply.sketch = self.scheduler.run(key, draw, is_droppable=True)
        except Unfinished:
            parts, reply.wait, reply.is_paced = {}, 0.0, False
            if reply.outline:  # the old pictures may be of another run, so all are withdrawn and drawn again
                self.scheduler.drop()
                self._views, self._guests = Views(), GuestViews()
                stale = () if self._drawn_run == workspace.active.label.id else request.views | request.guest_views
                reply.views = {key: pack("view", key=key, **failure(InputError(PENDING))) for key in stale}
                return
        self._drawn_run = workspace.active.label.id
        if reply.sketch:
            self._sketch_due = time.monotonic() + SKETCH_SECONDS
        if drawing:
            if request.guest_views and reply.wait is None and not with_guests:
                reply.wait = guests.rest()
            parts |= views.take()
            reply.views = {key: parts.get(key) for key in (*request.views, *guests.keys)}
            reply.viewed_uploads = viewed_uploads(workspace, reply.views)


TENANTS: dict[Address, Tenant] = {}


def warm_up() -> None:
    """Load what the first visitor would otherwise wait for."""
    kinds_of(Command)
    kinds_of(View)
    Workspace("", Storage(Path())).run.measure()


# Suspended work leaves `steady_arithmetic` out of order, so every way into a tenant is wrapped in it too.
@steady_arithmetic()
def take_turn(address: Address, request: Request) -> Reply:
    if lease := request.lease:
        if stale := TENANTS.pop(address, None):
            stale.scheduler.drop()
        terms = address.name, address.storage, lease.start
        workspace = (
            Workspace(*terms) if request.memory is None else SharedWorkspace(*terms, request.memory, lease.tier)
        )
        TENANTS[address] = Tenant(workspace)
    tenant = tenant_at(address)
    if isinstance(tenant.workspace, SharedWorkspace) and request.memory is not None:
        tenant.workspace.memory = request.memory
    with tenant.working():
        reply = tenant.turn(request)
    reply.memory = tenant.workspace.footprint if isinstance(tenant.workspace, SharedWorkspace) else 0
    return reply


@steady_arithmetic()
def with_workspace(
    address: Address, key: str, function: Callable[..., Result], *arguments: Any
) -> tuple[Result, Memento]:
    """If this raises `Unfinished`, call it again with the same key."""
    tenant = tenant_at(address)
    if not tenant.has_arrived:
        raise WorkspaceLost(COMING_BACK)
    with tenant.working():
        return tenant.call(key, function, arguments), memento(tenant.workspace)


def hand_over(address: Address) -> None:
    """Leave a workspace so that another worker can take it up at once."""
    move_out(address, HANDOVER_SECONDS)


@steady_arithmetic()
def move_out(address: Address, replay_seconds: float = REPLAY_SECONDS) -> None:
    """Free a workspace's memory, once the store has whatever a replay could not bring back."""
    if tenant := TENANTS.pop(address, None):
        was_busy = tenant.scheduler.is_busy
        tenant.scheduler.drop()
        if not was_busy:
            tenant.saver.mend()
            tenant.saver.save_due(replay_seconds)


def tenant_at(address: Address) -> Tenant:
    if address not in TENANTS:
        raise WorkspaceLost(COMING_BACK)
    return TENANTS[address]
