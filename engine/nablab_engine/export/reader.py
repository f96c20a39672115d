"""An exported model carries a copy of nablab's own reader of new rows. This module makes that package."""

import re
from functools import cache
from importlib import import_module
from inspect import getsource

ENTRY = "nablab_engine.data.tables.new_rows"
IMPORT = re.compile(r"from (nablab_engine[\w.]*) import (\w*)")


@cache
def reader_sources() -> dict[str, str]:
    """Return the text of the entry module and of all that it imports, by file name. They share one folder."""
    sources = {"reader/__init__.py": '"""These files are copies of the ones with which nablab reads rows."""\n'}
    waiting = [ENTRY]

    def relative(match: re.Match[str]) -> str:
        module, name = match.groups()
        waiting.append(module if "." in module else f"{module}.{name}")
        return f"from .{module.partition('.')[2].rpartition('.')[2]} import {name}"

    while waiting:
        module = waiting.pop()
        if (file := f"reader/{module.rpartition('.')[2]}.py") not in sources:
            sources[file] = IMPORT.sub(relative, getsource(import_module(module)))
    return sources
