"""The records of a sheet in an xlsx workbook."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from nablab_engine import limits
from nablab_engine.data.tables.text import Record
from nablab_engine.errors import InputError

BLOCK, OVERLAP = 1 << 22, 200
# The column and row of each cell that has content.
ADDRESS = re.compile(rb"""[<:]c\s(?:[^<>]{0,80}\s)??r=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>]{0,80}(?<!/)>""")


def workbook_records(content: bytes, sheet: str | None) -> tuple[Iterator[Record], str, list[str]]:
    """The records of the named sheet, or else the largest; its name; and every sheet's name."""
    try:
        check_archive(content)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = workbook.sheet_names
        if sheet is not None and sheet not in names:
            raise InputError(f"data.sheet: there is no sheet {sheet!r}; there are {', '.join(names)}")
        visible = [each.name for each in workbook.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        candidates = [sheet] if sheet else visible or names
        sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in candidates)
        chosen = max(sheets, key=lambda each: each.height * each.width, default=None)
    except InputError:
        raise
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError(f"the workbook is damaged or locked: {error}") from None
    if chosen is None or chosen.start is None:
        raise InputError("the sheet is empty")
    return records_of(chosen), chosen.name, names


def records_of(sheet: CalamineSheet) -> Iterator[Record]:
    # The rows start at the sheet's first, but the cells at the first column in use.
    for line, row in enumerate(sheet.iter_rows(), 1):
        yield line, [text_of(cell) for cell in row]


def text_of(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell).replace("\0", "").strip()
    text = repr(cell).removesuffix(".0")
    # 1.234 could be taken for thousands, among numbers typed with decimal commas. 1.2340 cannot.
    return text + "0" if text[-4:-3] == "." else text


def check_archive(content: bytes) -> None:
    """Refuse a workbook that would take far more memory than its size suggests."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES:
            raise InputError(f"a workbook is limited to {limits.WORKBOOK_BYTES // 10**6} MB unpacked")
        for member in archive.infolist():
            # Python stops unpacking at the declared size, and calamine does not: ask for one byte more.
            declared = member.file_size
            member.file_size += 1
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError("the workbook is packed in a way that spreadsheets do not use")
            with archive.open(member) as part:
                if check_extent(part) > declared:
                    raise InputError("the workbook unpacks to more than it declares")


def check_extent(part: IO[bytes]) -> int:
    """Count a part's bytes. A sheet is held as a full rectangle, so refuse one whose cells lie too far apart."""
    size, rows, columns, tail = 0, 0, 0, b""
    while block := part.read(BLOCK):
        size += len(block)
        if addresses := ADDRESS.findall(tail + block):
            letters, numbers = map(set, zip(*addresses, strict=True))
            rows, columns = max(rows, *map(int, numbers)), max(columns, *map(column_number, letters))
        tail = block[-OVERLAP:]
        if rows * columns > limits.WORKBOOK_CELLS:
            raise InputError(
                f"a sheet spans {rows:,} rows and {columns:,} columns; the limit is {limits.WORKBOOK_CELLS:,} cells"
            )
    return size


def column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper())))
