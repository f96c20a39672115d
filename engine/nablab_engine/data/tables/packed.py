"""A table that is compressed, or inside a zip."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable
from zipfile import ZipFile

from nablab_engine import limits
from nablab_engine.errors import InputError
from nablab_engine.zips import DAMAGED, ZIP_START, check_members, check_size, read_member, visible_files

STREAMS: dict[bytes, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    b"\x1f\x8b": lambda file: gzip.GzipFile(fileobj=file),
    b"\xfd7zXZ": lzma.LZMAFile,
    **{b"BZh%d1AY&SY" % level: bz2.BZ2File for level in range(1, 10)},
}
SPREADSHEET_PARTS = {"[Content_Types].xml", "mimetype"}  # of .xlsx and .ods, which are zips too
TABLE_ENDINGS = (".csv", ".tsv", ".tab", ".data", ".dat", ".xlsx", ".txt")


def unpacked(content: bytes, choice: str | None) -> tuple[bytes, str | None, list[str]]:
    """The table's own bytes. For a zip of several tables, also the name of the one taken, and every name."""
    try:
        for start, opener in STREAMS.items():
            if content.startswith(start):
                content = opener(io.BytesIO(content)).read(limits.TABLE_BYTES + 1)
                check_size(len(content), limits.TABLE_BYTES)
                return content, None, []
        if content.startswith(ZIP_START):
            with ZipFile(io.BytesIO(content)) as archive:
                if SPREADSHEET_PARTS.isdisjoint(archive.namelist()):
                    return table_in(archive, choice)
    except InputError:
        raise
    except (*DAMAGED, OSError, lzma.LZMAError) as error:
        raise InputError(f"the packed file is damaged or cut off: {error!s:.200}") from None
    return content, None, []


def table_in(archive: ZipFile, choice: str | None) -> tuple[bytes, str | None, list[str]]:
    """Of several tables, the one for training, or else the largest."""
    files = visible_files(archive)
    names = [name for name in files if name.lower().endswith(TABLE_ENDINGS)]
    # Beside a real table, a text file is usually a description of it.
    names = [name for name in names if not name.lower().endswith(".txt")] or names or list(files)
    if not names:
        raise InputError("the zip file is empty")
    if len(names) > 1 and choice not in (None, *names):
        raise InputError(f"data.sheet: the zip has no table {choice!r:.60}; it has {', '.join(names):.500}")
    usual = max(names, key=lambda name: ("train" in name.rpartition("/")[2].lower(), files[name].file_size))
    name = choice if choice in names else usual
    check_members([files[name]], limits.TABLE_BYTES)
    content = read_member(archive, files[name])
    return (content, name, names) if len(names) > 1 else (content, None, [])
