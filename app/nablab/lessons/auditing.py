"""Checking that a recipe accounts for a run's weights, on a machine that rounds differently.

A long replay proves nothing there, since training can grow a rounding error into another result. So each state of
a trail is compared with a short replay from the one before. If the two are not close, the replay is repeated with
noise that is far larger than rounding. Only a gap that this noise comes nowhere near is held against the run.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import inf
from typing import Literal, get_args

import numpy as np

from nablab.lessons.replaying import replay, restores_best, start_of
from nablab_engine import Run
from nablab_engine.arrays import Floats
from nablab_engine.randomness import Stream
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.evaluation import Evaluator
from nablab_engine.training.loop import TrainingLoop
from nablab_engine.training.setup import Setup
from nablab_engine.training.state import Best, State

Verdict = Literal["confirmed", "chaotic", "odd", "unexplained"]
# These three are shares of the distance that the weights move in a stretch.
CLOSE = 0.1  # a smaller gap needs no explanation
LOOSE = 0.5  # a larger gap confirms nothing, even if noise explains it
CALM = 0.1  # if noise makes a larger gap, an honest run can take a spike that no replay takes
MARGIN = 5  # a gap is explained if it is at most this many times the largest that noise makes
OUTLIER = 2  # a loose gap that is more than this many times as large must bring no gain
GAIN = 0.98  # a gain is a validation loss below this share of every replay's
LEARNT = 0.95  # a network whose loss is above this share of chance may be dead, and driven by rounding alone
FOREIGN = 0.7  # weights this far away, as a share of their size, do not work if a spike put them there
MOST_ODD = 2  # spikes are rare, whereas another seed or setting shows in every stretch
# The noise is a share of each weight, and float32 rounds at 6e-8. Each draw is tried with both signs, so that one
# of the two falls on the other side of any close decision.
SIZES = [1e-5] * 2 + [1e-4] * 6
NOISES = [(draw, sign * size) for draw, size in enumerate(SIZES) for sign in (1, -1)]


class OutOfTime(Exception):
    """The replays have used up their time."""


@dataclass(frozen=True)
class Stretch:
    start: int
    end: int
    verdict: Verdict


@steady_arithmetic()
def audit(run: Run, trail: Sequence[State], seconds: float = inf) -> list[Stretch]:
    """Check each stretch in turn, up to the first that is unexplained. It may raise `OutOfTime`."""
    deadline, found = time.process_time() + seconds, list[Stretch]()
    for start, end in pairwise([start_of(run), *trail]):
        verdict = Comparison(run, start, end, deadline).judge()
        if verdict == "odd" and sum(stretch.verdict == "odd" for stretch in found) == MOST_ODD:
            verdict = "unexplained"
        found.append(Stretch(start.step, end.step, verdict))
        if verdict == "unexplained":
            break
    return found


def shake(weights: Floats, size: float, random: np.random.Generator) -> None:
    weights *= 1 + size * random.standard_normal(len(weights), np.float32)


class Comparison:
    """It compares the state at the end of a stretch with replays from its start."""

    def __init__(self, run: Run, start: State, end: State, deadline: float) -> None:
        self._run, self._start, self._end, self._deadline = run, start, end, deadline
        self._is_weight = run.setup.architecture.weight_mask().astype(bool)
        self._needs_best = restores_best(run, since=start.applied)

    def judge(self) -> Verdict:
        """Rounding can decide which weights are best, and whether to restore them. So either choice is accepted."""
        verdicts = []
        for best_loss in (None, -inf, inf) if self._needs_best else (None,):
            verdicts.append(self._verdict(best_loss))
            if verdicts[-1] in ("confirmed", "chaotic"):
                break
        return min(verdicts, key=get_args(Verdict).index)

    def _verdict(self, best_loss: float | None) -> Verdict:
        replays = [plain := self._replay(best_loss)]
        gaps, moves = self._distances(self._end, plain), self._distances(self._start, plain)
        if not (is_far := gaps > CLOSE * moves).any():
            return "confirmed"
        sizes = np.array([distance(part, np.zeros_like(part)) for part in self._parts(plain)])
        moves += 10 * max(SIZES) * sizes  # weights that have settled move by less than the noise does
        spreads, is_loose = np.zeros_like(gaps), gaps[0] > LOOSE * moves[0]
        for draw, noise in NOISES:
            replays.append(self._replay(best_loss, noise, draw))
            spreads = np.maximum(spreads, self._distances(replays[-1], plain))
            is_explained = (gaps <= MARGIN * spreads)[is_far].all()
            if is_explained and not (is_loose and gaps[0] > OUTLIER * spreads[0]):
                return "chaotic" if is_loose else "confirmed"

        setup = self._run.first_setup.changed(self._run.settings_log[self._end.applied])
        claimed, lowest = self._losses(setup, self._end), np.min([self._losses(setup, each) for each in replays], 0)
        learnt = LEARNT * setup.objective.chance()
        is_other_network = gaps[0] > max(FOREIGN * sizes[0], MARGIN * spreads[0])
        if (claimed < np.minimum(GAIN * lowest, learnt)).any() or (is_other_network and claimed[0] < learnt):
            return "unexplained"
        if is_explained or lowest[0] > learnt:
            return "chaotic"
        return "unexplained" if (spreads <= CALM * moves)[:2].all() else "odd"

    def _replay(self, best_loss: float | None, noise: float = 0, draw: int = 0) -> State:
        """Given `best_loss`, the best weights are taken at the step that the hand-in names, and get that loss."""
        random, claimed = Stream(draw, "noise").at(), self._end.best

        def visit(loop: TrainingLoop) -> None:
            state = loop.state
            if time.process_time() > self._deadline:
                raise OutOfTime
            if noise:
                shake(state.weights, noise, random)
            if best_loss is None:
                if self._needs_best:
                    loop.record(None)
            elif claimed and claimed.step == state.step:
                state.best = Best(state.step, best_loss, state.weights.copy(), state.statistics.copy())
            elif state.best:
                state.best = replace(state.best, loss=best_loss)

        return replay(self._run, self._start, self._end.moment, visit)

    def _losses(self, setup: Setup, state: State) -> Floats:
        """Score the present weights, and the best ones, on the validation rows."""
        best = self._best_of(state)
        states = state, replace(state, weights=best.weights, statistics=best.statistics)
        losses = [Evaluator(setup, each).score(setup.dataset.validation).loss for each in states]
        return np.nan_to_num(losses, nan=inf)

    def _best_of(self, state: State) -> Best | State:
        return state.best if self._needs_best and state.best else state

    def _distances(self, one: State, other: State) -> Floats:
        pairs = zip(self._parts(one), self._parts(other), strict=True)
        return np.array([distance(*pair) for pair in pairs])

    def _parts(self, state: State) -> list[Floats]:
        """Each part is judged alone. Adam moves a bias before batch norm at random, and that must hide nothing."""
        counters = np.array([state.step, state.updates, state.epoch, state.cursor, state.draws, state.drawn_at])
        best = self._best_of(state)
        weights = [each.weights[mask] for each in (state, best) for mask in (self._is_weight, ~self._is_weight)]
        return [*weights, state.statistics, best.statistics, state.moments, counters]


def distance(one: Floats, other: Floats) -> float:
    """A change of optimiser alters the number of moments, and squared gradients may have overflowed."""
    if one.shape != other.shape:
        return distance(one, np.zeros_like(one)) + distance(other, np.zeros_like(other))
    return float(np.linalg.norm(np.nan_to_num(one).astype(np.float64) - np.nan_to_num(other)))
