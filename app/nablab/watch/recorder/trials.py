"""Trying cures on a copy of the model, from its first weights and over batches that the script has used."""

import random
import sys
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from nablab.watch.messages import Kind, Trial

LARGEST_COPY_BYTES = 64_000_000
NO_COPY = "No cure can be tried: that needs one optimiser, a standard loss and one uncompiled model of up to 64 MB."
MOST_STEPS, FEWEST_STEPS = 500, 20
TRIAL_SECONDS, ALL_SECONDS = 1.0, 10.0  # of processor time
BETTER = 0.6  # a cure has worked if it leaves this share of the loss, or less
SHORT_TRAINING = 100  # in fewer steps than this, a usual rate cannot be blamed


@dataclass(frozen=True)
class Cure:
    kind: Kind | None = None
    words: str = "no change"
    rate: float = 1
    length: int = 1
    scales_inputs: bool = False
    scales_targets: bool = False
    redraws: bool = False
    uses_relu: bool = False
    frees: bool = False  # it has no dropout and no weight penalty
    trains_all: bool = False


# Each of these is tried only if the recorder has a clue of its kind.
FOR_A_CLUE = [
    Cure("input_scale", "standardised inputs", scales_inputs=True),
    Cure("target_scale", "standardised targets", scales_targets=True),
    Cure("input_scale", "standardised inputs and targets", scales_inputs=True, scales_targets=True),
    Cure("not_updating", "training every layer", trains_all=True),
    Cure("symmetry", "weights drawn by He's rule", redraws=True),
    Cure("dead_units", "weights drawn by He's rule", redraws=True),
    Cure("exploding", "weights drawn by He's rule", redraws=True),
    Cure("saturated", "weights drawn by He's rule", redraws=True),
    Cure("vanishing", "weights drawn by He's rule", redraws=True),
    Cure("vanishing", "ReLU with weights drawn by He's rule", redraws=True, uses_relu=True),
    Cure("over_regularized", "no dropout or weight penalty", frees=True),
]
LONGER = Cure("too_few_steps", "more steps", length=10)


class Copy(Protocol):
    rate: float
    usual_rate: float  # for its optimiser

    def train(self, cure: Cure) -> Iterator[None]:
        """Start again with a cure. The iterator takes one step each time."""

    def loss_of_chance(self) -> float:
        """Score the copy, on batches that it has not trained on if there are enough."""


def cures_for(copy: Copy, clues: Collection[Kind], steps: int) -> list[Cure]:
    """List the cures, with the likeliest first."""

    def rates(kind: Kind, factors: list[float]) -> list[Cure]:
        return [Cure(kind, f"a rate of {copy.rate * factor:.2g}", rate=factor) for factor in factors]

    to_usual = copy.usual_rate / (copy.rate or np.inf)
    lower = rates("lr_too_high", [0.1, 0.01, min(0.001, to_usual)])
    higher = rates("lr_too_low", [10, max(100, 3 * to_usual)])
    if to_usual > 5:
        general = [*higher, LONGER, *lower]
    elif to_usual < 0.1:
        general = [*lower, LONGER, *higher]
    else:
        general = [LONGER, *lower, *higher] if steps < SHORT_TRAINING else [*lower, *higher, LONGER]
    specific = [cure for cure in FOR_A_CLUE if cure.kind in clues]
    return [cure for cure in specific if "target_scale" in clues or not cure.scales_targets] + general


def try_cures(copy: Copy, clues: Collection[Kind], steps_taken: int) -> list[Trial]:
    """Try the cures until one works. The result is empty if the model is too slow to learn anything in time."""

    def trial(cure: Cure, steps: int, seconds: float) -> tuple[int, float]:
        training = copy.train(cure)
        next(training)  # a first step may compile the model
        done, deadline = 1, time.thread_time() + seconds
        while done < steps and time.thread_time() < deadline:
            done += 1
            next(training)
        return done, float(np.nan_to_num(copy.loss_of_chance(), nan=np.inf, posinf=np.inf))

    if "diverged" in clues:  # the script may have stopped at the overflow, and a cure needs time to show
        steps_taken = max(steps_taken, 2 * SHORT_TRAINING)
    deadline = time.thread_time() + ALL_SECONDS
    steps, unchanged = trial(Cure(), min(steps_taken, MOST_STEPS), TRIAL_SECONDS)
    if steps < min(steps_taken, FEWEST_STEPS):
        return []
    trials = [Trial(None, Cure.words, steps, unchanged, False)]
    for cure in cures_for(copy, clues, steps_taken):
        # More steps than the copy's are no cure unless they are also more than the script's.
        wanted = max(steps * cure.length, MOST_STEPS) if cure.length > 1 else steps
        if wanted < 2 * steps_taken and cure.length > 1:
            continue
        done, loss = trial(cure, wanted, 3 * TRIAL_SECONDS)
        trials.append(Trial(cure.kind, cure.words, done, loss, loss < BETTER * min(unchanged, 1)))
        if trials[-1].has_worked or time.thread_time() > deadline:
            break
    return trials


class Muted:
    """A stream that drops what this thread writes, and passes on what other threads write."""

    def __init__(self, stream: Any) -> None:
        self.stream, self._thread = stream, threading.get_ident()

    def write(self, text: str) -> int:
        return len(text) if threading.get_ident() == self._thread else self.stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


@contextmanager
def unnoticed() -> Iterator[None]:
    """Run the user's model so that it prints nothing, and leaves every random generator as it was."""
    torch = sys.modules.get("torch")
    states = random.getstate(), np.random.get_state(legacy=False), torch and torch.get_rng_state()
    streams = sys.stdout, sys.stderr
    sys.stdout, sys.stderr = map(Muted, streams)
    try:
        yield
    finally:
        sys.stdout, sys.stderr = streams
        random.setstate(states[0])
        np.random.set_state(states[1])
        if torch:
            torch.set_rng_state(states[2])
