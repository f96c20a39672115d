"""Finding each picture's class and split from its folders, its own name, or a table of labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from nablab_engine import limits
from nablab_engine.data.images.label_tables import NAMED, LabelTable
from nablab_engine.data.images.naming import split_named, words_of
from nablab_engine.data.source import TEST, TRAIN, VALIDATION
from nablab_engine.errors import InputError

# These words never name a class, either in a folder's name or in a file's.
FILLERS = {"set", "data", "dataset", "split", "image", "images", "img", "imgs", "files", "folder"}
CAMERA_WORDS = {"dsc", "dscn", "dscf", "pxl", "pic", "photo", "picture", "screenshot", "frame", "scan", "copy"}
NO_CLASS = re.compile(r"pred(ict(ions?)?)?|unlabell?ed|infer(ence)?|annotations")
HELD_OUT = re.compile(r"eval(uation)?|holdout")
# A file's name is cut into words at punctuation and at numbers.
BETWEEN_WORDS = re.compile(r"[\W_\d]+")

# This maps each picture's path to those of its folders that have not been interpreted yet.
Paths = dict[str, list[str]]


class Label(NamedTuple):
    text: str
    split: int


class Layout(NamedTuple):
    labels: dict[str, Label]  # by path, for the pictures that have one
    notes: list[str]
    table: LabelTable | None = None  # if the labels came from it


def layout_of(pictures: list[str], table: LabelTable | None) -> Layout:
    folders = top_folders({name: name.split("/")[:-1] for name in pictures})
    splits = splits_among(folders)
    in_folders = classes_in_splits(folders, splits) if splits else classes_in(folders)
    split_of = {name: split for folder, split in splits.items() for name in folders[folder]}
    if table and not table.problem and says_more(table, in_folders):
        labels = {
            name: Label(text, (table.splits or split_of).get(name, TRAIN)) for name, text in table.labels.items()
        }
        return Layout(respelled(labels), table.notes, table)
    notes = [f"The labels in {table.name} were not used: {table.problem}."] if table and table.problem else []
    if has_classes(in_folders) and not (notes and are_splits(in_folders)):
        return Layout(with_known_classes(in_folders), notes)
    others = [name for name in pictures if not has_word(name.rpartition("/")[0], NO_CLASS)] or pictures
    if in_names := classes_in_names(split_of or dict.fromkeys(others, TRAIN)):
        name, label = next(iter(in_names.items()))
        return Layout(
            in_names, [f"The classes were read from the files' names, such as {label.text} from {name}.", *notes]
        )
    if table and table.problem:
        raise InputError(f"{table.name}: {table.problem}")
    # Nothing else gives the labels, so train and test may be classes, like the folders beside them.
    labels = respelled(classes_in(folders)) if len(folders) > len(splits) else in_folders
    return Layout(labels if len({text for text, _ in labels.values()}) > 1 else {}, [])


def says_more(table: LabelTable, in_folders: Mapping[str, Label]) -> bool:
    """Decide whether to prefer a table to the folders. Many tables only number the folders' classes."""
    if not has_classes(in_folders) or are_splits(in_folders):
        return True
    pairs = {(in_folders[name].text, text) for name, text in table.labels.items() if name in in_folders}
    return table.found <= NAMED and len(pairs) > len({folder for folder, _ in pairs})


def are_splits(in_folders: Mapping[str, Label]) -> bool:
    return all(split_named(text) is not None for text, _ in set(in_folders.values()))


def has_classes(labels: Mapping[str, Label]) -> bool:
    return len(training_classes(labels)) > 1


def training_classes(labels: Mapping[str, Label]) -> set[str]:
    first = min((label.split for label in labels.values()), default=TRAIN)
    return {label.text for label in labels.values() if label.split == first}


def top_folders(paths: Paths, skip_unlabelled: bool = True) -> dict[str, Paths]:
    """Group the pictures by their outermost folder. A folder that only wraps the others does not count."""
    found: defaultdict[str, Paths] = defaultdict(dict)
    for name, path in paths.items():
        if path:
            found[path[0]][name] = path[1:]
    labelled = {folder: inside for folder, inside in found.items() if not has_word(folder, NO_CLASS)}
    folders = labelled if labelled and skip_unlabelled else found
    if len(folders) == 1:
        [inside] = folders.values()
        return top_folders(inside, skip_unlabelled) or folders
    return folders


def has_word(name: str, word: re.Pattern[str]) -> bool:
    return any(map(word.fullmatch, words_of(name)))


def split_of_folder(name: str) -> int | None:
    return VALIDATION if has_word(name, HELD_OUT) else split_named(name)


def other_words(name: str) -> set[str]:
    """Find the words of a folder's name that are not about its split: "test tube" has one, test_images none."""
    return {word for word in words_of(name) if len(word) > 1 and split_of_folder(word) is None} - FILLERS


