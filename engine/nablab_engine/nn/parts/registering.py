"""Adding a user's part to the engine's tables. Recipes then know it by name, and never hold its code."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.errors import PartError
from nablab_engine.nn.activations import ACTIVATIONS
from nablab_engine.nn.initialisers import INITIALISERS, Initialiser, Shape
from nablab_engine.nn.losses import LOSSES
from nablab_engine.nn.optimisers import OPTIMISERS
from nablab_engine.nn.parts import checks
from nablab_engine.nn.parts.adapters import Differentiable, OwnActivation, OwnLoss, OwnOptimiser, optimiser_results
from nablab_engine.nn.parts.calling import Guarded
from nablab_engine.schema import PART_NAME

TABLES: dict[str, dict[str, Any]] = {
    "activation": ACTIVATIONS,
    "loss": LOSSES,
    "initialiser": INITIALISERS,
    "optimiser": OPTIMISERS,
}
BUILT_IN = {part: {"auto", *table} for part, table in TABLES.items()}
REGISTERED: list[tuple[str, str]] = []  # the kind and name of each registration
MOST_MEMORY = 4
SYMBOLS = ("g", "rate", "t", "w", "step", "decay", "norm", "limit")  # the microscope has its own use for these
FLAT = 0.1  # a slope below this share of the steepest counts as flat


@np.errstate(all="ignore")
def register_activation(name: str, f: Callable[[Floats], Any], slope: Callable[[Floats], Any]) -> None:
    """Add the activation `f(z)`, whose derivative is `slope(z)`. Both act on each value of an array alone."""
    code = differentiable(title_of("activation", name), f, slope)
    checks.check_finite(code.f, checks.SUMS)
    checks.check_function(code.f, code.slope, checks.SUMS)
    define("activation", name, OwnActivation, code=code, **flat_parts(code.slope))


@np.errstate(all="ignore")
def register_loss(
    name: str, f: Callable[[Floats, Floats], Any], slope: Callable[[Floats, Floats], Any], chances: bool = False
) -> None:
    """Add the loss `f(p, y)` of each prediction p, whose derivative by p is `slope(p, y)`.

    With `chances`, the loss is only for classes: p lies between 0 and 1, and y is 0 or 1.
    """
    code = differentiable(title_of("loss", name), f, slope)
    checks.check_finite(code.f, checks.CHANCES)
    checks.check_function(code.f, code.slope, checks.CHANCES)
    if not chances:
        try:
            checks.check_slope(code.f, code.slope, checks.VALUES)
        except PartError as error:
            raise PartError(f"{error}. If the loss is only for p between 0 and 1, pass chances=True") from None
    rules = f"{name}({{p}}, {{y}})", f"{name}′({{p}}, {{y}})"
    define("loss", name, OwnLoss, code=code, rules=rules, takes_chances=chances, power=power_of(code.f))


@np.errstate(all="ignore")
def register_initialiser(name: str, draw: Callable[[np.random.Generator, Shape], Any]) -> None:
    """Add `draw(rng, shape)`, which returns a layer's starting weights. The shape is (inputs, units)."""
    code = Guarded(title_of("initialiser", name), draw)

    def pattern(rng: np.random.Generator, shape: Shape) -> Floats:
        weights = code.as_array(code.result(rng, shape), shape).astype(float)
        if not np.isfinite(weights).all():
            raise PartError(f"{code.title} gives {weights[~np.isfinite(weights)][0]} for the shape {shape}")
        return weights

    for shape in ((2, 8), (8, 8), (8, 1)):
        first, again = (pattern(np.random.default_rng(0), shape) for _ in range(2))
        if not np.array_equal(first, again):
            raise PartError(f"{code.title} should take its random numbers from rng, so that a seed repeats a run")
    INITIALISERS[name] = Initialiser(name, pattern, lambda *sizes: 1, is_predictable=False)
    REGISTERED.append(("initialiser", name))


