"""Commands, views, jobs and routes are found by being in their folder, so adding one touches one file."""

import importlib
import inspect
import pkgutil
import re
from collections.abc import Mapping
from functools import cache
from types import ModuleType
from typing import Any, TypeVar

from nablab_engine import InputError
from nablab_engine.schema import Checked

Kind = TypeVar("Kind", bound=Checked)


def modules_in(package: str) -> list[ModuleType]:
    found = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return [importlib.import_module(f"{package}.{module.name}") for module in found]


@cache
def kinds_of(base: type[Checked]) -> dict[str, Any]:
    """Return the subclasses in the package that defines `base`, by name: `TryFixes` is "try_fixes"."""
    return {
        re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower(): member
        for module in modules_in(base.__module__)
        for name, member in vars(module).items()
        if isinstance(member, type) and issubclass(member, base) and member.__module__ == module.__name__
        if not inspect.isabstract(member)
    }


def parse(base: type[Kind], name: object, fields: Mapping[str, Any]) -> Kind:
    """Check a message's fields, and return the command, view or job that it asks for."""
    if not isinstance(name, str) or name not in kinds_of(base):
        raise InputError(f"there is no {base.__name__.lower()} named {name!r:.40}")
    return kinds_of(base)[name].check(fields)
