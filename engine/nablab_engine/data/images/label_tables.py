"""Reading a table beside the pictures in a zip, such as labels.csv, that gives each picture's label."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, takewhile, zip_longest
from pathlib import PurePosixPath
from typing import Any
from zipfile import ZipFile

from numpy.typing import NDArray

from nablab_engine import limits, zips
from nablab_engine.data.images.labels import label_texts, numbers_or_names
from nablab_engine.data.images.naming import split_named, words_of
from nablab_engine.data.images.pictures import SUFFIXES
from nablab_engine.data.source import TRAIN
from nablab_engine.data.tables.cells import as_written, label_key
from nablab_engine.data.tables.grid import Container, records_in
from nablab_engine.errors import InputError

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
# A competition's sample submission looks like a table of labels, but every row holds a dummy value.
NOT_LABELS = re.compile(r"submission|readme|licen[cs]e", re.IGNORECASE)
FILE_WORDS = {"file", "filename", "fname", "filepath", "filepaths", "path", "image", "img", "picture", "id", "name"}
LABEL_WORDS = {"label", "labels", "class", "classes", "classname", "category", "target"}
LABEL_WORDS |= {"species", "breed", "diagnosis", "dx"}
SPLIT_COLUMNS = {"split", "set", "data set", "dataset", "subset", "usage", "partition", "phase"}
SAMPLE_ROWS = 5000
# These are the ways to find the column of labels, and the most reliable comes first.
ASKED_FOR, NAMED, ONLY_ONE, UNCLEAR = range(4)

Columns = dict[str, tuple[str, ...]]


@dataclass
class LabelTable:
    """This holds the labels and splits from one table, or from several tables of one form."""

    name: str
    column: str  # the title of the column of labels or, if that is unclear, the candidates
    found: int  # how the column was found
    labels: dict[str, str] = field(default_factory=dict)  # by the picture's path
    splits: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    problem: str | None = None  # It matters only if the folders do not give the classes.


class Index:
    """This finds the picture that a cell names. The cell may leave out the first folders, and the suffix."""

    def __init__(self, pictures: list[str]) -> None:
        self._by_stem: defaultdict[str, list[str]] = defaultdict(list)
        for name in pictures:
            self._by_stem[stem_of(name)].append(name)

    def find(self, cell: str, table: str) -> str | None:
        names = self._by_stem.get(stem_of(cell), [])
        if len(names) < 2:
            return names[0] if names else None
        path, split = path_of(cell), split_in(table) or TRAIN

        def similarity(name: str) -> tuple[int, int, bool, int]:
            """Compare the cell's folders and suffix first, and then the table's split and folder."""
            own, has_split = path_of(name), (split_in(name.rpartition("/")[0]) or TRAIN) == split
            return shared(own[-2::-1], path[-2::-1]), own[-1] == path[-1], has_split, shared(own, path_of(table))

        first, second = sorted(names, key=similarity, reverse=True)[:2]
        return first if similarity(first) > similarity(second) else None


def shared(first: list[str], second: list[str]) -> int:
    """Count the parts that two paths have in common at their start."""
    return len(list(takewhile(bool, map(str.__eq__, first, second))))


def path_of(cell: str) -> list[str]:
    return as_written(cell).casefold().replace("\\", "/").split("/")


def stem_of(cell: str) -> str:
    """A spreadsheet turns the id 007 into 7, so leading zeros do not count."""
    name = path_of(cell)[-1]
    stem = name.rpartition(".")[0] if name.endswith(SUFFIXES) else name.removesuffix(".0")
    return stem.lstrip("0") or stem[:1]


def split_in(path: str) -> int | None:
    return next((split for part in path.split("/")[::-1] if (split := split_named(part)) is not None), None)


def tables_in(archive: ZipFile) -> dict[str, Callable[[], bytes]]:
    """Return a function that reads it, for each file that may be a table of labels."""
    tables = {
        name: member
        for name, member in zips.visible_files(archive).items()
        if name.lower().endswith(TABLE_SUFFIXES) and member.file_size <= limits.TABLE_BYTES
        if not NOT_LABELS.search(PurePosixPath(name).name)
    }
    zips.check_members(tables.values(), limits.IMAGE_BYTES)
    return {name: partial(zips.read_member, archive, member) for name, member in tables.items()}


def label_table(archive: ZipFile, pictures: list[str], target: str | int | None) -> LabelTable | None:
    """Choose the tables of a zip whose column of labels is clearest, and merge them."""
    index, tables = Index(pictures), list[LabelTable]()
    for name, read in tables_in(archive).items():
        is_about_one_picture = name.endswith(".txt") and index.find(name.removesuffix(".txt"), name)
        if not is_about_one_picture:
            try:
                tables += filter(None, [table_in(name, rows_in(read()), index, target)])
            except InputError as error:
                tables.append(LabelTable(name, "", UNCLEAR + 1, problem=str(error)))
    if not tables:
        return None
    best = min(table.found for table in tables)
    whole, *others = tables = [table for table in tables if table.found == best]
    named = [split_named(PurePosixPath(table.name).name) for table in tables]
    if len(set(named) - {None}) > 1:  # train.csv and test.csv
        for table, split in zip(tables, named, strict=True):
            table.splits = table.splits or ({} if split is None else dict.fromkeys(table.labels, split))
    for table in others:
        whole.labels, whole.splits = table.labels | whole.labels, table.splits | whole.splits
        whole.notes, whole.problem = whole.notes + table.notes, whole.problem or table.problem
    whole.labels = {name: whole.labels[name] for name in pictures if name in whole.labels}
    return whole


def rows_in(content: bytes) -> list[list[str]]:
    records = records_in(content, Container())
    return list(islice((cells for _, cells in records if any(map(str.strip, cells))), limits.TABLE_ROWS))


def table_in(name: str, rows: list[list[str]], index: Index, target: str | int | None) -> LabelTable | None:
    """Read one table. Return None unless it has a column of pictures and at least one other column."""
    if (found := file_column(name, rows, index)) is None:
        return None
    at, start, header = found
    rows = [row for row in rows[start:] if len(row) > at and row[at].strip() and row != header]
    columns = columns_of(header, rows)
    files = columns.pop(list(columns)[at])
    pictures = [index.find(cell, name) for cell in files]
    split_column = next((title for title in columns if " ".join(words_of(title)) in SPLIT_COLUMNS), None)
    splits = columns.pop(split_column) if split_column else ()
    columns = {title: cells for title, cells in columns.items() if may_be_labels(title, cells)}
    if not columns:
        return None

    column, how, labels = label_column(columns, target)
    table = LabelTable(name, column, how, notes=[f"The labels were read from {name}, in the column {column}."])
    if how == UNCLEAR:
        table.problem = (
            f"it is not clear which of {column:.200} holds the labels; call that column label, or set data.target"
        )
    for picture, label in zip(pictures, label_texts(labels), strict=False):
        if not (picture and label):
            continue
        if label_key(earlier := table.labels.setdefault(picture, label)) != label_key(label):
            table.problem = f"{picture} has two labels, {earlier:.60} and {label:.60}; give each picture one"
    if not table.labels:
        table.problem = table.problem or f"its column {column} has no label for any of the pictures"
    table.splits = {each: split_named(cell) or TRAIN for each, cell in zip(pictures, splits, strict=False) if each}
    if absent := [cell for cell, picture in zip(files, pictures, strict=True) if not picture]:
        table.notes.append(f"Rows of {name} that match no one picture: {len(absent):,}, such as {absent[0]:.60}.")
    return table


def file_column(name: str, rows: list[list[str]], index: Index) -> tuple[int, int, list[str]] | None:
    """Find the column that names the pictures, the first row of data, and the header, which may be empty."""

    def candidates() -> Iterator[tuple[tuple[bool, bool, int], int, int]]:
        for at, cells in enumerate(zip_longest(*rows[:: len(rows) // SAMPLE_ROWS + 1], fillvalue="")):
            pictures = {index.find(cell, name): cell for cell in cells}
            pictures.pop(None, None)
            if len(pictures) > 1:
                start = next(place for place, row in enumerate(rows) if len(row) > at and index.find(row[at], name))
                has_suffix = any(cell.strip().lower().endswith(SUFFIXES) for cell in pictures.values())
                title = " ".join(header_above(start)[at : at + 1])
                # Row numbers and numbered classes also match pictures that are called 0.png and 1.png.
                yield (has_suffix, bool(FILE_WORDS.intersection(words_of(title))), len(pictures)), -at, start

    def header_above(start: int) -> list[str]:
        """Take the row with the most cells, since a title has few."""
        return max(rows[:start], key=lambda row: sum(map(bool, row)), default=[])

    if (best := max(candidates(), default=None)) is None:
        return None
    _, at, start = best
    header = header_above(start)
    return -at, rows.index(header) + 1 if header else 0, header


def columns_of(header: list[str], rows: list[list[str]]) -> Columns:
    """A column with no title of its own is called by its position."""
    columns: Columns = {}
    for place, cells in enumerate(zip_longest(*(map(as_written, row) for row in rows), fillvalue="")):
        title = as_written(" ".join(header[place : place + 1])) or str(place)
        columns[f"{title} ({place})" if title in columns else title] = cells
    return columns


def may_be_labels(title: str, cells: tuple[str, ...]) -> bool:
    return (any(cells) or not title.isdecimal()) and not counts_rows(cells)


def labels_in_order(content: bytes, count: int) -> NDArray[Any] | None:
    """Read the labels from a table that has one row for each image of an array, and perhaps a header."""
    rows = rows_in(content)
    if len(rows) - count not in (0, 1):
        return None
    columns = columns_of(rows[0] if len(rows) > count else [], rows[-count:])
    columns = {title: cells for title, cells in columns.items() if may_be_labels(title, cells)}
    texts = label_texts(label_column(columns, None)[2])
    return numbers_or_names(texts) if len(texts) == count and all(texts) else None


def counts_rows(cells: tuple[str, ...]) -> bool:
    return len(cells) > 3 and any(cells == tuple(map(str, range(first, first + len(cells)))) for first in (0, 1))


def label_column(columns: Columns, target: str | int | None) -> tuple[str, int, tuple[str, ...]]:
    """Find the column of labels. Return its title, how it was found, and its cells."""
    asked_for = [title for title in columns if title == target]
    named = [title for title in columns if LABEL_WORDS.intersection(words_of(title))]
    # Of class_id and class_name, the names are the more useful.
    named.sort(
        key=lambda title: (
            not LABEL_WORDS.issuperset({*words_of(title)} - {"name", "id"}),
            columns[title][0].isdigit(),
        )
    )
    only = list(columns) if len(columns) == 1 else []
    for how, titles in ((ASKED_FOR, asked_for), (NAMED, [] if is_one_hot(columns) else named), (ONLY_ONE, only)):
        if titles:
            return titles[0], how, columns[titles[0]]
    if is_one_hot(columns):
        ones = (max(zip(row, columns, strict=True))[1] for row in zip(*columns.values(), strict=True))
        return "label", ONLY_ONE, tuple(ones)
    return ", ".join(columns), UNCLEAR, ()


def is_one_hot(columns: Columns) -> bool:
    """Check whether each row has a 1 in one column and 0 in the rest."""
    expected = [*"0" * (len(columns) - 1), "1"]
    return len(columns) > 1 and all(
        sorted(map(label_key, row)) == expected for row in zip(*columns.values(), strict=True)
    )
