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
from nablab.bench.lending import GuestViews, sketch, upload_of, viewed_uploads
from nablab.bench.outline import clock, outline, outline_stamp
from nablab.bench.recovery import Saver, memento
from nablab.bench.sharing import SharedBench, TooHeavy, footprint
from nablab.bench.views import View
from nablab.plugins import kinds_of, parse
from nablab.store import Locker
from nablab.wire import failure, pack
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
    is_apart: bool  # on a worker for heavy benches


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
    warning: str | None = None
    wait: float | None = None  # the seconds until the next turn, or none until something happens
    is_paced: bool = False  # it waits for steps to fall due, so it loses nothing by waiting longer
    outline: bytes | None = None
    # These three come with each new outline.
    memory: int = 0
    upload: str | None = None  # the digest of the owner's file that the run on screen is on
    holds_private: bool = False  # any run is on such a file
    curves: bytes | None = None
    views: dict[str, bytes | None] | None = None  # in a turn that draws: every view, as none if it is unchanged
    viewed_uploads: dict[str, str] = field(default_factory=dict)
    sketch: dict[str, Any] | None = None


class Tenant:
    """A bench, and what its pages have been sent so far."""

    def __init__(self, bench: Bench) -> None:
        self.bench, self.saver = bench, Saver(bench)
        self.has_arrived = False  # at the step where it was before it moved in
        self._views, self._guests, self._curves = Views(), GuestViews(), CurveFeed()
        self._outlined: object = None
        self._sketch_due = self._overrun = 0.0

    @contextmanager
    def working(self) -> Iterator[None]:
        """Beside other benches, work is timed, and once it has proved heavy there is no more of it."""
        if isinstance(self.bench, SharedBench) and not self.bench.is_apart and self._overrun > OVERRUN_SECONDS:
            raise TooHeavy
        started = time.process_time()
        try:
            yield
        except TooHeavy:
            self._overrun += 2 * OVERRUN_SECONDS
            raise
        self._overrun += max(0.0, time.process_time() - started - LIGHT_CALL_SECONDS)

    def turn(self, request: Request) -> Reply:
        bench = self.bench
        reply = Reply(self._obey(request.commands))
        # A run on the wall finishes its replay even when no page shows it.
        catching_up = request.sketching and bool(bench.active.goals)
        if request.watched or request.commands or catching_up:
            bench.untouched = False
            self._train(
                AFTER_COMMAND_SECONDS if reply.answers and not bench.active.goals else request.seconds, reply
            )
        self.has_arrived |= not bench.active.goals
        reply.warning = reply.warning or self.saver.save_due()
        reply.memento, reply.clock = memento(bench), pack("clock", **clock(bench))

        if len(reply.answers) < len(request.commands) or (
            (request.watched or catching_up) and bench.is_catching_up
        ):
            reply.wait = 0.0
        elif request.watched and bench.is_playing:
            reply.wait, reply.is_paced = bench.pace.wait(), bench.pace.speed != "max"
        self._outline(reply)
        self._draw(request, reply)
        is_due = reply.wait is None or time.monotonic() > self._sketch_due
        if request.sketching and is_due and not bench.active.goals:
            reply.sketch, self._sketch_due = sketch(bench.run), time.monotonic() + SKETCH_SECONDS
        return reply

    def _obey(self, commands: dict[int, dict[str, Any]]) -> dict[int, dict[str, Any]]:
        """Answer what can be done now. The rest is asked again next turn."""
        answers: dict[int, dict[str, Any]] = {}
        deadline, held_up = time.perf_counter() + SLICE_SECONDS, False
        for ticket, message in commands.items():
            fields = dict(message)
            try:
                command = parse(Command, fields.pop("type", None), fields)
                if command.waits and (held_up or self.bench.active.goals):
                    held_up = True
                    continue
                answers[ticket] = {"result": command.apply(self.bench)}
            except TooHeavy:
                if answers:  # they and their effects are delivered before the move
                    break
                raise
            except Exception as error:
                answers[ticket] = failure(error)
            self.bench.untouched = False
            if time.perf_counter() > deadline:
                break
        return answers

    def _train(self, seconds: float, reply: Reply) -> None:
        try:
            self.bench.advance(seconds)
        except InputError as error:  # a change far into a recipe has proved not to fit the data
            CancelReplay().apply(self.bench)
            reply.warning = str(error)

    def _outline(self, reply: Reply) -> None:
        bench = self.bench
        if (stamp := outline_stamp(bench)) != self._outlined:
            with steady_arithmetic():
                self._outlined, reply.outline = stamp, pack("outline", **outline(bench))
            runs = [entry.run for entry in bench.entries]
            reply.memory = footprint(runs)
            reply.upload, reply.holds_private = upload_of(bench.run), any(map(upload_of, runs))

    def _draw(self, request: Request, reply: Reply) -> None:
        bench, guests = self.bench, self._guests
        hurry = not (bench.is_playing or bench.is_catching_up)
        # A new outline, and the step at which a run comes to rest, go out with pictures that match them.
        drawing = request.drawing or reply.outline or (hurry and request.watched)
        if drawing:
            parts = self._views.refresh(bench, request.views, hurry)
            if reply.outline or not guests.rest():
                parts |= guests.refresh(bench, request.guest_views, hurry)
            elif request.guest_views and reply.wait is None:
                reply.wait = guests.rest()
            reply.views = {key: parts.get(key) for key in (*request.views, *guests.keys)}
            reply.viewed_uploads = viewed_uploads(bench, reply.views)
        if drawing or request.whole_curves:
            reply.curves = self._curves.news(bench, request.whole_curves, hurry or bool(reply.outline))


TENANTS: dict[Address, Tenant] = {}


def warm_up() -> None:
    """Load what the first visitor would otherwise wait for."""
    kinds_of(Command)
    kinds_of(View)
    Bench("", Locker(Path())).run.measure()


def take_turn(address: Address, request: Request) -> Reply:
    if lease := request.lease:
        terms = address.name, address.locker, lease.start
        bench = Bench(*terms) if request.memory is None else SharedBench(*terms, request.memory, lease.is_apart)
        TENANTS[address] = Tenant(bench)
    tenant = tenant_at(address)
    if isinstance(tenant.bench, SharedBench) and request.memory is not None:
        tenant.bench.memory = request.memory
    with tenant.working():
        return tenant.turn(request)


def with_bench(address: Address, function: Callable[..., Result], *arguments: Any) -> tuple[Result, Memento]:
    tenant = tenant_at(address)
    if not tenant.has_arrived:
        raise BenchLost(COMING_BACK)
    with tenant.working():
        return function(tenant.bench, *arguments), memento(tenant.bench)


def hand_over(address: Address) -> None:
    """Leave a bench so that another worker can take it up at once."""
    if tenant := TENANTS.pop(address, None):
        tenant.saver.save_due(HANDOVER_SECONDS)


def move_out(address: Address) -> None:
    TENANTS.pop(address, None)


def tenant_at(address: Address) -> Tenant:
    if address not in TENANTS:
        raise BenchLost(COMING_BACK)
    return TENANTS[address]
