"""A network's buffers take time to build and memory to keep, so networks are reused within a budget."""

import weakref
from functools import partial

import numpy as np

from nablab_engine.arrays import CHUNK_VALUES
from nablab_engine.nn.architecture import Architecture
from nablab_engine.nn.network import Network, Vectors

SMALL_BYTES = 10_000_000  # a network up to this size stays with its owner
OWNER_BYTES, OWNER_NETWORKS = 16_000_000, 8  # one owner keeps at most this much in small networks
SHARED_BYTES = 80_000_000  # larger networks share this much in a process, unless one alone takes more
FEWEST_ROWS, LARGEST_CHUNK_VALUES = 32, 2_000_000


def evaluation_rows(architecture: Architecture) -> int:
    """Say how many examples to evaluate at once. It is enough to be efficient, unless each one is very large."""
    fewest = min(FEWEST_ROWS, max(LARGEST_CHUNK_VALUES // architecture.values, 1))
    return max(CHUNK_VALUES // architecture.values, fewest)


class Networks(dict[int, Network]):
    """One owner's networks by batch size, each built when it is first asked for.

    A network holds nothing that must be kept, so dropping one costs only the time to build it again.
    """

    def __init__(
        self,
        architecture: Architecture,
        vectors: Vectors,
        training: bool,
        random: np.random.Generator | None = None,
    ) -> None:
        self._build = partial(Network, architecture, vectors, training=training, random=random)
        self._example_bytes = architecture.floats_per_example * vectors.weights.itemsize

    def __missing__(self, batch: int) -> Network:
        self._make_room(batch)
        return self.keep(batch, self._build(batch))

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
