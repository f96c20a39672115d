"""Deciding which rows are for training, validation and test."""

from collections.abc import Sequence

import numpy as np

from nablab_engine.arrays import Integers
from nablab_engine.data.source import Source
from nablab_engine.randomness import Stream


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
    """Each row's split: stratified by class, with identical rows together."""
    if source.splits is not None:
        return source.splits
    rows = np.ascontiguousarray(source.inputs).reshape(len(source.inputs), -1)
    _, first, group = np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), return_index=True, return_inverse=True)
    order = Stream(seed, "split").at().permutation(len(first))
    labels = source.targets[first[order]].astype(int) if source.classes else np.zeros(len(first), int)
    splits = np.empty(len(first), int)
    splits[order] = deal(labels, shares)
    return splits[group]
