"""Commands are applied in order, except that those which only set the pace never wait."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from nablab.protocol.registry import parse
from nablab.protocol.wire import failure
from nablab.workspace.commands import Command
from nablab.workspace.commands.clock import Pause, Play, SetSpeed
from nablab.workspace.scheduling import Scheduler, TryAgain, Unfinished
from nablab.workspace.turns import Answers
from nablab.workspace.workspace import Workspace
from nablab_engine.probes.observed import require

Guard = Callable[[], AbstractContextManager[None]]  # it surrounds any work that can build or change a run
PACE_COMMANDS = (Play, Pause, SetSpeed)  # they touch no run, so they are safe while work on one is suspended
COMMAND_SECONDS = 0.022


class CommandQueue:
    def __init__(self, workspace: Workspace, scheduler: Scheduler, guard: Guard) -> None:
        self._workspace, self._scheduler, self._guard = workspace, scheduler, guard
        self.answers: Answers = {}  # these wait for the frame that shows their effect
        self._overtakers: dict[int, Command] = {}  # pace commands that were applied ahead of their place

    def apply(self, commands: dict[int, dict[str, Any]]) -> Answers:
        """Apply what can be applied now, and return the pace commands' answers. The next turn brings the rest."""
        immediate: Answers = {}
        deadline, awaits_replay = time.perf_counter() + COMMAND_SECONDS, False
        commands = {ticket: message for ticket, message in commands.items() if ticket not in self.answers}
        # A Pause is answered before suspended work goes on.
        blocked = self._scheduler.is_busy and any(message.get("type") == "pause" for message in commands.values())
        for ticket, message in commands.items():
            fields = dict(message)
            try:
                command = parse(Command, fields.pop("type", None), fields)
                require(self._workspace.observed, command.needs)
                is_replaying = awaits_replay or self._workspace.active.target_steps
                if isinstance(command, PACE_COMMANDS):
                    immediate[ticket] = {"result": self._set_pace(ticket, command, is_overtaking=blocked)}
                elif blocked:
                    continue
                elif command.waits and is_replaying and ticket != self._scheduler.key:
                    awaits_replay = True
                    continue
                else:
                    result = self._scheduler.run(ticket, partial(self._apply_one, ticket, command))
                    self.answers[ticket] = {"result": result}
                    blocked = time.perf_counter() > deadline
            except Unfinished:
                blocked = True
                continue
            except TryAgain:  # the host wants to move the workspace, but earlier answers must be delivered first
                if self.answers or immediate:
                    break
                raise
            except Exception as error:
                self.answers[ticket] = failure(error)
            if not self._scheduler.is_busy:
                self._workspace.untouched = False
        return immediate

    def take_answers(self) -> Answers:
        answers, self.answers = self.answers, {}
        return answers

    def _set_pace(self, ticket: int, command: Command, is_overtaking: bool) -> object:
        if not self._scheduler.is_busy:
            self._scheduler.drop()
        if is_overtaking:
            self._overtakers[ticket] = command
        else:
            self._overtakers.clear()
        return command.apply(self._workspace)

    def _apply_one(self, ticket: int, command: Command) -> object:
        """A Pause that overtook this command is applied again after it, so that the order holds."""
        try:
            with self._guard():
                return command.apply(self._workspace)
        finally:
            self._overtakers = {later: pacing for later, pacing in self._overtakers.items() if later > ticket}
            for pacing in self._overtakers.values():
                pacing.apply(self._workspace)
