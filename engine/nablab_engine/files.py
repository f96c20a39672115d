"""Reading and writing the files that a user names."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from nablab_engine.errors import InputError

# A path, or a file that is already open, such as an upload.
File = str | os.PathLike[str] | IO[bytes]


@contextmanager
def reading(file: File) -> Iterator[IO[bytes]]:
    """Open a file. Whatever is then found wrong with it is said with its path."""
    if not isinstance(file, str | os.PathLike):
        yield file
        return
    try:
        with Path(file).open("rb") as opened:
            yield opened
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


@contextmanager
def writing(file: File) -> Iterator[IO[bytes]]:
    """Write beside a path and then rename, so that a failure leaves whatever was there."""
    if not isinstance(file, str | os.PathLike):
        yield file
        return
    path = Path(os.path.realpath(file))
    if path.exists() and not path.is_file():
        raise InputError(f"cannot write {file}: it is a folder or a device; name a file")
    draft = path.with_name(f".nablab-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as opened:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            yield opened
            opened.flush()
            os.fsync(opened.fileno())
        draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}") from None
    finally:
        if draft.exists():
            draft.unlink()
