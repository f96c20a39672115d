"""Working through a large array a little at a time, so that no step needs a second copy of it."""

from collections.abc import Iterator

CHUNK_VALUES = 250_000  # about what fits in the processor's cache


def chunks(rows: int, values_per_row: int) -> Iterator[slice]:
    size = max(CHUNK_VALUES // values_per_row, 1)
    return (slice(start, start + size) for start in range(0, rows, size))
