"""These classes let a user's plain functions stand where the engine's own parts do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.errors import InputError, PartError
from nablab_engine.nn.activations import Activation
from nablab_engine.nn.heads import Head, clipped
from nablab_engine.nn.losses import Distance
from nablab_engine.nn.optimisers import Optimiser
from nablab_engine.nn.parts.calling import Guarded

SEARCH_ROUNDS, SEARCH_POINTS = 5, 9  # each round narrows the range to a quarter


@dataclass(frozen=True)
class Differentiable:
    f: Guarded
    slope: Guarded


class OwnActivation(Activation):
    code: ClassVar[Differentiable]
    extra_arrays = 2  # a guess at what the user's code holds at one time

    def forward(self) -> None:
        self.a[...] = self.code.f(self.z)

    def slope(self, out: Floats) -> Floats:
        out[...] = self.code.slope(self.z)
        return out


class OwnLoss(Distance):
    code: ClassVar[Differentiable]
    takes_chances: ClassVar[bool]

    def __init__(self, head: Head) -> None:
        super().__init__(head)
        if self.takes_chances and head.bounds != (0, 1):
            raise InputError(f"train.loss: {self.label} needs probabilities; this output is {head.label}")

    def penalty(self, p: Floats, y: Floats) -> Floats:
        return self.code.f(clipped(p) if self.takes_chances else p, y)

    def slope(self, p: Floats, y: Floats) -> Floats:
        """A chance can round to 0 or 1, so it is clipped. The penalty is flat out there."""
        if self.takes_chances:
            return self.code.slope(clipped(p), y) * (clipped(p) == p)
        return self.code.slope(p, y)

    def best_guess(self, y: Floats, weights: Floats) -> Floats:
        """Search for it, since it need not be the mean. With several outputs the mean stands in."""
        if len(y) > 1:
            return super().best_guess(y, weights)
        low, high = y.min(), y.max()
        for _ in range(SEARCH_ROUNDS):
            guesses = np.linspace(low, high, SEARCH_POINTS)
            losses = [self.penalty(np.full_like(y, guess), y)[0] @ weights for guess in guesses]
            best = int(np.argmin(np.nan_to_num(losses, nan=np.inf)))
            low, high = guesses[max(best - 1, 0)], guesses[min(best + 1, SEARCH_POINTS - 1)]
        return np.full((1, 1), guesses[best], y.dtype)


class OwnOptimiser(Optimiser):
    code: ClassVar[Guarded]

    def step(self, g: Floats, rate: float, t: int) -> Floats:
        if len(self.moments) != len(self.moment_names):
            raise PartError(f"{self.code.title} has had other memory since this run began, so start a new run")
        results = optimiser_results(self.code, g, rate, t, self.moments)
        for kept, result in zip((self.out, *self.moments), results, strict=True):
            kept[...] = result
        return self.out


def optimiser_results(code: Guarded, g: Floats, rate: float, t: int, memory: Sequence[Floats]) -> list[Floats]:
    """Return the step, and then the new memory."""
    returned = code.result(g, rate, t, *memory)
    results = returned if isinstance(returned, tuple) else (returned,)
    if len(results) != 1 + len(memory):
        raise PartError(
            f"{code.title} should return the step and then each array that it remembers, "
            f"which makes {1 + len(memory)}; it returned {len(results)}"
        )
    return [code.as_array(result, g.shape) for result in results]