def splits_among(folders: Mapping[str, Paths]) -> dict[str, int]:
    """Find the folders that are splits. Classes such as "test tube" and "train" only look like splits."""
    nested = {name for name, inside in folders.items() if len(top_folders(inside)) > 1}
    splits = {name: TRAIN for name in nested if FILLERS.intersection(words_of(name)) and not other_words(name)}
    splits |= {name: split for name in folders if (split := split_of_folder(name)) is not None}
    kinds = {(frozenset(other_words(name)), split) for name, split in splits.items()}
    are_paired = len(kinds) > len({words for words, _ in kinds})  # such as seg_train and seg_test
    hold_classes = nested <= splits.keys() and any(splits[name] == TRAIN for name in nested)
    return splits if are_paired or hold_classes else {}


def classes_in_splits(folders: Mapping[str, Paths], splits: Mapping[str, int]) -> dict[str, Label]:
    return {
        name: Label(text, split)
        for folder, split in splits.items()
        for text, inside in top_folders(folders[folder]).items()
        for name in inside
    }


def classes_in(folders: Mapping[str, Paths]) -> dict[str, Label]:
    """Treat each folder as a class. Inside it, there may be a folder for each split."""
    labels: dict[str, Label] = {}
    named = [folder for folder in folders if split_of_folder(folder) is not None]
    for text, inside in folders.items():
        if named == [text] and len(folders) > 2 and split_named(text) == TEST and not other_words(text):
            continue  # Among the folders cat, dog and test, the last is not a class.
        parts = top_folders(inside)
        splits = {name: split for part, split in splits_among(parts).items() for name in parts[part]}
        labels |= {name: Label(text, splits.get(name, TRAIN)) for name in inside}
    return labels


def classes_in_names(splits: Mapping[str, int]) -> dict[str, Label]:
    """Read classes from names such as cat.0.jpg, 12_cat.png or 7_0012.png, in the first way that gives a few."""
    stems = {name: PurePosixPath(name).stem for name in splits}
    words = {name: class_words(stem) for name, stem in stems.items()}
    prefixes = {name: split_named(each[0]) for name, each in words.items() if each}
    if len(set(prefixes.values())) > 1 and None not in prefixes.values():  # train_cat_1.png and test_cat_2.png
        splits = {name: prefixes.get(name) or TRAIN for name in splits}
        words = {name: each[1:] for name, each in words.items()}
    readings = [{name: " ".join(each[part]) for name, each in words.items()} for part in (slice(None), slice(1))]
    numbers = {name: re.findall(r"\d+", stem) for name, stem in stems.items()}
    # A short number at either end is a class only beside another number, which counts the pictures.
    ends = [{name: each[end] for name, each in numbers.items() if len(each) == 2} for end in (0, -1)]
    ends = [end for end in ends if all(len(number) <= 2 for number in end.values())]
    for reading in [*readings, *sorted(ends, key=lambda end: len(set(end.values())))]:
        labels = with_known_classes({name: Label(text, splits[name]) for name, text in reading.items() if text})
        classes, count = len(training_classes(labels)), sum(label.split == TRAIN for label in labels.values())
        if 2 <= classes <= min(count / 2, limits.CLASSES) and count > Counter(splits.values())[TRAIN] / 2:
            return labels
    return {}


def class_words(stem: str) -> list[str]:
    return [word for word in BETWEEN_WORDS.split(stem) if word and word.lower() not in FILLERS | CAMERA_WORDS]


def with_known_classes(labels: Mapping[str, Label]) -> dict[str, Label]:
    """Drop any split that has none of the training classes. So test/unknown/1.png gets no label."""
    labels = respelled(labels)
    known = training_classes(labels)
    labelled = {label.split for label in labels.values() if label.text in known}
    return {name: label for name, label in labels.items() if label.split in labelled}


def respelled(labels: Mapping[str, Label]) -> dict[str, Label]:
    """Merge spellings such as "polar bear" and "Polar_Bear" into the one that is commonest in training."""
    counts = Counter(labels.values())
    keeps_case = has_both_cases(counts)

    def key(text: str) -> str:
        return " ".join(re.split(r"[\s_]+|(?<=\w)-(?=\w)", (text if keeps_case else text.casefold()).strip()))

    spellings: dict[str, str] = {}
    for label in sorted(counts, key=lambda label: (label.split, -counts[label], label.text)):
        spellings.setdefault(key(label.text), label.text)
    chosen = {label: Label(spellings[key(label.text)], label.split) for label in counts}
    return {name: chosen[label] for name, label in labels.items()}


def has_both_cases(labels: Iterable[Label]) -> bool:
    """Check whether one split has classes such as a and A, which are different letters."""
    letters = {label for label in labels if len(label.text) == 1}
    return len(letters) > len({(text.casefold(), split) for text, split in letters})
