"""Exported scripts, imported into the test's own process so that each framework loads only once."""

import importlib
import io
import sys
import zipfile
from contextlib import contextmanager

from nablab_engine.export import export_model

MODULES = ("keras_model", "torch_model", "processing", "preparation", "pictures", "reader")


def forget_scripts():
    for name in [name for name in sys.modules if name.partition(".")[0] in MODULES]:
        del sys.modules[name]


@contextmanager
def exported(run, folder):
    """Gives a function that imports one of the export's modules."""
    export_model(run, file := io.BytesIO())
    with zipfile.ZipFile(file) as archive:
        archive.extractall(folder)
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        yield importlib.import_module
    finally:
        sys.path.remove(str(folder))
        forget_scripts()
