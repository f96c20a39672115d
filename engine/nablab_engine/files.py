"""Reading and writing the files that a user names."""

import codecs
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from pathlib import Path
from typing import IO

from nablab_engine.errors import InputError

# A path, or a file that is already open, such as an upload.
File = str | os.PathLike[str] | IO[bytes]
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
GARBLED = 0.5
# Western text has no such run of accents and no control codes. The library also scores a plain | as garbled.
NOT_WESTERN = re.compile(rb"[\x80-\xff]{3}|[\0-\x08]")


@contextmanager
def reading(file: File) -> Iterator[IO[bytes]]:
    """Open a file. Whatever is then found wrong with it is said with its path."""
    if not isinstance(file, str | os.PathLike):
        yield file
        return
    with explaining("read", file), Path(file).open("rb") as opened:
        try:
            yield opened
        except InputError as error:
            raise InputError(f"{file}: {error}") from None


def is_file(name: str | os.PathLike[str]) -> bool:
    """`Path.is_file` raises an error for a name as long as a link."""
    return os.path.isfile(name)  # noqa: PTH113


def holds_save(path: Path) -> bool:
    """Whether a file is a saved run, by its first member."""
    with reading(path) as file:
        return file.read(2) == b"PK" and b"recipe.json" in file.read(64)


def from_home(name: str) -> str:
    """With a leading ~ spelled out. `Path.expanduser` raises an error for a name such as ~$book.xlsx."""
    return os.path.expanduser(name)  # noqa: PTH111


def encoding_of(content: bytes, likely: str | None = None) -> str:
    """Which of the encodings that editors and spreadsheets save in a file is in. `likely` names one more."""
    from charset_normalizer import from_bytes

    preferred = ["utf_8", *([codecs.lookup(likely).name.replace("-", "_")] if likely else [])]
    # Left to itself, it would take a setting such as encoding = "cp1252" to be about this very file.
    matches = from_bytes(content, threshold=inf, cp_isolation=ENCODINGS + preferred, preemptive_behaviour=False)
    # It can rank "âˆ’5" above "−5", but bytes are not valid UTF-8 by chance.
    ranked = [match for name in preferred for match in matches if name in match.could_be_from_charset]
    match = next(iter(ranked), matches.best())
    if match is None or (match.encoding == "cp1252" and match.chaos > GARBLED and NOT_WESTERN.search(content)):
        raise InputError("this is not text in UTF-8, UTF-16 or Windows-1252")
    return match.encoding


@contextmanager
def decoding_as(encoding: str) -> Iterator[None]:
    """Turn a failure to decode into a message about the setting data.encoding."""
    try:
        yield
    except UnicodeError:
        raise InputError(f"data.encoding: the file is not in {encoding}") from None
    except (LookupError, ValueError):
        raise InputError(f"data.encoding: unknown; got {encoding!r}, but try one like cp1251 or gbk") from None


def text_of(content: bytes) -> str:
    return content.decode(encoding_of(content)).removeprefix("\ufeff")


def check_destination(file: str, ending: str) -> None:
    """Refuse a path before the work that is to go there. Only a file of the same kind is ever replaced."""
    path = Path(os.path.realpath(file))
    with explaining("write", file):
        if path.is_file() and path.suffix.lower() != ending:
            raise InputError(f"{file} exists and is not a {ending} file, so it is not replaced")
        draft = draft_of(path)
        draft.touch(exist_ok=False)
        draft.unlink()


@contextmanager
def writing(file: File) -> Iterator[IO[bytes]]:
    """Write beside a path and then rename, so that a failure leaves whatever was there."""
    if not isinstance(file, str | os.PathLike):
        yield file
        return
    path = Path(os.path.realpath(file))
    with explaining("write", file):
        draft = draft_of(path)
        try:
            with draft.open("xb") as opened:
                if path.exists():
                    draft.chmod(path.stat().st_mode)
                yield opened
                opened.flush()
                os.fsync(opened.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def draft_of(path: Path) -> Path:
    """Where to write first. A rename would replace even a device or a read-only file, so those are refused."""
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        raise OSError(0, "it is a folder" if path.is_dir() else "it is read-only or not a plain file")
    return path.with_name(f".nablab-{secrets.token_hex(8)}")


@contextmanager
def explaining(verb: str, file: object) -> Iterator[None]:
    if "\0" in str(file):
        raise InputError(f"cannot {verb} {file!r:.200}: no file's name holds a NUL")
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot {verb} {file!s:.200}: {error.strerror}") from None
