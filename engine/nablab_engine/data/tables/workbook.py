"""The records of a sheet in an xlsx workbook."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from decimal import Decimal
from typing import IO, TYPE_CHECKING
from xml.etree.ElementTree import Element, ParseError, fromstring
from zipfile import ZipFile

from nablab_engine import limits
from nablab_engine.data.tables.cells import Format
from nablab_engine.data.tables.text import Record
from nablab_engine.errors import InputError
from nablab_engine.zips import DAMAGED, check_members, read_member

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

BLOCK, OVERLAP = 1 << 22, 200
# The column and row of each cell that has content.
ADDRESS = re.compile(rb"""[<:]c\s(?:[^<>]{0,80}\s)??r=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>]{0,80}(?<!/)>""")
PERCENT_FORMATS = {"9", "10"}  # the built-in ones
QUOTED = re.compile(r'"[^"]*"|\\.')
DESCRIPTION_BYTES = 20_000_000


class Workbook:
    def __init__(self, content: bytes) -> None:
        from python_calamine import CalamineWorkbook, SheetVisibleEnum

        with explaining_damage():
            check_archive(content)
            self._archive = ZipFile(io.BytesIO(content))
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
            self.names = self._book.sheet_names
            shown = [each.name for each in self._book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
            view = self._part("xl/workbook.xml").find(".//{*}workbookView")
            active = self.names[0 if view is None else int(view.get("activeTab", 0)) :][:1]
        self._visible = shown or self.names
        self.active_first = list(dict.fromkeys(active + self._visible))

    def records(self, name: str | None, as_shown: bool) -> tuple[Iterator[Record], str, dict[int, Format]]:
        """The records of the named sheet, or else the largest; its name; and the formats met in each column.

        With `as_shown`, a percentage or a duration is written as the sheet shows it.
        """
        if name is not None and name not in self.names:
            raise InputError(f"data.sheet: there is no sheet {name!r}; there are {', '.join(self.names)}")
        with explaining_damage():
            names = [name] if name else self._visible
            sheets = (self._book.get_sheet_by_name(each, load_merged_cells=False) for each in names)
            sheet = max(sheets, key=lambda each: each.height * each.width, default=None)
            if sheet is None or sheet.start is None:
                raise InputError("the sheet is empty")
            percentages = self._percentages(sheet.name, sheet.start[1]) if as_shown else {}
        formats: dict[int, Format] = {}
        return records_of(sheet, percentages, formats if as_shown else None), sheet.name, formats

    def _percentages(self, sheet: str, first_column: int) -> dict[int, list[int]]:
        """For each line, the positions of its cells that show as percentages. calamine reads no formats."""
        styles = self._part("xl/styles.xml")
        own = styles.iterfind("{*}numFmts/{*}numFmt")
        formats = {each.get("numFmtId") for each in own if "%" in QUOTED.sub("", each.get("formatCode", ""))}
        used = [style.get("numFmtId") in formats | PERCENT_FORMATS for style in styles.iterfind("{*}cellXfs/*")]
        numbers = {b"%d" % number for number, is_percent in enumerate(used) if is_percent}
        found: dict[int, list[int]] = {}
        for cell in ADDRESS.finditer(self._read(self._path_of(sheet), limits.WORKBOOK_BYTES) if numbers else b""):
            if (style := re.search(rb"""\ss=["'](\d+)""", cell[0])) and style[1] in numbers:
                found.setdefault(int(cell[2]), []).append(column_number(cell[1]) - 1 - first_column)
        return found

    def _path_of(self, sheet: str) -> str:
        entries = self._part("xl/workbook.xml").iterfind("{*}sheets/*")
        keys = [
            key for each in entries if each.get("name") == sheet for name, key in each.items() if name[-3:] == "}id"
        ]
        links = self._part("xl/_rels/workbook.xml.rels")
        target = next((each.get("Target", "") for each in links if each.get("Id") in keys), "")
        return target[1:] if target.startswith("/") else f"xl/{target}"

    def _part(self, name: str) -> Element:
        return fromstring(self._read(name, DESCRIPTION_BYTES) or b"<absent/>")

    def _read(self, name: str, most_bytes: int) -> bytes:
        if name not in self._archive.namelist():
            return b""
        check_members([member := self._archive.getinfo(name)], most_bytes)
        return read_member(self._archive, member)


@contextmanager
def explaining_damage() -> Iterator[None]:
    from python_calamine import CalamineError

    try:
        yield
    except InputError:
        raise
    except (CalamineError, ParseError, *DAMAGED) as error:
        raise InputError(f"the workbook is damaged or locked: {error}") from None


def records_of(
    sheet: "CalamineSheet", percentages: dict[int, list[int]], formats: dict[int, Format] | None
) -> Iterator[Record]:
    # The rows start at the sheet's first, but the cells at the first column in use.
    for line, row in enumerate(sheet.iter_rows(), 1):
        texts = [text_of(cell) for cell in row]
        if formats is not None and (line in percentages or timedelta in map(type, row)):
            for at, cell in enumerate(row):
                if isinstance(cell, timedelta):
                    texts[at], formats[at] = duration_text(cell), "duration"
                elif isinstance(cell, float) and at in percentages.get(line, ()):
                    texts[at], formats[at] = f"{text_of(float(Decimal(repr(cell)).scaleb(2)))}%", "percent"
        yield line, texts


def text_of(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell).replace("\0", "").strip()
    text = repr(cell).removesuffix(".0")
    # 1.234 could be taken for thousands, among numbers typed with decimal commas. 1.2340 cannot.
    return text + "0" if text[-4:-3] == "." else text


def duration_text(duration: timedelta) -> str:
    minutes, seconds = divmod(abs(duration.total_seconds()), 60)
    sign = "-" if duration < timedelta() else ""
    return f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")


def check_archive(content: bytes) -> None:
    """Refuse a workbook that would take far more memory than its size suggests."""
    with ZipFile(io.BytesIO(content)) as archive:
        check_members(archive.infolist(), limits.WORKBOOK_BYTES)
        for member in archive.infolist():
            # Python stops unpacking at the declared size, and calamine does not: ask for one byte more.
            declared = member.file_size
            member.file_size += 1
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
