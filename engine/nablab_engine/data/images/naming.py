"""Deciding by their names which arrays hold the images and the labels of each split."""

import re
from collections import defaultdict

from nablab_engine.data.images.arrays import Part, part_of
from nablab_engine.data.images.containers import Arrays
from nablab_engine.data.images.labels import flat_labels
from nablab_engine.data.source import TEST, TRAIN, VALIDATION
from nablab_engine.errors import InputError

SPLIT_WORDS = {"train(ing)?": TRAIN, "val(id|idation)?|dev": VALIDATION, "test(ing)?": TEST}
LABEL_WORDS = {"y", "label", "labels", "target", "targets"}
IMAGE_WORDS = {"x", "images", "data"}
CLASS_NAMES = re.compile(r"classes|(class|label|target)_?names", re.IGNORECASE)


def words_of(name: str) -> list[str]:
    """Cut a name such as X_train, Xtrain, trainImages or val/labels into lower-case words."""
    words = re.findall(r"[XYxy](?=train|val|test)|[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
    return [word.lower() for word in words]


def split_named(name: str) -> int | None:
    for pattern, split in SPLIT_WORDS.items():
        if any(re.fullmatch(f"({pattern})(set)?", word) for word in words_of(name)):
            return split
    return None


def parts_in(arrays: Arrays) -> tuple[dict[int, Part], list[str]]:
    """Find the labelled images of each split, and write a note on any images that have no labels."""
    groups: defaultdict[int, Arrays] = defaultdict(dict)
    for name, array in arrays.items():
        groups[split_named(name) or TRAIN][name] = array

    parts, notes = {}, []
    for split, group in groups.items():
        images = likeliest([name for name, array in group.items() if array.ndim > 2], IMAGE_WORDS)
        labels = likeliest([name for name, array in group.items() if array.ndim in (1, 2)], LABEL_WORDS)
        if len(images) == len(labels) == 1:
            parts[split] = part_of(group[images[0]], group[labels[0]])
        elif images and not labels:
            notes.append(f"{', '.join(images)} has no labels, and is left out.")
        elif images:
            raise InputError(
                f"it is not clear which arrays to use; keep one X and one y a split of {listed(group)}"
            )
    if not parts:
        raise InputError(f"expected images X of the shape (n, height, width) and labels y; found {listed(arrays)}")
    return parts, notes


def likeliest(names: list[str], words: set[str]) -> list[str]:
    """Keep the names that contain one of the words. If none does, keep them all."""
    return [name for name in names if words & set(words_of(name)) and not CLASS_NAMES.search(name)] or names


def class_names_in(arrays: Arrays) -> list[str]:
    """Find the names of the classes 0, 1, 2..., if the file has an array such as class_names."""
    for name, array in arrays.items():
        if CLASS_NAMES.search(name) and array.dtype.kind in "SU":
            return [text.strip() for text in flat_labels(array.ravel()).tolist()]
    return []


def listed(arrays: Arrays) -> str:
    return f"{', '.join(f'{name} {array.shape}' for name, array in arrays.items()) or 'no arrays':.300}"
