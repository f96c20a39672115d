"""Applying a page's commands in order, while those that set only the pace never wait."""

import time
from functools import partial
from typing import Any

from nablab.hosting.quotas import TooHeavy, checking
from nablab.hosting.suspending import Scheduler, Unfinished
from nablab.protocol.registry import parse
from nablab.protocol.wire import failure
from nablab.workspace.commands import Command
from nablab.workspace.commands.clock import Pause, Play, SetSpeed
from nablab.workspace.workspace import Workspace

Answers = dict[int, dict[str, Any]]  # by ticket
OF_THE_PACE = (Play, Pause, SetSpeed)  # they touch no run, so they are safe while work on one is suspended
COMMAND_SECONDS = 0.022


class Inbox:
    def __init__(self, workspace: Workspace, scheduler: Scheduler) -> None:
        self._workspace, self._scheduler = workspace, scheduler
        self.answers: Answers = {}  # these wait for the frame that shows their effect
        self._overtakers: dict[int, Command] = {}

    def obey(self, commands: dict[int, dict[str, Any]]) -> Answers:
        """Do what can be done now; the rest is asked again next turn. Returns the answers that need not wait."""
        prompt: Answers = {}
        deadline, held_up = time.perf_counter() + COMMAND_SECONDS, False
        commands = {ticket: message for ticket, message in commands.items() if ticket not in self.answers}
        # A Pause is answered before suspended work goes on.
        blocked = self._scheduler.is_busy and any(message.get("type") == "pause" for message in commands.values())
        for ticket, message in commands.items():
            fields = dict(message)
            try:
                command = parse(Command, fields.pop("type", None), fields)
                if isinstance(command, OF_THE_PACE):
                    prompt[ticket] = {"result": self._set_pace(ticket, command, is_overtaking=blocked)}
                elif blocked:
                    continue
                elif command.waits and (held_up or self._workspace.active.goals) and ticket != self._scheduler.key:
                    held_up = True
                    continue
                else:
                    result = self._scheduler.run(ticket, partial(self._apply, ticket, command))
                    self.answers[ticket] = {"result": result}
                    blocked = time.perf_counter() > deadline
            except Unfinished:
                blocked = True
                continue
            except TooHeavy:
                if self.answers or prompt:  # they and their effects are delivered before the move
                    break
                raise
            except Exception as error:
                self.answers[ticket] = failure(error)
            if not self._scheduler.is_busy:
                self._workspace.untouched = False
        return prompt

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

    def _apply(self, ticket: int, command: Command) -> object:
        """A Pause that overtook this command is applied again after it, so that the order holds."""
        try:
            with checking(self._workspace):
                return command.apply(self._workspace)
        finally:
            self._overtakers = {later: pacing for later, pacing in self._overtakers.items() if later > ticket}
            for pacing in self._overtakers.values():
                pacing.apply(self._workspace)
