"""The recorder gathers news for the monitor, and obeys the user's orders between two steps.

It knows no framework. A framework's listener tells it of each step, and each of its entries is `guarded`.
"""

import atexit
import os
import sys
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from math import isfinite
from typing import Any, Protocol

import numpy as np

from nablab.watch.messages import Clue, Controls, Invitation, Kind, Look, News, Trial
from nablab.watch.recorder.copies import Copies, Restore
from nablab.watch.recorder.intercepting import Undo
from nablab.watch.recorder.link import Link
from nablab.watch.recorder.schedule import LOOK_SECONDS, Schedule
from nablab.watch.recorder.trials import Copy, try_cures, unnoticed

POLL_SECONDS, ANSWER_SECONDS = 0.05, 5.0
MOST_FAULTS, MOST_WAITING, MOST_NAMES = 5, 10_000, 64


class Training(Protocol):
    """What the recorder needs of a framework's training."""

    has_rivals: bool

    @property
    def can_try(self) -> bool: ...

    def copy_for_trials(self) -> Copy: ...

    def state_bytes(self) -> int: ...

    def copy_state(self) -> Restore: ...

    def numbers(self, tensors: list[Any]) -> list[float]:
        """Read single numbers that may still be on a device. Only a look waits for a device."""

    def on_rate_change(self) -> None: ...

    def on_nan(self) -> None:
        """Look for the cause of a loss that was read late, and is not finite."""


