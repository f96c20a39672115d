"""Building the schema for new rows from what a source records of its columns."""

from dataclasses import replace

import numpy as np
from pydantic import TypeAdapter, ValidationError

from nablab_engine.data.source import Source
from nablab_engine.data.tables.meaning import Meaning
from nablab_engine.data.tables.new_cells import Schema
from nablab_engine.data.tables.numbers import Mark
from nablab_engine.errors import InputError

DAMAGED = "the data is damaged: it does not say what its columns mean"


def schema_of(source: Source) -> Schema:
    saved = {key: source.resolved.get(key) for key in ("separator", "encoding")}
    try:
        meanings = TypeAdapter(dict[str, Meaning]).validate_python(source.meanings) or inferred_meanings(source)
        meanings |= {name: replace(meanings[name], labels=labels) for name, labels in source.categories.items()}
        schema = TypeAdapter(Schema).validate_python({"meanings": meanings, "target": source.target, **saved})
    except (ValidationError, KeyError):
        raise InputError(DAMAGED) from None
    if schema.inputs != source.columns or any(
        abs(power) > 400 for each in meanings.values() for power in each.powers
    ):
        raise InputError(DAMAGED)
    return schema


def inferred_meanings(source: Source) -> dict[str, Meaning]:
    """Infer the meanings for a source that kept none: generated points, or a table saved in format 1."""
    settings, meanings = source.resolved, {}
    for name, values in zip(source.columns, source.inputs.T, strict=True):
        is_small = not (np.abs(values) > 1).any()
        if name in source.categories:
            meanings[name] = Meaning("category")
        elif name in source.dates:
            meanings[name] = Meaning("date", day_first=settings.get("day_first"), clock=is_small)
        else:
            decimal: Mark = "," if settings.get("decimal") == "," else "."
            fraction = is_small and "sheet" in settings  # a workbook holds 12% as 0.12
            meanings[name] = Meaning("number", decimal, multipliers="never", fraction=fraction)
    # Columns with no header are named by their positions, which gives their order.
    names = [*meanings, *settings.get("kinds", {}), source.target]
    order = sorted(names, key=int) if all(name.isdecimal() for name in names) else names
    return {name: meanings.get(name, Meaning("ignored")) for name in order}
