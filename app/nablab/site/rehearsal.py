"""The builder runs this under Pyodide. It starts a workspace, notes which modules that takes, and compiles them.

It reads nablab's sources from /build/own, and the libraries from /packages. Its results go to /build.
"""

import hashlib
import json
import os
import py_compile
import sys
from pathlib import Path

WORK, OWN, LIBRARIES, BYTECODE = map(Path, ("/build", "/build/own", "/packages/libraries", "/packages/bytecode"))


def compiled(root: Path, source: Path, optimize: int) -> Path:
    """Bytecode is cached by the content of its source, so a second build compiles only what has changed."""
    name = source.relative_to(root).as_posix()
    cached = BYTECODE / hashlib.sha256(name.encode() + source.read_bytes()).hexdigest()
    if not cached.exists():
        unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
        py_compile.compile(str(source), str(cached), name, True, optimize, unchecked)
    return cached


def main() -> None:
    for source in OWN.rglob("*.py"):
        beside = source.parent / "__pycache__" / f"{source.stem}.{sys.implementation.cache_tag}.pyc"
        beside.parent.mkdir(exist_ok=True)
        beside.write_bytes(compiled(OWN, source, optimize=0).read_bytes())

    sys.path += [str(OWN), str(LIBRARIES)]
    sys.dont_write_bytecode = False  # so that the next rehearsal imports NumPy quickly
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"
    from nablab.site.worker import first_frame

    (WORK / "first-frame").write_bytes(first_frame())
    modules = sorted(sys.modules)
    stems = [LIBRARIES.joinpath(*name.split(".")) for name in modules]
    sources = [path for stem in stems for path in (stem / "__init__.py", Path(f"{stem}.py")) if path.is_file()]
    # The libraries lose their docstrings, which are a quarter of their size.
    bytecode = {str(path.relative_to(LIBRARIES)): compiled(LIBRARIES, path, optimize=2).name for path in sources}
    (WORK / "report.json").write_text(json.dumps({"modules": modules, "bytecode": bytecode}))


if __name__ == "__main__":
    main()
