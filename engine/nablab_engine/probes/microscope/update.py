"""The run's next update: its arithmetic for one weight, and the loss along its direction."""

import inspect
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.nn.optimisers import Optimiser
from nablab_engine.probes.microscope.calculator import compiled
from nablab_engine.probes.microscope.example import Weight
from nablab_engine.training.run import Run
from nablab_engine.training.update import norm_of

# The setting that each symbol of an update's rules stands for.
SYMBOLS = {"β": "momentum", "ρ": "rho", "β₁": "beta1", "β₂": "beta2", "ε": "epsilon"}
SYMBOLS |= {"λ₁": "l1", "λ₂": "l2", "decay": "weight_decay", "limit": "clip_norm"}
OCTAVES = 5  # the rate is halved and doubled this many times
AFFORDABLE = 200_000_000  # multiplications for the whole curve: a few hundredths of a second


@dataclass(frozen=True)
class Line:
    """`name` becomes `value`, by a rule in the symbols as they stand before it."""

    name: str
    rule: str
    value: float


@dataclass(frozen=True)
class Update:
    examples: int  # in the batch, whose mean gradient is the g that is given
    given: dict[str, float]
    lines: list[Line]  # none for a frozen weight
    weights: Floats  # all of them, afterwards


@dataclass(frozen=True)
class Valley:
    """The next batch's loss now, and after the same step at other rates."""

    before: float
    after: float
    rate: float
    rates: list[float]
    losses: list[float]


@cache
def rules_of(kind: type[Optimiser]) -> list[tuple[str, str]]:
    """Read the equations that stand beside the lines of an optimiser's `step`, as (symbol, rule)."""
    return re.findall(r"# (\S+) ← (.+)", inspect.getsource(kind.step))


def next_update(run: Run, weight: Weight) -> Update:
    return next_updates(run, [weight])[0]


def next_updates(run: Run, weights: Sequence[Weight]) -> list[Update]:
    """Every value is read from a real step, taken on a copy of the state."""
    state, train = run.state, run.settings.train
    rate, trainer = run.settings.train.rate_at(run.step - state.drawn_at), run.step_on_copy()
    updater, optimiser, after = trainer.updater, trainer.updater.optimiser, trainer.state
    gradient, new_weights = updater.whole_gradient(trainer.gradient, state.weights), after.weights.copy()
    shared = {symbol: getattr(train, setting) for symbol, setting in SYMBOLS.items()}
    shared |= {"rate": rate, "t": after.updates, "norm": norm_of(gradient) if train.clip_norm else 0.0}

    def update_at(at: int) -> Update:
        given = shared | {"w": state.weights.item(at), "g": trainer.gradient.item(at)}
        given |= dict(zip(optimiser.moment_names, state.moments[:, at].tolist(), strict=True))

        lines, penalised = [], updater.penalised[at] > 0
        if train.l2 and penalised:
            lines.append(Line("g", "g + 2 × λ₂ × w", gradient.item(at)))
        if given["norm"] > train.clip_norm:
            lines.append(Line("g", "g × limit / norm", gradient.item(at) * train.clip_norm / given["norm"]))

        results = dict(zip(optimiser.moment_names, after.moments[:, at].tolist(), strict=True))
        results["step"] = optimiser.out.item(at)
        for name, rule in rules_of(type(optimiser)):
            # The optimiser does not keep a value such as m̂, so its rule gives it from those that are kept.
            value = results[name] if name in results else compiled(rule)[1](given | results)
            lines.append(Line(name, rule, value))

        rule = "w − rate × decay × w − step" if train.weight_decay and penalised else "w − step"
        lines.append(
            Line("w", f"shrink({rule}, rate × λ₁)" if train.l1 and penalised else rule, new_weights.item(at))
        )
        examples = trainer.network.input.value.shape[1]
        return Update(examples, given, lines if updater.trainable[at] else [], new_weights)

    return [update_at(weight.position(run.setup)) for weight in weights]


def valley(run: Run) -> Valley:
    """Each point is the loss that training would report for this batch, with the same units dropped."""
    state, architecture = run.state, run.setup.architecture
    rate, trainer = run.settings.train.rate_at(run.step - state.drawn_at), run.step_on_copy()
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
    return Valley(loss_at(0), losses[each_side], rate, [rate * multiple for multiple in multiples], losses)
