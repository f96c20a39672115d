"""How much memory a network's buffers take, and keeping networks for reuse within a budget."""

import weakref
from math import prod
from typing import TYPE_CHECKING

import numpy as np

from nablab_engine.arrays import CHUNK_VALUES
from nablab_engine.nn.blueprint import KERNEL, Blueprint
from nablab_engine.nn.network import Network, Vectors, activation_of

if TYPE_CHECKING:
    from nablab_engine.recipe import Model

SMALL_BYTES = 10_000_000  # a network up to this size stays with its owner
OWNER_BYTES, OWNER_NETWORKS = 16_000_000, 8  # the most that one owner keeps of those
SHARED_BYTES = 80_000_000  # larger networks share this much in a process, unless one alone takes more
FEWEST_ROWS, LARGEST_CHUNK_VALUES = 32, 2_000_000


def floats_per_example(blueprint: Blueprint, model: "Model") -> int:
    """The most that a network in training holds for each example. A signal is two arrays: values and gradients."""
    shape = blueprint.input_shape
    held, temporary = prod(shape) * (7.0 if blueprint.input_norm else 3.0), 0.0
    for number, plan in enumerate(blueprint.layers, 1):
        size, channels = prod(plan.shape), shape[0]
        shape, held = plan.shape, held + 2 * size
        if number == len(blueprint.layers):
            temporary = max(temporary, 8 * size)  # for the targets and the loss
            break
        extra = activation_of(model, number).extra_arrays
        held += size * (3 + extra + (3 if plan.norm else 0))
        handed_on = size
        if plan.is_conv:
            _, height, width = plan.shape
            # Patches of the input, and of the arriving gradient if that goes any further.
            patched = channels + plan.units * (number > 1 or model.input_norm)
            held += KERNEL * patched * (height + 2) * width + (2 * height * width if plan.norm else 0)
            if model.pool != "none":
                held, handed_on = held + 1.5 * size, size // 4
            if number == len(model.conv) and model.global_pool != "none":
                held, handed_on = held + handed_on, plan.units
        elif model.residual:
            held += 2 * size
        held += 3 * handed_on if model.dropout else 0
        pools_by_max = plan.is_conv and (model.pool == "max" or model.global_pool == "max")
        temporary = max(
            temporary, size * (3 if extra else 2 if plan.norm or model.dropout else 1.25 * pools_by_max)
        )
    return int(held + temporary)


def evaluation_rows(blueprint: Blueprint) -> int:
    """How many examples are evaluated at once: enough to be efficient, unless each one is very large."""
    fewest = min(FEWEST_ROWS, max(LARGEST_CHUNK_VALUES // blueprint.values, 1))
    return max(CHUNK_VALUES // blueprint.values, fewest)


class Networks(dict[int, Network]):
    """One owner's networks by batch size, each built when it is first asked for.

    A network holds nothing that must be kept, so dropping one costs only the time to build it again.
    """

    def __init__(
        self, blueprint: Blueprint, model: "Model", vectors: Vectors, dropout: np.random.Generator | None = None
    ) -> None:
        self._blueprint, self._model, self._vectors, self._dropout = blueprint, model, vectors, dropout
        self._example_bytes = floats_per_example(blueprint, model) * vectors.weights.itemsize

    def __missing__(self, batch: int) -> Network:
        self._make_room(batch)
        return self.keep(batch, Network(self._blueprint, self._model, self._vectors, batch, self._dropout))

    def keep(self, batch: int, network: Network) -> Network:
        if batch not in self:
            self._make_room(batch)
            self[batch] = network
            if (size := batch * self._example_bytes) > SMALL_BYTES:
                LARGE.append((weakref.ref(self), batch, size))
        return network

    def _make_room(self, batch: int) -> None:
        if (size := batch * self._example_bytes) > SMALL_BYTES:
            drop_large(keep_bytes=SHARED_BYTES - size)
            return
        small = [kept for kept in self if kept * self._example_bytes <= SMALL_BYTES]
        while len(small) >= OWNER_NETWORKS or (sum(small) + batch) * self._example_bytes > OWNER_BYTES:
            del self[small.pop(0)]


# Each large network's owner, batch size and bytes, the oldest first.
LARGE: list[tuple[weakref.ref[Networks], int, int]] = []


def drop_large(keep_bytes: int) -> None:
    LARGE[:] = [entry for entry in LARGE if entry[0]() is not None]
    while LARGE and sum(size for _, _, size in LARGE) > keep_bytes:
        reference, batch, _ = LARGE.pop(0)
        if owner := reference():
            del owner[batch]
