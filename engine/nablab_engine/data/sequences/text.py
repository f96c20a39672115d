"""A text as sequences of characters. The target at each position is the character that comes next."""

import re
import unicodedata
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nablab_engine import limits
from nablab_engine.arrays import Integers
from nablab_engine.data.sequences.tasks import check_size
from nablab_engine.data.settings import DataSettings
from nablab_engine.data.source import PADDING, Source
from nablab_engine.data.splitting import row_hashes
from nablab_engine.errors import InputError
from nablab_engine.files import decoding_as, encoding_of

NEW_LINE, RARE = "\n", "\ufffd"  # one symbol stands for all the characters that are too rare to have their own
VISIBLE = {"\n": "↵", " ": "␣", "\t": "⇥"}  # these marks are shown for symbols that are blank
MOST_RARE = 0.05  # of the text
SHORT_LINE = 40  # a text is taken line by line if nearly all its lines are this short
RUNNING_LENGTH = 32
PASSAGE = 32  # if this many characters have occurred before, they are a copy
FEWEST_ROWS = 10
CONTROL = re.compile(r"[\0-\x08]")
NAMES = Path(__file__).with_name("names.txt")
CREDIT = "First names: US Census Bureau, 1990. Public domain."


def read_text(path: Path, encoding: str | None) -> tuple[str, str]:
    """Return a file's text and its encoding."""
    if (size := path.stat().st_size) > 4 * limits.TEXT_CHARACTERS:  # no character takes more than 4 bytes
        raise InputError(f"a text is limited to {limits.TEXT_CHARACTERS:,} characters; got {size / 1e6:,.0f} MB")
    content = path.read_bytes()
    try:
        encoding = encoding or encoding_of(content)
    except InputError as error:
        raise InputError(f"{error}: unpack it if it is packed, or set data.encoding") from None
    with decoding_as(encoding):
        text = content.decode(encoding).removeprefix("\ufeff")
    if CONTROL.search(text):
        raise InputError("this is not plain text, since it has control codes: unpack it, or set data.encoding")
    return text, encoding


def normalised(text: str) -> str:
    """Line ends and accents can each be written in several ways."""
    return unicodedata.normalize("NFC", text.replace("\r\n", NEW_LINE).replace("\r", NEW_LINE))


def text_source(text: str, data: DataSettings) -> Source:
    if len(text) > limits.TEXT_CHARACTERS:
        raise InputError(f"a text is limited to {limits.TEXT_CHARACTERS:,} characters; got {len(text):,}")
    text = normalised(text)
    lines = [line for line in map(str.strip, text.split(NEW_LINE)) if line]
    if not lines:
        raise InputError("the text is empty")
    sizes = np.array([len(line) for line in lines])
    is_list = len(lines) >= FEWEST_ROWS and np.quantile(sizes, 0.99) <= SHORT_LINE
    by_lines = bool(is_list) if data.lines is None else data.lines
    codes, symbols, notes = numbered(NEW_LINE.join(["", *lines, ""]) if by_lines else text)
    if by_lines:
        length = data.length or min(int(sizes.max()) + 1, limits.SEQUENCE_LENGTH)
        arrays = rows_of_lines(codes, sizes, length, notes)
    else:
        length = data.length or RUNNING_LENGTH
        arrays = rows_of_running_text(codes, length, notes)
    return Source(
        **arrays,
        task="multiclass",
        target="next character",
        classes=symbols,
        sequences="next",
        notes=notes,
        resolved={"task": "text", "lines": by_lines, "length": length},
    )


