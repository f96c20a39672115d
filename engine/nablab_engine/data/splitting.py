"""Deciding which rows are for training, validation and test."""

from collections.abc import Sequence
from itertools import compress
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nablab_engine.arrays import Floats, Integers, chunks
from nablab_engine.data.source import TRAIN, VALIDATION, Source
from nablab_engine.data.tables.names import listed
from nablab_engine.errors import InputError
from nablab_engine.randomness import Stream
from nablab_engine.yielding import yield_point

QUANTILES = 10
LARGE_GROUP = 0.005  # of its stratum's rows
FEW_PATTERNS = 32
COMMON = 0.1  # of a table's rows


def interleave(labels: Integers, shares: Sequence[float]) -> Integers:
    """Assign each class's rows to the splits in a repeating order, so that new rows never move an earlier one."""
    used = np.flatnonzero(shares)
    # A split takes its k-th row at about the position (k + ½) / share.
    due = (np.arange(len(labels)) + 0.5) / np.asarray(shares)[used, None]
    turns = used[np.argsort(due, axis=None, kind="stable")[: len(labels)] // len(labels)]
    splits = np.empty(len(labels), int)
    for label in np.unique(labels):
        yield_point()
        rows = np.flatnonzero(labels == label)
        splits[rows] = turns[: len(rows)]
    return splits


def assign_splits(source: Source, shares: Sequence[float], seed: int, rules: int = 2) -> Integers:
    """Assign each row a split. Use the source's own, or split by time, or else stratify and keep groups whole.

    Where the source has no groups, identical rows are a group: a copy in validation would inflate the score.
    But the repeats of a few patterns are data, and every split gets its share of each.
    """
    if source.splits is not None and source.groups is None:
        return source.splits
    if source.times is not None:
        return split_by_time(source.times, shares)
    keys = row_hashes(source.inputs) if source.groups is None else source.groups
    _, first, group, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    if source.splits is not None:
        return source.splits[first][group]

    yield_point()
    random = Stream(seed, "split").at()
    is_table = not (source.is_images or source.is_sequences)
    has_labels = source.classes and source.targets.ndim == 1
    labels = source.targets.astype(int) if has_labels else np.zeros(len(group), int)
    may_repeat = rules > 1 and source.groups is None and is_table and len(sizes) > 1
    if may_repeat and has_few_patterns(source, group, sizes):
        splits, group = split_patterns(group, labels, shares, random), np.arange(len(group))
    else:
        if may_repeat and (is_common := (sizes > max(COMMON * len(group), 10))[group]).any():
            # A row that makes up this much of a table will occur in new data too, so it goes in every split.
            keys = np.where(is_common, len(sizes) + np.arange(len(group)), group)
            _, first, group, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        strata = labels[first] if source.classes else quantiles(source.targets, group, sizes)
        splits = split_groups(sizes, strata, np.asarray(shares), random)
    yield_point()
    train_every_class(splits, group, labels)
    if VALIDATION not in splits:
        what = "distinct rows" if source.groups is None else "groups"
        splits[spare_group(splits, group, labels, what)] = VALIDATION
    return splits[group]


def lacking_classes(source: Source, splits: Integers) -> list[str]:
    """Write a sentence for each split that has rows and lacks some class."""
    notes = []
    for split, name in enumerate(
        ("training", "validation", "test") if source.classes and source.targets.ndim == 1 else ()
    ):
        counts = np.bincount(source.targets[splits == split].astype(int), minlength=len(source.classes))
        if counts.any() and (absent := list(compress(source.classes, counts == 0))):
            result = "the network cannot learn" if split == TRAIN else "its scores say nothing about"
            classes, them = ("class", "it") if len(absent) == 1 else ("classes", "them")
            notes.append(f"The {name} split has no row of the {classes} {listed(absent)}, so {result} {them}.")
    return notes


def has_few_patterns(source: Source, pattern: Integers, sizes: Integers) -> bool:
    """Decide whether rows repeat because the inputs can take few values, and not because someone copied them."""
    repeats = len(pattern) / len(sizes)
    if repeats < 2:
        return False
    if repeats >= 4 and len(sizes) <= max([FEW_PATTERNS, *map(len, source.categories.values())]):
        return True
    # Copies make whole rows agree far more often than their columns would by chance.
    targets = np.unique(source.targets, return_inverse=True)[1]
    by_chance = prod(map(agreement, [*source.inputs.T, targets]))
    return agreement(pattern * (targets.max() + 1) + targets) <= 10 * by_chance


def agreement(values: NDArray[Any]) -> float:
    """Compute the chance that two rows have the same value."""
    yield_point()
    counts = np.unique(values, return_counts=True)[1]
    return float(counts @ (counts - 1) / (len(values) * (len(values) - 1)))


def split_patterns(
    pattern: Integers, labels: Integers, shares: Sequence[float], random: np.random.Generator
) -> Integers:
    """Sort the rows by class and pattern and interleave the splits, so that each gets some of every pattern."""
    order = np.lexsort((random.random(len(pattern)), random.permutation(pattern.max() + 1)[pattern], labels))
    splits = np.empty(len(order), int)
    splits[order] = interleave(np.zeros(len(order), int), shares)
    return splits


def split_by_time(times: Floats, shares: Sequence[float]) -> Integers:
    """Train on the earliest rows and test on the latest. Rows with the same time stay together."""
    _, moment, sizes = np.unique(times, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        raise InputError("data.time: every row has the same time, so none is left for validation")
    splits = cut(sizes, np.asarray(shares))
    splits[0] = TRAIN
    if VALIDATION not in splits:
        splits[min(int((splits == TRAIN).sum()), len(splits) - 1)] = VALIDATION
    return splits[moment]


def row_hashes(inputs: NDArray[Any]) -> Integers:
    """Hash each row: multiply its machine words by random numbers, and add them modulo 2⁶⁴."""
    word = np.uint32 if inputs.itemsize >= 4 else np.uint8
    factors = Stream(0, "fingerprint").at().integers(2**64, size=inputs[0].nbytes // word().nbytes, dtype=np.uint64)
    # Adding 0 makes −0 into 0.
    parts = (np.add(inputs[chunk], 0, order="C") for chunk in chunks(len(inputs), inputs[0].size))
    return np.concatenate([part.reshape(len(part), -1).view(word) @ factors for part in parts])


def quantiles(targets: Floats, group: Integers, sizes: Integers) -> Integers:
    """Find the tenth of the targets in which each group's mean lies. With few groups, the parts are wider."""
    parts = int(np.clip(len(sizes) // 10, 1, QUANTILES))
    edges = np.quantile(targets, np.arange(1, parts) / parts)
    return np.searchsorted(edges, np.bincount(group, targets) / sizes)


def split_groups(sizes: Integers, strata: Integers, shares: Floats, random: np.random.Generator) -> Integers:
    """Assign each group a split, so that each split gets its share of each stratum's rows.

    A split's shortfall in one stratum is carried to the next. The largest stratum comes last.
    """
    splits, owed = np.empty(len(sizes), int), np.zeros(3)
    order, totals = random.permutation(len(sizes)), np.bincount(strata, sizes)
    for stratum in np.argsort(totals, kind="stable"):
        yield_point()
        groups = order[strata[order] == stratum]
        owed += shares * totals[stratum]
        # Large groups go first, each at random to where it fits, and small ones then fill the gaps.
        is_large = sizes[groups] > max(1, LARGE_GROUP * totals[stratum])
        for large in sorted(groups[is_large], key=lambda index: -sizes[index]):
            room = np.where(owed >= sizes[large], owed, 0)
            splits[large] = random.choice(3, p=room / room.sum()) if room.any() else owed.argmax()
            owed[splits[large]] -= sizes[large]
        if len(small := groups[~is_large]):
            splits[small] = cut(sizes[small], owed.clip(0))
            owed -= np.bincount(splits[small], sizes[small], minlength=3)
    return splits


def cut(sizes: Integers, shares: Floats) -> Integers:
    """Lay groups end to end and cut the line in three. Each belongs where its middle lies."""
    ends = np.cumsum(sizes)
    return np.searchsorted(np.cumsum(shares[:2]) / shares.sum() * ends[-1], ends - sizes / 2)


def train_every_class(splits: Integers, group: Integers, labels: Integers) -> None:
    """Move a group to training for each class that has no row there."""
    for label in np.setdiff1d(labels, labels[splits[group] == TRAIN]):
        holders = group[labels == label]
        if TRAIN not in splits[holders]:
            splits[holders[0]] = TRAIN


def spare_group(splits: Integers, group: Integers, labels: Integers, what: str) -> int:
    """Find the smallest group that training can lose and still have every class."""
    trained = splits[group] == TRAIN
    _, pair, in_group = np.unique(group * (labels.max() + 1) + labels, return_inverse=True, return_counts=True)
    needed = group[trained & (in_group[pair] == np.bincount(labels[trained])[labels])]
    spare = np.setdiff1d(group, needed)
    if not len(spare):
        raise InputError(f"there are too few {what} to hold any out for validation: found {len(splits)}")
    return int(spare[np.bincount(group)[spare].argmin()])
