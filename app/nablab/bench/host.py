"""A worker's side of a session: one call does the commands, a slice of training and a frame."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from nablab.bench.bench import Bench
from nablab.bench.commands import Command
from nablab.bench.frames import CurveFeed, Views
from nablab.bench.outline import clock, outline, outline_stamp
from nablab.bench.recovery import autosave, memento
from nablab.bench.views import View
from nablab.plugins import kinds_of, parse
from nablab.store import Locker
from nablab.wire import failure, pack
from nablab_engine import InputError
from nablab_engine.training.arithmetic import steady_arithmetic

Result = TypeVar("Result")
SLICE_SECONDS = 0.03
AFTER_COMMAND_SECONDS = 0.005  # a change is shown before much is trained on top of it


class BenchLost(InputError):
    """This worker is not the one that held the bench."""


@dataclass(frozen=True)
class Address:
    name: str
    locker: Locker


@dataclass(frozen=True)
class Request:
    commands: dict[int, dict[str, Any]]  # by ticket, oldest first
    views: set[str]
    watched: bool  # a hidden tab's run rests
    drawing: bool  # whether any page is ready for a frame
    whole_curves: bool


@dataclass
class Reply:
    answers: dict[int, dict[str, Any]]
    memento: dict[str, Any]
    clock: bytes
    wait: float | None = None  # the seconds until the next turn, or none until something happens
    outline: bytes | None = None
    curves: bytes | None = None
    views: dict[str, bytes] = field(default_factory=dict)


class Tenant:
    """A bench, and what its pages have been sent so far."""

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self._views, self._curves = Views(), CurveFeed()
        self._outlined: object = None

    def turn(self, request: Request) -> Reply:
        bench = self.bench
        answers = self._obey(request.commands)
        if request.watched or request.commands:
            bench.advance(AFTER_COMMAND_SECONDS if answers and not bench.active.goals else SLICE_SECONDS)
            autosave(bench)
        reply = Reply(answers, memento(bench), pack("clock", **clock(bench)))

        if (stamp := outline_stamp(bench)) != self._outlined:
            with steady_arithmetic():
                self._outlined, reply.outline = stamp, pack("outline", **outline(bench))
        moving = bench.is_playing or bench.is_catching_up
        # A new outline goes out with pictures that match it.
        hurry = bool(reply.outline or not moving)
        if request.drawing or reply.outline:
            reply.views = self._views.refresh(bench, request.views, hurry)
        if request.drawing or reply.outline or request.whole_curves:
            reply.curves = self._curves.news(bench, request.whole_curves, hurry)
        if len(answers) < len(request.commands) or (request.watched and bench.is_catching_up):
            reply.wait = 0.0
        elif request.watched and bench.is_playing:
            reply.wait = bench.pace.wait()
        return reply

    def _obey(self, commands: dict[int, dict[str, Any]]) -> dict[int, dict[str, Any]]:
        """Answer what can be done now. The rest is asked again next turn."""
        answers, deadline, held_up = {}, time.perf_counter() + SLICE_SECONDS, False
        for ticket, message in commands.items():
            fields = dict(message)
            try:
                command = parse(Command, fields.pop("type", None), fields)
                if command.waits and (held_up or self.bench.active.goals):
                    held_up = True
                    continue
                answers[ticket] = {"result": command.apply(self.bench)}
            except Exception as error:
                answers[ticket] = failure(error)
            self.bench.untouched = False
            if time.perf_counter() > deadline:
                break
        return answers


TENANTS: dict[Address, Tenant] = {}


def warm_up() -> None:
    """Load what the first visitor would otherwise wait for."""
    kinds_of(Command)
    kinds_of(View)
    Bench("", Locker(Path())).run.measure()


def move_in(address: Address, start: Path | None) -> None:
    TENANTS[address] = Tenant(Bench(address.name, address.locker, start))


def move_out(address: Address) -> None:
    TENANTS.pop(address, None)


def tenant_at(address: Address) -> Tenant:
    if address not in TENANTS:
        raise BenchLost("the run is being brought back; try again in a moment")
    return TENANTS[address]


def take_turn(address: Address, request: Request) -> Reply:
    tenant = tenant_at(address)
    reply = tenant.turn(request)
    tenant.bench.untouched &= not request.watched
    return reply


def with_bench(address: Address, function: Callable[..., Result], *arguments: Any) -> Result:
    return function(tenant_at(address).bench, *arguments)