@np.errstate(all="ignore")
def register_optimiser(name: str, step: Callable[..., Any], usual_rate: float = 0.01) -> None:
    """Add `step(g, rate, t, *memory)`, which returns what to subtract from the weights, and then the new memory.

    Each further parameter without a default is an array that it remembers, which starts at zero.
    """
    code = Guarded(title_of("optimiser", name), step)
    memory = memory_of(code)
    if not (isinstance(usual_rate, int | float) and 0 < usual_rate <= 1e6):
        raise PartError(f"usual_rate should be a number above 0, up to a million; got {usual_rate!r:.60}")
    g = np.array([1.0, -1.0, 0.1, -0.1, 10.0, -10.0, 0.0])
    moved, again = (total_step(code, g, usual_rate, len(memory)) for _ in range(2))
    for at in np.flatnonzero(~np.isfinite(moved))[:1]:
        raise PartError(f"{code.title} gives a step of {moved[at]} where the gradient is {g[at]:g}")
    if not np.array_equal(moved, again):
        raise PartError(f"{code.title} should give the same steps each time, so that a run can be replayed")
    if moved @ g < 0:
        raise PartError(
            f"{code.title} goes uphill: where the gradient stays 1, its steps add up to {moved[0]:.6g}. "
            "The step is subtracted from the weights, so it should have the gradient's sign"
        )
    rescales = not np.allclose(total_step(code, 2 * g, usual_rate, len(memory)), 2 * moved)
    define(
        "optimiser", name, OwnOptimiser, code=code, moment_names=memory, usual_rate=usual_rate, rescales=rescales
    )


def title_of(part: str, name: str) -> str:
    """Check a part's name, and return what messages call it."""
    if not (isinstance(name, str) and PART_NAME.fullmatch(name)):
        raise PartError(f"a name is a letter and then up to 29 letters, digits or underscores; got {name!r:.60}")
    if name.lower() in BUILT_IN[part]:
        raise PartError(f"{name} is a built-in {part}, which cannot be replaced; choose a name such as my_{name}")
    return f"your {part} {name}"


def differentiable(title: str, f: Callable[..., Any], slope: Callable[..., Any]) -> Differentiable:
    return Differentiable(Guarded(title, f), Guarded(f"the slope of {title}", slope))


def define(part: str, name: str, base: type, **attributes: object) -> None:
    """A name that is registered again keeps its class. So a run whose code failed goes on with the mended code."""
    kind = TABLES[part].setdefault(name, type(name, (base,), {"label": name}))
    for attribute, value in attributes.items():
        setattr(kind, attribute, value)
    REGISTERED.append((part, name))


def flat_parts(slope: Guarded) -> dict[str, object]:
    """Find out whether an activation's units can die, as a ReLU's do, or saturate, as a tanh's do."""
    z = np.linspace(-12, 12, 2401)
    size = np.abs(slope(z[None])[0])
    is_steep = size > FLAT * size.max()
    can_die = is_steep[z >= 1].all() and not is_steep[z <= -3].any() and (size[z <= -1] < size.max() / 2).all()
    reach = np.abs(z[is_steep]).max(initial=0)
    return {"can_die": bool(can_die), "saturates_beyond": float(reach) if 0 < reach < z[-1] else None}


def power_of(f: Guarded) -> int:
    """Find how the loss follows the target's units. If it follows no rule, it stays in the scaled units."""
    p, y = checks.VALUES.values()
    return next((power for power in (1, 2, 3, 4) if np.allclose(f(2 * p + 1, 2 * y + 1), 2**power * f(p, y))), 0)


def memory_of(code: Guarded) -> tuple[str, ...]:
    try:
        parameters = list(inspect.signature(code.function).parameters.values())
    except ValueError:  # it is written in C
        parameters = []
    names = [each.name for each in parameters if each.default is each.empty and each.kind is not each.VAR_KEYWORD]
    memory = tuple(names[3:])
    if not 3 <= len(names) <= 3 + MOST_MEMORY:
        raise PartError(f"{code.title} should take g, rate, t and up to {MOST_MEMORY} arrays to remember")
    for symbol in set(memory) & set(SYMBOLS):
        raise PartError(f"{code.title}: every parameter after the third is memory, and none may be called {symbol}")
    return memory


def total_step(code: Guarded, g: Floats, rate: float, arrays: int) -> Floats:
    """Add up the first few steps down a steady gradient."""
    total, memory = np.zeros_like(g), [np.zeros_like(g)] * arrays
    for t in range(1, 6):
        step, *memory = optimiser_results(code, g, rate, t, memory)
        total += step
    return total
