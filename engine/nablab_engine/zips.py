"""Reading zip files that cannot be trusted. A few kilobytes of one can unpack to terabytes."""

import unicodedata
import zlib
from collections.abc import Collection
from contextlib import suppress
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from nablab_engine.errors import InputError

ZIP_START = b"PK\x03\x04"
# zipfile raises these for bytes that it cannot read. An InputError is a ValueError too, so catch that first.
DAMAGED = (BadZipFile, zlib.error, EOFError, ValueError, RuntimeError)
HAS_PASSWORD, NAME_IS_UTF8 = 0x1, 0x800
SYSTEM_FILES = {"__MACOSX", "Thumbs.db", "desktop.ini"}


def check_size(size: int, most_bytes: int) -> None:
    if size > most_bytes:
        raise InputError(
            f"the file unpacks to {size / 1e6:,.0f} MB or more; the limit is {most_bytes / 1e6:,.0f} MB"
        )


def check_members(members: Collection[ZipInfo], most_bytes: int) -> None:
    """Refuse members that cannot be read, or that together declare more than the limit."""
    check_size(sum(member.file_size for member in members), most_bytes)
    for member in members:
        if member.flag_bits & HAS_PASSWORD:
            raise InputError("the zip file has a password; make one without")
        # zipfile stops unpacking at the declared size only with these two methods.
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise InputError(
                f"{name_of(member):.200} is packed by an unusual method; use a zip's usual one, deflate"
            )
        if member.header_offset < 0:
            raise InputError("the zip file is damaged: its start is missing")


def read_member(archive: ZipFile, member: ZipInfo) -> bytes:
    """The content of a checked member. `ZipFile.read` would unpack all that it holds, whatever it declares."""
    with archive.open(member) as file:
        return file.read(member.file_size)


def name_of(member: ZipInfo) -> str:
    """A member's path as its maker saw it, with / between the folders."""
    name = member.filename
    if not member.flag_bits & NAME_IS_UTF8:
        # macOS writes UTF-8 without saying so, and zipfile then reads the name as code page 437.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    # macOS also stores ä as an a followed by its dots.
    return unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./").lstrip("/")


def is_visible(name: str) -> bool:
    """Whether a path is that of a user's file, and not of a folder or of something that the system added."""
    return not any(not part or part.startswith(".") or part in SYSTEM_FILES for part in name.split("/"))


def visible_files(archive: ZipFile) -> dict[str, ZipInfo]:
    """The user's files by path. They are sorted, so that the order does not depend on how the zip was made."""
    files = {name: member for member in archive.infolist() if is_visible(name := name_of(member))}
    return {name: files[name] for name in sorted(files, key=lambda name: name.split("/"))}
