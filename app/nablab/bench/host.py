"""A worker's side of a session: one call does the commands, a slice of training and a frame."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from nablab.bench.bench import Bench
from nablab.bench.commands import Command
from nablab.bench.commands.clock import CancelReplay
from nablab.bench.frames import CurveFeed, Views
from nablab.bench.inbox import Inbox
from nablab.bench.lending import GuestViews, sketch, upload_of, viewed_uploads
from nablab.bench.outline import clock, outline, outline_stamp
from nablab.bench.recovery import REPLAY_SECONDS, Saver, memento
from nablab.bench.sharing import SharedBench, TooHeavy, checking
from nablab.bench.suspending import Scheduler, Unfinished
from nablab.bench.views import View
from nablab.plugins import kinds_of
from nablab.store import Locker
from nablab.wire import pack
from nablab.workers import Tier
from nablab_engine import InputError
from nablab_engine.training.arithmetic import steady_arithmetic

Result = TypeVar("Result")
Memento = dict[str, Any] | None
SLICE_SECONDS = 0.022
AFTER_COMMAND_SECONDS = 0.005  # a change is shown before much is trained on top of it
LIGHT_CALL_SECONDS = 0.1
OVERRUN_SECONDS = 1.0  # a bench that has held up its neighbours for this long is heavy, whatever its settings
HANDOVER_SECONDS = 0.05  # a run that is quicker than this to replay is not saved for a move
SKETCH_SECONDS = 1.0
COMING_BACK = "the run is being brought back; try again in a moment"


class BenchLost(InputError):
    """This worker does not hold the bench, or is still bringing it back."""


@dataclass(frozen=True)
class Address:
    name: str
    locker: Locker


@dataclass(frozen=True)
class Lease:
    """The terms on which a bench moves in."""

    start: Path | None
    tier: Tier  # of the worker


@dataclass(frozen=True)
class Request:
    lease: Lease | None  # given when the bench is new to this worker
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
    """A bench, and what its pages have been sent so far. Long work is suspended, and goes on in later turns."""

    def __init__(self, bench: Bench) -> None:
        self.bench, self.saver, self.scheduler = bench, Saver(bench), Scheduler()
        self.has_arrived = False  # at the step where it was before it moved in
        self._inbox = Inbox(bench, self.scheduler)
        self._views, self._guests, self._curves = Views(), GuestViews(), CurveFeed()
        self._outlined: object = None
        self._clock: dict[str, Any] | None = None
        self._memento: Memento = None
        self._sketch_due = self._overrun = 0.0

    @contextmanager
    def working(self) -> Iterator[None]:
        """Beside light benches, work is timed, and once it has proved heavy there is no more of it."""
        is_light = isinstance(self.bench, SharedBench) and self.bench.tier is Tier.LIGHT
        if is_light and self._overrun > OVERRUN_SECONDS and not (self.scheduler.is_busy or self._inbox.answers):
            raise TooHeavy(Tier.HEAVY)
        started, suspensions = time.process_time(), self.scheduler.suspensions
        try:
            yield
        finally:
            allowed = LIGHT_CALL_SECONDS if self.scheduler.suspensions == suspensions else 0
            self._overrun += max(0.0, time.process_time() - started - allowed)

    def turn(self, request: Request) -> Reply:
        bench, reply = self.bench, Reply(self._inbox.obey(request.commands))
        # A run on the wall finishes its replay even when no page shows it.
        is_wanted = request.watched or (request.sketching and bool(bench.active.goals))
        try:
            reply.warning = self._work(request, is_wanted, has_answered=bool(reply.answers or self._inbox.answers))
        except Unfinished:
            return self._while_busy(reply)
        reply.answers |= self._inbox.take_answers()
        self.has_arrived |= not bench.active.goals
        self._memento, self._clock = memento(bench), clock(bench)
        reply.memento, reply.clock = self._memento, pack("clock", **self._clock)

        if len(reply.answers) < len(request.commands) or (is_wanted and bench.is_catching_up):
            reply.wait = 0.0
        elif request.watched and bench.is_playing:
            reply.wait, reply.is_paced = bench.pace.wait(), bench.pace.speed != "max"
        self._outline(reply)
        self._draw(request, reply)
        return reply

    def call(self, key: str, function: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
        def work() -> Result:
            self.saver.mend()
            with checking(self.bench):
                return function(self.bench, *arguments)

        return self.scheduler.run(key, work)

    def _work(self, request: Request, is_wanted: bool, has_answered: bool) -> str | None:
        """Train, and save what is due. Returns any warning."""
        bench, scheduler = self.bench, self.scheduler
        is_slow = scheduler.suspensions > 0
        # A picture that is under way is finished first, and an answer does not wait for a slow step.
        if not scheduler.is_busy and (scheduler.key is not None or (has_answered and is_slow)):
            return None

        def train() -> str | None:
            if is_wanted or request.commands:
                bench.untouched = False
                try:
                    bench.advance(
                        AFTER_COMMAND_SECONDS if has_answered and not bench.active.goals else request.seconds
                    )
                except InputError as error:  # a change far into a recipe has proved not to fit the data
                    CancelReplay().apply(bench)
                    return str(error)
            return self.saver.save_due()

        return scheduler.run("training", train)

    def _while_busy(self, reply: Reply) -> Reply:
        """The runs cannot be looked at, so only the pace is new."""
        pace = {name: getattr(self.bench.pace, name) for name in ("playing", "speed", "until")}
        reply.is_busy, reply.wait = True, 0.0
        reply.clock = pack("clock", **self._clock | pace) if self._clock else b""
        reply.memento = self._memento and self._memento | pace
        return reply

    def _outline(self, reply: Reply) -> None:
        bench = self.bench
        if (stamp := outline_stamp(bench)) != self._outlined:
            with steady_arithmetic():
                self._outlined, reply.outline = stamp, pack("outline", **outline(bench))
            reply.upload = upload_of(bench.run)
            reply.holds_private = any(upload_of(entry.run) for entry in bench.entries)

    def _draw(self, request: Request, reply: Reply) -> None:
        bench = self.bench
        hurry = not (bench.is_playing or bench.is_catching_up)
        # A new outline, and the step at which a run comes to rest, go out with pictures that match them.
        drawing = bool(request.drawing or reply.outline or (hurry and request.watched) or self.scheduler.key)
        is_due = reply.wait is None or time.monotonic() > self._sketch_due
        sketching = request.sketching and is_due and not bench.active.goals
        if drawing or sketching:
            self._draw_views(request, reply, hurry, drawing, sketching)
        if drawing or request.whole_curves:
            reply.curves = self._curves.news(bench, request.whole_curves, hurry or bool(reply.outline))

    def _draw_views(self, request: Request, reply: Reply, hurry: bool, drawing: bool, sketching: bool) -> None:
        bench, views, guests = self.bench, self._views, self._guests
        with_guests = reply.outline or not guests.rest()

        def draw() -> tuple[dict[str, bytes], dict[str, Any] | None]:
            drawn, parts = sketch(bench.run) if sketching else None, {}
            if drawing:
                views.draw(bench, request.views, hurry)
                if with_guests:
                    parts = guests.refresh(bench, request.guest_views, hurry)
            return parts, drawn

        try:
            key = "drawing", frozenset(request.views), frozenset(request.guest_views)
            parts, reply.sketch = self.scheduler.run(key, draw, is_droppable=True)
        except Unfinished:
            parts, reply.wait, reply.is_paced = {}, 0.0, False
            if reply.outline:  # the old pictures may be of another run, so all are withdrawn and drawn again
                self.scheduler.drop()
                self._views, self._guests, reply.views = Views(), GuestViews(), {}
                return
        if reply.sketch:
            self._sketch_due = time.monotonic() + SKETCH_SECONDS
        if drawing:
            if request.guest_views and reply.wait is None and not with_guests:
                reply.wait = guests.rest()
            parts |= views.take()
            reply.views = {key: parts.get(key) for key in (*request.views, *guests.keys)}
            reply.viewed_uploads = viewed_uploads(bench, reply.views)


TENANTS: dict[Address, Tenant] = {}


def warm_up() -> None:
    """Load what the first visitor would otherwise wait for."""
    kinds_of(Command)
    kinds_of(View)
    Bench("", Locker(Path())).run.measure()


# Suspended work leaves `steady_arithmetic` out of order, so every way into a tenant is wrapped in it too.
@steady_arithmetic()
def take_turn(address: Address, request: Request) -> Reply:
    if lease := request.lease:
        if stale := TENANTS.pop(address, None):
            stale.scheduler.drop()
        terms = address.name, address.locker, lease.start
        bench = Bench(*terms) if request.memory is None else SharedBench(*terms, request.memory, lease.tier)
        TENANTS[address] = Tenant(bench)
    tenant = tenant_at(address)
    if isinstance(tenant.bench, SharedBench) and request.memory is not None:
        tenant.bench.memory = request.memory
    with tenant.working():
        reply = tenant.turn(request)
    reply.memory = tenant.bench.footprint if isinstance(tenant.bench, SharedBench) else 0
    return reply


@steady_arithmetic()
def with_bench(
    address: Address, key: str, function: Callable[..., Result], *arguments: Any
) -> tuple[Result, Memento]:
    """If this raises `Unfinished`, call it again with the same key."""
    tenant = tenant_at(address)
    if not tenant.has_arrived:
        raise BenchLost(COMING_BACK)
    with tenant.working():
        return tenant.call(key, function, arguments), memento(tenant.bench)


def hand_over(address: Address) -> None:
    """Leave a bench so that another worker can take it up at once."""
    move_out(address, HANDOVER_SECONDS)


@steady_arithmetic()
def move_out(address: Address, replay_seconds: float = REPLAY_SECONDS) -> None:
    """Free a bench's memory, once the store has whatever a replay could not bring back."""
    if tenant := TENANTS.pop(address, None):
        was_busy = tenant.scheduler.is_busy
        tenant.scheduler.drop()
        if not was_busy:
            tenant.saver.mend()
            tenant.saver.save_due(replay_seconds)


def tenant_at(address: Address) -> Tenant:
    if address not in TENANTS:
        raise BenchLost(COMING_BACK)
    return TENANTS[address]
