"""In the browser, the modules that a start does not import wait in an archive, which is fetched on first use."""

import encodings.cp437  # noqa: F401 (zipfile reads an archive's names with it, so it cannot be in the archive)
import json
import zipfile
from functools import cached_property
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path

ARCHIVE, INDEX = "deferred.zip", "deferred.json"


class DeferredModules:
    """This finder goes in `sys.meta_path`. It unpacks a module when that is first imported."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._members: dict[str, str] = json.loads((folder / INDEX).read_bytes())

    @cached_property
    def _archive(self) -> zipfile.ZipFile:
        return zipfile.ZipFile(self._folder / ARCHIVE)

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in self._members:
            return None
        return spec_from_file_location(name, self._archive.extract(self._members[name], self._folder))
