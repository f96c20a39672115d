"""The records of a CSV or TSV file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

from nablab_engine.errors import InputError
from nablab_engine.files import decoding_as, encoding_of

# A row's line in the file, counted from 1, and its cells, none of which holds a NUL.
Record = tuple[int, list[str]]

# A separator comes later here if it is more likely to stand inside a cell.
SEPARATORS = "\t;|, "
LONGEST_LINE = 1_000_000
TOO_LONG = f"a cell may have {csv.field_size_limit():,} characters"
SAMPLE_LINES, SAMPLE_CHARACTERS = 200, 500_000


def table_encoding(content: bytes, likely: str | None = None) -> str:
    try:
        return encoding_of(content, likely)
    except InputError as error:
        raise InputError(f"{error}: if it is a table, set data.encoding, or save it as UTF-8") from None


def text_records(content: bytes, encoding: str, separator: str | None) -> tuple[Iterator[Record], str]:
    """The records, and the separator that they are read with."""
    if separator in ('"', "\r", "\n", "\0"):
        raise InputError(f"data.separator: {separator!r} cannot separate cells")
    separator = separator or guess_separator(first_lines(lines_of(content, encoding)))
    return split(lines_of(content, encoding), separator), separator


def lines_of(content: bytes, encoding: str) -> Iterator[str]:
    with decoding_as(encoding):
        lines = io.TextIOWrapper(io.BytesIO(content), encoding, newline="")
        yield lines.readline().removeprefix("\ufeff")
        yield from lines


def first_lines(lines: Iterable[str]) -> list[str]:
    sample, characters = [], 0
    for line in lines:
        sample.append(line[:LONGEST_LINE])
        characters += len(line)
        if len(sample) == SAMPLE_LINES or characters > SAMPLE_CHARACTERS:
            break
    return sample


def guess_separator(lines: list[str]) -> str:
    """The separator that cuts most lines into one number of cells, and leaves fewest cells that look uncut."""

    def score(separator: str) -> float:
        rows = []
        with suppress(InputError):
            for _, cells in split(lines, separator):
                rows += [cells] if any(cells) else []
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        if not widths:
            return 0.0
        [(width, count)] = widths.most_common(1)
        cells = [cell for row in rows if len(row) == width for cell in row]
        uncut = sum(bool(re.search(r"[\t;]|,[^ \d]|[^\d],\d|,$|,.*,", cell)) for cell in cells)
        return count * (1 - 0.5 * uncut / len(cells)) * (1 - 0.03 * SEPARATORS.index(separator))

    scores = {separator: score(separator) for separator in SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] > sum(1 for line in lines if line.strip()) / 10 else ","


def split(lines: Iterable[str], separator: str) -> Iterator[Record]:
    """Cut lines into cells. A space stands for any run of spaces and tabs."""
    start, line = 1, ""

    def tidied() -> Iterator[str]:
        nonlocal line
        for line in lines:
            if len(line) >= LONGEST_LINE:
                raise InputError(f"line {start:,} is too long: {TOO_LONG}, and a line {LONGEST_LINE:,}")
            line = line.replace("\0", "")
            if separator == " ":
                line = line.replace("\t", " ").strip() + "\n"
            yield line

    # Only a strict reader notices a stray quote, which would swallow the rows below it.
    reader = csv.reader(tidied(), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        try:
            for cells in reader:
                yield start, cells
                start = reader.line_num + 1
            return
        except csv.Error as error:
            is_too_long = "field limit" in str(error)
            if reader.line_num > start:
                cause = f", or its cell is too long: {TOO_LONG}" if is_too_long else ""
                raise InputError(
                    f"line {start:,}: a quotation mark opens a cell and is not closed{cause}"
                ) from None
            if is_too_long:
                raise InputError(f"line {start:,} has a cell that is too long: {TOO_LONG}") from None
            yield start, next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            start += 1


def without_runs(records: Iterable[Record], sample: list[Record]) -> Iterator[Record]:
    """Tabs that line a table up may come in runs. A row that is too wide only by empty cells loses them."""
    rows = [cells for _, cells in sample if filled(cells) > 1]
    widths = Counter(map(len, rows)).most_common(1) + Counter(map(filled, rows)).most_common(1)
    width, _ = max(widths, key=lambda found: found[1], default=(0, 0))
    for line, cells in records:
        yield line, [cell for cell in cells if cell] if len(cells) > width == filled(cells) else cells


def used(cells: list[str]) -> int:
    """How many cells there are up to the last that is not empty."""
    return next((len(cells) - back for back, cell in enumerate(reversed(cells)) if cell), 0)


def filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")
