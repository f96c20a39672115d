"""Bringing what an earlier release stored up to the present format."""

from typing import Any

# Format 1 had one default for all data.
FIRST_DEFAULTS: dict[str, dict[str, Any]] = {"data": {"samples": 1000}, "train": {"lr": 0.01}}


def migrated(values: Any, version: int) -> Any:
    """Write the old defaults into a recipe's plain values. Bad values are left for the recipe to refuse."""
    if version > 1 or not isinstance(values, dict):
        return values
    values = with_beneath(with_beneath(values, FIRST_DEFAULTS), {"data": {"rules": 1}})
    if isinstance(changes := values.get("changes"), list):
        values["changes"] = [{"mirror": False} | each if is_revive(each) else each for each in changes]
    return values


def with_beneath(values: dict[str, Any], defaults: dict[str, dict[str, Any]]) -> dict[str, Any]:
    sections = {name: values.get(name, {}) for name in defaults}
    return values | {name: defaults[name] | given for name, given in sections.items() if isinstance(given, dict)}


def is_revive(change: object) -> bool:
    return isinstance(change, dict) and change.get("action") == "revive"
