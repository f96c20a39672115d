"""Small tables and workbooks for the tests to read."""

import io
import zipfile
from xml.sax.saxutils import escape

import openpyxl

from nablab_engine.data.tables.table import read_table
from nablab_engine.recipe import Data

HEADER = ["city", "price", "rooms", "sold"]
ROWS = [
    [("Oslo", "Zürich", "Lima")[row % 3], 1234.5 * row - 3000.25, row * 7 % 5 + 1, ("no", "yes")[row % 2]]
    for row in range(24)
]
OFFICE = "http://schemas.openxmlformats.org"


def as_text(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


CLEAN = as_text([HEADER, *ROWS])


def read(content, **settings):
    return read_table(content.encode() if isinstance(content, str) else content, Data(**settings))


def sheet_xml(rows):
    """`rows` maps a row's number to its cells, each by its column's letters."""

    def cell(address, value):
        if isinstance(value, str):
            return f'<c r="{address}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return f'<c r="{address}"><v>{value}</v></c>'

    body = "".join(
        f'<row r="{line}">{"".join(cell(f"{at}{line}", value) for at, value in cells.items())}</row>'
        for line, cells in rows.items()
    )
    return f'<worksheet xmlns="{OFFICE}/spreadsheetml/2006/main"><sheetData>{body}</sheetData></worksheet>'


def placed(rows, first_line=1, letters="ABCDEFGH"):
    return {line: dict(zip(letters, row, strict=False)) for line, row in enumerate(rows, first_line)}


def workbook(**sheets):
    def relations(kind, targets):
        each = "".join(
            f'<Relationship Id="{key}" Type="{OFFICE}/officeDocument/2006/relationships/{kind}" Target="{target}"/>'
            for key, target in targets.items()
        )
        return f'<Relationships xmlns="{OFFICE}/package/2006/relationships">{each}</Relationships>'

    listing = "".join(f'<sheet name="{name}" sheetId="{at}" r:id="{name}"/>' for at, name in enumerate(sheets, 1))
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("_rels/.rels", relations("officeDocument", {"book": "xl/workbook.xml"}))
        archive.writestr(
            "xl/workbook.xml",
            f'<workbook xmlns:r="{OFFICE}/officeDocument/2006/relationships"><sheets>{listing}</sheets></workbook>',
        )
        targets = {name: f"worksheets/{name}.xml" for name in sheets}
        archive.writestr("xl/_rels/workbook.xml.rels", relations("worksheet", targets))
        for name, rows in sheets.items():
            archive.writestr(f"xl/worksheets/{name}.xml", sheet_xml(rows))
    return content.getvalue()


def book(rows, formats=None):
    """A workbook as a real library writes it. `formats` gives number formats by column, counted from 1."""
    written = openpyxl.Workbook()
    for row in rows:
        written.active.append(row)
    for column, code in (formats or {}).items():
        for line in range(2, len(rows) + 1):
            written.active.cell(line, column).number_format = code
    written.save(content := io.BytesIO())
    return content.getvalue()


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in files.items():
            archive.writestr(name, member)
    return content.getvalue()