class Recorder:
    def __init__(self, invitation: Invitation) -> None:
        self.invitation, self.undos = invitation, list[Undo]()
        self.is_on = self.is_looking = True  # a look lasts from the end of one step to the end of the next
        self.is_deaf = False  # nablab's own calls of the framework are not the script's
        self.is_in_keras = False  # nor are Keras's calls of PyTorch
        self.training: Training | None = None
        self._on_end: Callable[[], None] = lambda: None
        self._models = 0
        self.step = self.since = 0
        self.clues: dict[Kind, Clue] = {}
        self.controls, self.schedule = Controls(), Schedule()
        self.copies = Copies(invitation.memory_mb * 1_000_000)
        self.wants_plane = False
        self._notes: dict[str, None] = {}
        self._trials: list[Trial] = []
        self._losses: deque[tuple[int, Any]] = deque(maxlen=MOST_WAITING)
        self._values: deque[tuple[str, int, Any]] = deque(maxlen=MOST_WAITING)
        self._names: set[str] = set()
        self._link: Link | None = None
        self._faults, self._polled, self._sent, self._process = 0, 0.0, 0.0, 0
        self._answer: Any = None
        self._takes_one_step = False

    def guarded(self, listener: Callable[..., None]) -> Callable[..., None]:
        """Make a listener that no fault can escape from."""

        def guard(*arguments: Any, **options: Any) -> None:
            if self.is_on and not self.is_deaf:
                try:
                    listener(*arguments, **options)
                except Exception as error:
                    self._on_fault(error)

        return guard

    @contextmanager
    def measuring(self) -> Iterator[None]:
        """Surround work that is costly, or that calls the framework. A fault loses only that piece of work."""
        started, was_deaf, self.is_deaf = (time.perf_counter(), time.process_time()), self.is_deaf, True
        try:
            with np.errstate(all="ignore"):
                yield
        except Exception as error:
            self._on_fault(error)
        finally:
            self.is_deaf = was_deaf
            if not was_deaf:  # on a busy machine, the time that other programs took is not the cost of a look
                self.schedule.spent += min(time.perf_counter() - started[0], time.process_time() - started[1])

    def begin(self, training: Training, on_end: Callable[[], None]) -> None:
        """Start to record a model. It takes the place of any earlier one."""
        if not self._link:
            self._link, self._process, self.schedule = Link(self.invitation), os.getpid(), Schedule()
            atexit.register(self.end)  # this is later than the framework's own, and so it runs earlier
        self.send()
        self.training, self._on_end, self._models = training, on_end, self._models + 1
        self.clues = {kind: clue for kind, clue in self.clues.items() if clue.is_certain and kind != "diverged"}
        self.copies.clear()
        self.controls.rate_factor = 1.0
        self._on_change()

    def on_fork(self) -> None:
        """A child of a process that trains, such as a data loader's worker, must leave the link alone."""
        if self._link:
            self.stop()

    def stop(self) -> None:
        """The listeners stay in place and do nothing, since one of them may be running now."""
        self.is_on = self.is_looking = False
        self.controls = Controls()
        self.copies.clear()
        if self._link:
            self._link.close()

    def report(self, clue: Clue | None) -> None:
        """Keep the first clue of each kind, unless a certain one follows."""
        if clue and (clue.kind not in self.clues or clue.is_certain > self.clues[clue.kind].is_certain):
            self.clues[clue.kind] = replace(clue, step=clue.step or self.step + 1)

    def revise(self, kind: Kind, clue: Clue | None) -> None:
        """Replace or withdraw a clue. It keeps the step at which it was first seen."""
        earlier = self.clues.pop(kind, None)
        self.report(clue and replace(clue, step=earlier.step if earlier else 0))

    def note_rate(self, clue: Clue | None) -> None:
        """A warm-up, or the user, may bring an unusual rate into the usual range."""
        for kind in ("lr_too_high", "lr_too_low"):
            self.revise(kind, clue if clue and clue.kind == kind and self.controls.rate_factor == 1 else None)

    def note(self, words: str) -> None:
        self._notes[words] = None

    def log(self, name: str, value: Any, step: int | None = None) -> None:
        """The value is a number, or a tensor that holds one."""
        if name in self._names or len(self._names) < MOST_NAMES:
            self._names.add(name)
            self._values.append((name, self.step if step is None else step, value))

    def on_nan(self, step: int) -> None:
        """A listener that could examine the step has reported more by now."""
        message = f"Diverged at step {step:,}: the loss became NaN or infinite. Its first layer could not be seen."
        self.report(Clue("diverged", message, "", "", step=step))
        self.controls.is_paused |= self.invitation.pause_on_nan and not self.controls.refusal
        self.send()

    def keep_copy(self) -> None:
        training = self.training
        if not training or self.controls.refusal or not self.copies.is_due(self.step):
            return
        if not self.copies.add(self.step, size := training.state_bytes(), training.copy_state):
            self.note(f"There is no going back: a copy takes {size / 1e6:,.0f} MB, which is over --memory-mb.")

    def count_step(self, loss: Any, steps: int = 1) -> None:
        """`loss` is None if the step had none."""
        self.step += steps
        if loss is not None:
            self._losses.append((self.step, loss))

    def end_step(self, loss: Any, look: Look | None, steps: int = 1) -> None:
        """A step that the recorder was looking at brings its look."""
        self.count_step(loss, steps)
        now = time.perf_counter()
        if self.is_looking:
            with self.measuring():
                if look:
                    look.rate_factor = self.controls.rate_factor
                self.send(look)
                if look and all(isfinite(layer.update_ratio) for layer in look.layers):
                    self.keep_copy()
            self.schedule.after_look()
        self.is_looking = self.is_on and self.schedule.is_next_due(steps, now)
        # A large model's looks are far apart. Its losses go on meanwhile, but less often if they are on a device.
        if not self.is_looking and now > self._sent + LOOK_SECONDS * (1 if type(loss) is float else 5):
            self.send()
        if self.is_on and (now > self._polled + POLL_SECONDS or self.controls.is_paused):
            self._polled = now
            self._obey_orders()

    def send(self, look: Look | None = None, question: Any = None) -> None:
        if not (self._link and self.training):
            return
        losses, values = list(self._losses), list(self._values)
        self._losses.clear()
        self._values.clear()
        numbers = self.training.numbers([entry[-1] for entry in (*losses, *values)])
        self.controls.copies, self.controls.can_try = sorted(self.copies), self.training.can_try
        news = News(
            self.step, self.since, self._models, look=look, clues=list(self.clues.values()), notes=list(self._notes)
        )
        news.losses = [(step, number) for (step, _), number in zip(losses, numbers, strict=False)]
        news.values = [(*entry[:2], number) for entry, number in zip(values, numbers[len(losses) :], strict=True)]
        news.trials, news.controls, news.has_rivals = self._trials, self.controls, self.training.has_rivals
        news.question, self._sent = question, time.perf_counter()
        self._link.send(news)
        if "diverged" not in self.clues and (bad := [step for step, loss in news.losses if not isfinite(loss)]):
            self.training.on_nan()
            self.on_nan(bad[0])

    def ask(self, question: str) -> Any:
        """Return the monitor's answer, or None if it does not come soon."""
        self._answer, deadline = None, time.monotonic() + ANSWER_SECONDS
        self.send(question=question)
        while self._link and self._answer is None and time.monotonic() < deadline:
            for order in self._link.receive(POLL_SECONDS):
                self._obey(**order)
        return self._answer

    def end(self) -> list[dict[str, Any]]:
        """Send the last news, and return the findings. If the training has failed, cures are tried first."""
        findings = None
        if self.is_on and self.training and self._process == os.getpid():
            with suppress(KeyboardInterrupt), self.measuring():
                self.controls.is_paused = False
                self._on_end()
                was_interrupted = isinstance(getattr(sys, "last_value", None), KeyboardInterrupt)
                if not was_interrupted and self.ask("ending"):
                    self._try_cures()
                findings = self.ask("findings")
        self.stop()
        return findings or []

    def _obey_orders(self) -> None:
        """A pause lasts until the user ends it, or until the monitor has gone."""
        assert self._link
        if self.controls.is_paused:
            self.send()
        seconds, spent = 0.0, self.schedule.spent  # what the user orders is not the cost of a look
        while self.is_on and (not seconds or (self.controls.is_paused and not self._takes_one_step)):
            for order in self._link.receive(seconds):
                with self.measuring():
                    self._obey(**order)
                    self.send()
            seconds, self.schedule.spent = LOOK_SECONDS, spent
        self.is_looking |= self.is_on and self._takes_one_step
        self._takes_one_step = False

    def _obey(self, order: str, value: Any = None) -> None:
        assert self.training
        match order:
            case "answer":
                self._answer = value
            case "plane":
                self.wants_plane = value
            case _ if self.controls.refusal:
                pass
            case "pause":
                self.controls.is_paused = value
            case "step":
                self.controls.is_paused = self._takes_one_step = True
            case "rate":
                self.controls.rate_factor = value
                self.training.on_rate_change()
                self._on_change()
            case "go_back" if value in self.copies:
                self.send()
                self.copies.go_back(value)
                self.step, self.controls.is_paused = value, True
                self.clues = {
                    kind: clue for kind, clue in self.clues.items() if clue.step <= value or clue.is_certain
                }
                self.clues.pop("diverged", None)
                self._on_change()
            case "try":
                self._try_cures()

    def _on_change(self) -> None:
        self.since, self._trials, self.is_looking = self.step, [], True
        self.schedule.restart()

    def _try_cures(self) -> None:
        if self.training and self.training.can_try:
            try:
                with unnoticed():
                    self._trials = try_cures(self.training.copy_for_trials(), self.clues, max(self.step, 1))
                if not self._trials:
                    self.note("No cure was tried: a copy of this model is too slow on the processor.")
            except Exception as error:  # the copy runs the user's code, outside the user's loop
                self.note(f"No cure was tried: a copy of the model could not be trained ({error!r:.120}).")

    def _on_fault(self, error: Exception) -> None:
        self._faults += 1
        if isinstance(error, ConnectionError | TimeoutError):
            self.stop()
            return
        place = traceback.extract_tb(error.__traceback__)[-1]
        self.note(f"nablab lost a measurement to a fault of its own: {error!r:.160} in {place.name}.")
        if self._faults >= MOST_FAULTS:
            self.note(f"After {MOST_FAULTS} faults, nablab stopped watching at step {self.step:,}.")
            with suppress(Exception):
                self.send()
            self.stop()
