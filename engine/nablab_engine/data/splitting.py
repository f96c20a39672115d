"""Deciding which rows are for training, validation and test."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nablab_engine.arrays import Floats, Integers, chunks
from nablab_engine.data.source import TRAIN, VALIDATION, Source
from nablab_engine.errors import InputError
from nablab_engine.randomness import Stream

QUANTILES = 10
LARGE_GROUP = 0.005  # of its stratum's rows


def deal(labels: Integers, shares: Sequence[float]) -> Integers:
    """Deal each class's rows out like cards, so that adding rows never moves an earlier one."""
    used = np.flatnonzero(shares)
    # A split's k-th card falls due at (k + ½) / share.
    due = (np.arange(len(labels)) + 0.5) / np.asarray(shares)[used, None]
    turns = used[np.argsort(due, axis=None, kind="stable")[: len(labels)] // len(labels)]
    splits = np.empty(len(labels), int)
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        splits[rows] = turns[: len(rows)]
    return splits


def assign_splits(source: Source, shares: Sequence[float], seed: int) -> Integers:
    """Each row's split: the source's own, or by time, or else stratified with each group kept whole.

    Where the source has no groups, identical rows are a group: a copy in validation would flatter the network.
    """
    if source.splits is not None and source.groups is None:
        return source.splits
    if source.times is not None:
        return split_by_time(source.times, shares)
    keys = fingerprints(source.inputs) if source.groups is None else source.groups
    _, first, group, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    if source.splits is not None:
        return source.splits[first][group]

    strata = source.targets[first].astype(int) if source.classes else quantiles(source.targets, group, sizes)
    splits = share_out(sizes, strata, np.asarray(shares), Stream(seed, "split").at())
    labels = source.targets.astype(int) if source.classes else np.zeros(len(group), int)
    train_every_class(splits, group, labels)
    if VALIDATION not in splits:
        what = "distinct rows" if source.groups is None else "groups"
        splits[spare_group(splits, group, labels, what)] = VALIDATION
    return splits[group]


def split_by_time(times: Floats, shares: Sequence[float]) -> Integers:
    """The earliest rows for training and the latest for test, with rows of one moment together."""
    _, moment, sizes = np.unique(times, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        raise InputError("data.time: every row has the same time, so none is left for validation")
    splits = cut(sizes, np.asarray(shares))
    splits[0] = TRAIN
    if VALIDATION not in splits:
        splits[min(int((splits == TRAIN).sum()), len(splits) - 1)] = VALIDATION
    return splits[moment]


def fingerprints(inputs: NDArray[Any]) -> Integers:
    """A number for each row, the same for identical rows: its words times random numbers, modulo 2⁶⁴."""
    word = np.uint32 if inputs.itemsize >= 4 else np.uint8
    factors = Stream(0, "fingerprint").at().integers(2**64, size=inputs[0].nbytes // word().nbytes, dtype=np.uint64)
    # Adding 0 makes −0 into 0.
    parts = (np.add(inputs[chunk], 0, order="C") for chunk in chunks(len(inputs), inputs[0].size))
    return np.concatenate([part.reshape(len(part), -1).view(word) @ factors for part in parts])


def quantiles(targets: Floats, group: Integers, sizes: Integers) -> Integers:
    """For each group, which tenth of the targets its mean is in. Few groups get fewer, wider parts."""
    parts = int(np.clip(len(sizes) // 10, 1, QUANTILES))
    edges = np.quantile(targets, np.arange(1, parts) / parts)
    return np.searchsorted(edges, np.bincount(group, targets) / sizes)


def share_out(sizes: Integers, strata: Integers, shares: Floats, random: np.random.Generator) -> Integers:
    """A split for each group, so that each split gets its share of each stratum's rows.

    What a split is still owed after one stratum is carried to the next, and the largest comes last.
    """
    splits, owed = np.empty(len(sizes), int), np.zeros(3)
    order, totals = random.permutation(len(sizes)), np.bincount(strata, sizes)
    for stratum in np.argsort(totals, kind="stable"):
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
    """The smallest group that training can do without, and still have every class."""
    trained = splits[group] == TRAIN
    _, pair, in_group = np.unique(group * (labels.max() + 1) + labels, return_inverse=True, return_counts=True)
    needed = group[trained & (in_group[pair] == np.bincount(labels[trained])[labels])]
    spare = np.setdiff1d(group, needed)
    if not len(spare):
        raise InputError(f"there are too few {what} to hold any out for validation: found {len(splits)}")
    return int(spare[np.bincount(group)[spare].argmin()])
