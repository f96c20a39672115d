"""This module packs Python for the browser. What a start needs goes in bundles, and the rest is fetched on use.

A bundle is gzipped here, so it is small on any file host. `static/js/site/workers/python.js` unpacks it.
"""

import gzip
import io
import json
import re
import shutil
import struct
import tempfile
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import nablab
import nablab_engine
from nablab.site.deferred import ARCHIVE, INDEX
from nablab.site.packages import program, run_tool

Files = dict[str, bytes]  # by path
HERE = Path(__file__).parent
RUNTIME = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm")
# A browser has no use for the server, the command line, the builder, or the watching of a user's model.
# Students must not get an assignment's model answers.
INSTALLED_ONLY = re.compile(
    r"nablab/(cli/|hosting/|notebook/|web/|static/|templates/|__main__"
    r"|lessons/.*\.answers\.toml|watch/(?!__init__)|site/(?!__init__|worker|deferred))"
)
NEVER_IMPORTED = re.compile(
    r"(^|/)tests/|_tests\.|^numpy/(f2py|testing|_pyinstaller|random/_examples)/|^pydantic/(v1/|mypy)"
    r"|^(_pyrepl|multiprocessing|sqlite3|unittest|wsgiref|xmlrpc)/"
)
MODULE = re.compile(r"(.+?)(/__init__)?\.(py|cpython-\d+-wasm32-emscripten\.so)")
LARGE_BYTES = 200_000  # a larger data set is fetched only when a run uses it


@dataclass
class PackedPython:
    bundles: Files
    on_use: Files  # by the path that each has in Python's library folder
    first_frame: bytes


def pack_python(packages: Path) -> PackedPython:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        write_files(work / "own", own_sources())
        shutil.copy(HERE / "rehearsal.py", work)
        words = [program("node"), str(HERE / "rehearse.mjs"), str(packages.resolve()), folder]
        run_tool("start nablab under Pyodide", words, work)
        own, first_frame = read_files(work / "own"), (work / "first-frame").read_bytes()
        report = json.loads((work / "report.json").read_bytes())

    libraries, others = split_libraries(packages, set(report["modules"]), report["bytecode"])
    large = {path: own.pop(path) for path in list(own) if len(own[path]) > LARGE_BYTES and ".py" not in path}
    runtime = {name: (packages / "pyodide" / name).read_bytes() for name in RUNTIME}
    bundles = {"runtime": bundle(runtime), "libraries": bundle(libraries), "nablab": bundle(own)}
    return PackedPython(bundles, large | {ARCHIVE: zipped(others)}, first_frame)


def own_sources() -> Files:
    """The sources go along with their bytecode, since the export and the Backprop tab show some of them."""
    folders = [Path(package.__path__[0]) for package in (nablab, nablab_engine)]
    files = {f"{folder.name}/{path}": content for folder in folders for path, content in read_files(folder).items()}
    return {path: files[path] for path in files if not (INSTALLED_ONLY.match(path) or "__pycache__" in path)}


def split_libraries(packages: Path, imported: set[str], bytecode: Mapping[str, str]) -> tuple[Files, Files]:
    """Returns the modules that a start imports, with an index of the others; and those others."""
    first, others, index = {}, {}, {}
    for path, content in read_files(packages / "libraries").items():
        if not (module := MODULE.fullmatch(path)):
            continue
        name = module[1].replace("/", ".")
        if path in bytecode:
            first[f"{path}c"] = (packages / "bytecode" / bytecode[path]).read_bytes()
        elif name in imported:
            first[path] = content
        elif not NEVER_IMPORTED.search(path):
            others[path] = content
            if name not in index or path.endswith(".so"):  # Python prefers an extension to a source
                index[name] = path
    return first | {INDEX: json.dumps(index).encode()}, others


def bundle(files: Files) -> bytes:
    """A bundle holds the length of a JSON list, that list of paths and sizes, and then each file's content."""
    # A source and its bytecode have much in common, so they compress better side by side.
    files = dict(sorted(files.items(), key=lambda file: file[0].replace("__pycache__/", "")))
    listing = json.dumps([[path, len(content)] for path, content in files.items()]).encode()
    return gzip.compress(b"".join([struct.pack("<I", len(listing)), listing, *files.values()]), 9, mtime=0)


def zipped(files: Files) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for path, content in files.items():
            archive.writestr(
                zipfile.ZipInfo(path), content, zipfile.ZIP_DEFLATED
            )  # it has no date, so builds agree
    return buffer.getvalue()


def read_files(folder: Path) -> Files:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def write_files(folder: Path, files: Files) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