def numbered(text: str) -> tuple[Integers, list[str], list[str]]:
    """Return each character's number, the symbols that the numbers stand for, and any notes."""
    try:
        points = np.frombuffer(text.encode("utf-32-le"), "<u4")
    except UnicodeError:
        raise InputError("the text is not valid Unicode") from None
    found, counts = np.unique(points, return_counts=True)
    notes = []
    if len(found) > limits.CLASSES:
        ranks = np.where(found == ord(NEW_LINE), len(text), counts)  # the end of a line always keeps its symbol
        is_rare = np.isin(points, found[np.argsort(-ranks, kind="stable")[limits.CLASSES - 1 :]])
        if is_rare.mean() > MOST_RARE:
            raise InputError(
                f"the text has {len(found):,} different characters, and the limit is {limits.CLASSES} symbols; "
                f"the others make up {is_rare.mean():.0%} of it"
            )
        rarest = len(found) - limits.CLASSES + 1
        notes.append(f"The {rarest:,} rarest characters, {is_rare.sum():,} in all, were read as {RARE}.")
        points = np.where(is_rare, ord(RARE), points)
        found = np.unique(points)
    if len(found) < 3:
        raise InputError(f"a text needs at least 3 different characters; got {len(found)}")
    symbols = sorted(map(chr, found), key=lambda symbol: symbol != NEW_LINE)  # a new line is number 0
    numbers = np.zeros(found[-1] + 1, np.int8)
    numbers[list(map(ord, symbols))] = range(len(symbols))
    return numbers[points], symbols, notes


def rows_of_lines(codes: Integers, sizes: Integers, length: int, notes: list[str]) -> dict[str, Any]:
    """Each line is a row. Its input starts with a new line, and its target ends with one."""
    if len(sizes) < FEWEST_ROWS:
        raise InputError(f"data.lines: a text needs {FEWEST_ROWS} lines to be read by lines; got {len(sizes)}")
    check_size(len(sizes), length, "lower data.length, or set data.lines to false")
    if cut := np.count_nonzero(sizes >= length):
        notes.append(f"Of {len(sizes):,} lines, {cut:,} are too long to end within {length} symbols, and were cut.")
    starts = np.cumsum(sizes + 1) - sizes - 1
    rows = sliding_window_view(np.pad(codes, (0, length)), length + 1)[starts]
    real = np.arange(length) <= sizes[:, None]
    return {"inputs": np.where(real, rows[:, :-1], PADDING), "targets": np.where(real, rows[:, 1:], PADDING)}


def rows_of_running_text(codes: Integers, length: int, notes: list[str]) -> dict[str, Any]:
    """The text is cut into rows that do not overlap. Training takes the earliest, and testing the latest."""
    if len(codes) <= FEWEST_ROWS * length:
        raise InputError(
            f"the text has {len(codes):,} characters, and needs more than {FEWEST_ROWS * length:,} "
            f"to make {FEWEST_ROWS} sequences of {length}: give more text, or lower data.length"
        )
    rows = sliding_window_view(codes, length + 1)[::length]
    check_size(len(rows), length, "give less text")
    if len(rows) > limits.TABLE_ROWS:
        raise InputError(f"data.length: that makes {len(rows):,} sequences; the limit is {limits.TABLE_ROWS:,}")
    # A copy of an earlier passage counts as being where the original is, so it is not held out against it.
    passages = row_hashes(sliding_window_view(np.pad(codes, (0, PASSAGE - 1)), PASSAGE))
    _, first, passage = np.unique(passages, return_index=True, return_inverse=True)
    times = first[passage[: len(rows) * length : length]]
    if len(np.unique(times)) < FEWEST_ROWS:
        times = np.arange(len(rows))
        notes.append("The text repeats one passage, so validation has nothing that training has not seen.")
    return {"inputs": rows[:, :-1].copy(), "targets": rows[:, 1:].copy(), "times": times.astype(float)}


def names(data: DataSettings, seed: int) -> Source:
    """scripts/make_names.py makes the file."""
    return read_names(data.lines, data.length)


@lru_cache(maxsize=4)
def read_names(lines: bool | None, length: int | None) -> Source:
    source = text_source(NAMES.read_text("utf-8"), DataSettings(lines=lines, length=length))
    return replace(source, notes=[CREDIT, *source.notes])
