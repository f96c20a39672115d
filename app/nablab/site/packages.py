"""Pyodide comes from npm, and the wheels come from pip. Each is pinned by its hash, and is fetched only once."""

import hashlib
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

from nablab_engine import InputError

PYODIDE = "pyodide@314.0.8"
PYODIDE_SHA256 = "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb"
PYTHON = "3.14"  # this is Pyodide's Python
PLATFORMS = ("pyemscripten_2026_0_wasm32", "manylinux2014_x86_64")
REQUIREMENTS = Path(__file__).with_name("requirements.txt")
SHOWN_LINES = 3  # of a tool's errors
Tell = Callable[[str], None]


def fetched(cache: Path, tell: Tell) -> Path:
    """Returns a folder that holds `pyodide`, and `libraries` with the standard library and the unpacked wheels."""
    pins = hashlib.sha256(PYODIDE_SHA256.encode() + REQUIREMENTS.read_bytes()).hexdigest()[:16]
    folder = cache / pins
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        # The folder gets its name only when it is whole, so a fetch that is cut short leaves nothing to trip on.
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            downloads, unpacked = Path(scratch), Path(scratch, "unpacked")
            tell(f"Fetching {PYODIDE} with npm")
            fetch_pyodide(downloads, unpacked / "pyodide")
            tell("Fetching NumPy and the other wheels with pip")
            for archive in (unpacked / "pyodide" / "python_stdlib.zip", *fetch_wheels(downloads)):
                with zipfile.ZipFile(archive) as members:
                    members.extractall(unpacked / "libraries")
            if not folder.exists():  # another build may have been quicker
                unpacked.rename(folder)
    return folder


def fetch_pyodide(downloads: Path, folder: Path) -> None:
    run_tool(
        f"fetch {PYODIDE}", [program("npm"), "pack", "--ignore-scripts", "--loglevel=error", PYODIDE], downloads
    )
    (archive,) = downloads.glob("*.tgz")
    if hashlib.sha256(archive.read_bytes()).hexdigest() != PYODIDE_SHA256:
        raise InputError(f"the file that npm gave for {PYODIDE} does not have the pinned hash, so it is not used")
    folder.mkdir(parents=True)
    with tarfile.open(archive) as members:
        for member in members:
            if content := members.extractfile(member):
                (folder / Path(member.name).name).write_bytes(content.read())


def fetch_wheels(downloads: Path) -> list[Path]:
    words = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check", "--no-deps"]
    words += ["--only-binary=:all:", f"--python-version={PYTHON}", *(f"--platform={name}" for name in PLATFORMS)]
    run_tool("fetch the wheels with pip", [*words, "--require-hashes", f"--requirement={REQUIREMENTS}"], downloads)
    return sorted(downloads.glob("*.whl"))


def program(name: str) -> str:
    if not (path := shutil.which(name)):
        raise InputError(f"{name} is not on the PATH: building the site needs Node.js 18 or later, with npm")
    return path


def run_tool(purpose: str, words: list[str], folder: Path) -> None:
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        last_lines = [line.strip() for line in done.stderr.splitlines() if line.strip()][-SHOWN_LINES:]
        raise InputError(
            f"could not {purpose}: {' '.join(last_lines) or f'it ended with status {done.returncode}'}"
        )
