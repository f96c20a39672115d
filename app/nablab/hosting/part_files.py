"""Python files that register a user's own parts. Only the command line names one, and never a visitor."""

import sys
from contextlib import redirect_stdout
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from typing import NamedTuple

from nablab_engine import InputError
from nablab_engine.files import explaining
from nablab_engine.nn.parts.calling import fault_in
from nablab_engine.nn.parts.registering import REGISTERED

LARGEST_BYTES = 1_000_000


class PartFile(NamedTuple):
    path: Path
    source: bytes


# Each worker is sent these. It gets the text, so that editing the file cannot make two workers differ.
LOADED: list[PartFile] = []


def load(name: str) -> None:
    path, known = Path(name).absolute(), len(REGISTERED)
    with explaining("read", name), path.open("rb") as opened:
        file = PartFile(path, opened.read(LARGEST_BYTES + 1))
    if len(file.source) > LARGEST_BYTES:
        raise InputError(f"--parts takes Python source of up to {LARGEST_BYTES:,} bytes; {path.name} is larger")
    execute(file)
    if len(REGISTERED) == known:
        raise InputError(
            f"{path.name} registered nothing: it should call a function such as "
            "nablab_engine.register_activation, outside any test of __name__"
        )
    LOADED.append(file)


def execute(file: PartFile) -> None:
    """Run it as a module that can import the files beside it. What it prints stays out of a command's output."""
    name = f"nablab_parts_{file.path.stem}"
    spec = spec_from_loader(name, SourceFileLoader(name, str(file.path)))
    assert spec
    module = sys.modules[name] = module_from_spec(spec)
    sys.path.append(str(file.path.parent))
    try:
        with redirect_stdout(sys.stderr):
            exec(compile(file.source, file.path, "exec"), vars(module))
    except InputError as error:
        raise InputError(f"{file.path.name}: {error}") from None
    except (Exception, SystemExit) as error:
        raise InputError(f"{file.path.name} raised {fault_in(error, str(file.path))}") from None
