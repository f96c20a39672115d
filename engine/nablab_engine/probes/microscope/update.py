"""This module shows the arithmetic of the run's next update, and the loss along that update's direction."""

import inspect
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from nablab_engine.nn.optimisers import Optimiser
from nablab_engine.nn.parts.adapters import OwnOptimiser
from nablab_engine.probes.microscope.calculator import compiled
from nablab_engine.probes.microscope.example import Weight
from nablab_engine.training.run import Run
from nablab_engine.training.update import norm_of

# Each of these symbols in an update's rules stands for a setting.
SYMBOLS = {"β": "momentum", "ρ": "rho", "β₁": "beta1", "β₂": "beta2", "ε": "epsilon"}
SYMBOLS |= {"λ₁": "l1", "λ₂": "l2", "decay": "weight_decay", "limit": "clip_norm"}
OCTAVES = 5  # the rate is halved and doubled this many times
AFFORDABLE = 200_000_000  # the whole curve may take this many multiplications, or a few hundredths of a second


@dataclass(frozen=True)
class Assignment:
    """The symbol `name` gets a new value. Its rule uses the values that the symbols had before."""

    name: str
    rule: str
    value: float


@dataclass(frozen=True)
class Update:
    examples: int  # the size of the batch; given["g"] is the mean gradient of these examples
    given: dict[str, float]
    lines: list[Assignment]  # a frozen weight has none


@dataclass(frozen=True)
class LossAlongStep:
    """It holds the next batch's loss before the step, after it, and after the same step at other rates."""

    before: float
    after: float
    rate: float
    rates: list[float]
    losses: list[float]


def rules_of(kind: type[Optimiser]) -> list[tuple[str, str]]:
    """A user's own optimiser has no equations, so each of its results is shown as a call of it."""
    if issubclass(kind, OwnOptimiser):
        call = f"{kind.label}({', '.join(('g', 'rate', 't', *kind.moment_names))})"
        return [(name, f"result {at} of {call}") for at, name in enumerate(("step", *kind.moment_names), 1)]
    return written_rules(kind)


@cache
def written_rules(kind: type[Optimiser]) -> list[tuple[str, str]]:
    """Read the equations that stand beside the lines of an optimiser's `step`, as (symbol, rule)."""
    return re.findall(r"# (\S+) ← (.+)", inspect.getsource(kind.step))


def next_updates(run: Run, weights: Sequence[Weight]) -> list[Update]:
    """Work out each weight's update. The values come from a real step, which is taken on a copy of the state."""
    state, train = run.state, run.settings.train
    rate, trainer = run.settings.train.rate_at(state.steps_trained), run.step_on_copy()
    updater, optimiser, after = trainer.updater, trainer.updater.optimiser, trainer.state
    gradient = updater.whole_gradient(trainer.gradient, state.weights)
    shared = {symbol: getattr(train, setting) for symbol, setting in SYMBOLS.items()}
    shared |= {"rate": rate, "t": after.updates, "norm": norm_of(gradient) if train.clip_norm else 0.0}

    def update_at(at: int) -> Update:
        given = shared | {"w": state.weights.item(at), "g": trainer.gradient.item(at)}
        given |= dict(zip(optimiser.moment_names, state.moments[:, at].tolist(), strict=True))

        lines, penalised = [], updater.penalised[at] > 0
        if train.l2 and penalised:
            lines.append(Assignment("g", "g + 2 × λ₂ × w", gradient.item(at)))
        if given["norm"] > train.clip_norm:
            lines.append(Assignment("g", "g × limit / norm", gradient.item(at) * train.clip_norm / given["norm"]))

        results = dict(zip(optimiser.moment_names, after.moments[:, at].tolist(), strict=True))
        results["step"] = optimiser.out.item(at)
        for name, rule in rules_of(type(optimiser)):
            # The optimiser does not keep a value such as m̂, so its rule gives it from those that are kept.
            value = results[name] if name in results else compiled(rule)[1](given | results)
            lines.append(Assignment(name, rule, value))

        rule = "w − rate × decay × w − step" if train.weight_decay and penalised else "w − step"
        rule = f"shrink({rule}, rate × λ₁)" if train.l1 and penalised else rule
        lines.append(Assignment("w", rule, after.weights.item(at)))
        return Update(trainer.network.input.value.shape[1], given, lines if updater.trainable[at] else [])

    return [update_at(weight.position(run.setup)) for weight in weights]


def loss_along_step(run: Run) -> LossAlongStep:
    """Each point is the loss that training would report for this batch, with the same units dropped."""
    state, architecture = run.state, run.setup.architecture
    rate, trainer = run.settings.train.rate_at(state.steps_trained), run.step_on_copy()
    step = trainer.state.weights - state.weights

    def loss_at(multiple: float) -> float:
        trainer.state.become(state)
        if multiple:  # 0 × an infinite step would not be a number
            trainer.state.weights += multiple * step
        return trainer.steps(1).item()

    # The passes of an update cost about as much as thirty more examples.
    points = AFFORDABLE // (architecture.multiplications * run.setup.batch_size + 30 * architecture.parameters)
    each_side = int(np.clip(points // 2, 2, 4 * OCTAVES))
    multiples = [2 ** (OCTAVES * n / each_side) for n in range(-each_side, each_side + 1)]
    losses = [loss_at(multiple) for multiple in multiples]
    return LossAlongStep(loss_at(0), losses[each_side], rate, [rate * multiple for multiple in multiples], losses)
