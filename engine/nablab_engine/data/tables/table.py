"""A table as it was understood, and the source that it makes."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, TypedDict

import numpy as np

from nablab_engine.arrays import Booleans
from nablab_engine.data.kinds import Kind
from nablab_engine.data.settings import DataSettings
from nablab_engine.data.source import Source, Task
from nablab_engine.data.tables.cells import Cells
from nablab_engine.data.tables.columns import Column, Style, guess_column, read_column, reason_to_ignore
from nablab_engine.data.tables.grid import Container, Grid, Skipped, read_grid
from nablab_engine.data.tables.meaning import Meaning
from nablab_engine.data.tables.names import find_column, listed
from nablab_engine.data.tables.target import check_target, guess_target, guess_task
from nablab_engine.errors import InputError

SHOWN_ROWS = 8
STAND_INS = (-99, -200, -999, -9999)


class FileColumn(TypedDict):
    name: str
    kind: Kind
    missing: int
    reason: str | None  # why it is ignored
    na_is_label: bool | None  # None unless it is a category with NA among its cells
    first: list[str]  # its first cells


@dataclass(frozen=True)
class Table:
    source: Source
    columns: list[FileColumn] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)


class Reader:
    """Reads a grid's columns as the settings say, and guesses where they are silent."""

    def __init__(self, grid: Grid, data: DataSettings, known: dict[str, Column]) -> None:
        """`known` are columns that came as numbers, not as text."""
        self.grid, self.data, self.known, self.names = grid, data, known, list(grid.columns)
        if len(self.names) < 2:
            raise InputError("a table needs a target and an input, and this has one column: check data.separator")
        style = Style.guess(grid.columns.values(), grid.settings.get("separator"))
        self.style = replace(style, **data.model_dump(include={"decimal", "day_first", "rules"}, exclude_none=True))
        self.kinds = {find_column(self.names, name, "data.kinds"): kind for name, kind in data.kinds.items()}
        self.na_labels = {
            find_column(self.names, name, "data.na_is_label"): said for name, said in data.na_is_label.items()
        }
        # Every column is read first. Those that are of no use are left out later.
        self.found = {name: self._read(name) for name in self.names}

    def read_as(self, name: str, kind: Kind) -> Column:
        column = self.found[name]
        return column if column.kind == kind else read_column(name, self._cells(name), kind, self._style(name))

    def _style(self, name: str) -> Style:
        return replace(self.style, na_is_label=self.na_labels.get(name))

    def _cells(self, name: str) -> Cells:
        return Cells.of(self.known[name].values.tolist()) if name in self.known else self.grid.columns[name]

    def _read(self, name: str) -> Column:
        kind = self.kinds.get(name)
        if name in self.known and kind != "category":
            return self.known[name]
        cells = self._cells(name)
        if kind is None or kind == "ignored":
            return guess_column(name, cells, self._style(name))
        column = read_column(name, cells, kind, self._style(name))
        if column.unreadable and not len(column.present):
            raise InputError(f"data.kinds: no cell of {name} is a {kind}; the first is {cells.sample[0]!r:.40}")
        return column

    def judged(self, name: str) -> Column:
        """Return a column, and mark it as ignored if it is of no use as an input."""
        column, kind = self.found[name], self.kinds.get(name)
        if column.kind == "ignored" or kind not in (None, "ignored"):
            return column
        reason = None if name in self.known else reason_to_ignore(column, name == self.names[0])
        reason = reason or (kind and "by choice")
        return column.ignored(reason) if reason else column

    def named(self, setting: str) -> str | None:
        wanted = getattr(self.data, setting)
        return None if wanted is None else find_column(self.names, wanted, f"data.{setting}")

    def splitters(self) -> dict[str, Column]:
        """Return the column that splits the rows, if there is one, under the key "groups" or "times"."""
        group, time = self.named("group"), self.named("time")
        if group and time:
            raise InputError("data.group and data.time: split by one or the other")
        if time and self.found[time].kind not in ("number", "date"):
            raise InputError(f"data.time: {time} holds neither dates nor numbers")
        return {"groups": self.read_as(group, "category")} if group else {"times": self.found[time]} if time else {}

    def target(self, name: str) -> tuple[Column, Task]:
        task = self.data.task or guess_task(self.found[name])
        column = self.read_as(name, "number") if task == "regression" else self._classes(name)
        check_target(column, task)
        return column, task

    def _classes(self, name: str) -> Column:
        """A stray word among numbered classes is a typing mistake, so it does not become a class."""
        if not (typos := self.found[name].unreadable):
            return self.read_as(name, "category")
        cells = Cells.of(None if row in typos else text for row, text in enumerate(self._cells(name).texts()))
        return replace(read_column(name, cells, "category", self.style), unreadable=typos)


def container_of(data: DataSettings) -> Container:
    return Container(**data.model_dump(include={each.name for each in fields(Container)}))


def read_table(content: bytes, data: DataSettings) -> Table:
    return table_of(read_grid(content, container_of(data)), data, {})


def table_of(grid: Grid, data: DataSettings, known: dict[str, Column]) -> Table:
    reader = Reader(grid, data, known)
    columns = {name: reader.judged(name) for name in reader.names}
    splitters = reader.splitters()
    columns |= {column.name: column.ignored("it splits the rows") for column in splitters.values()}
    target_name = reader.named("target") or guess_target(list(columns.values())).name
    inputs = choose_inputs(columns, target_name, reader)
    has_input = np.any([~np.isnan(column.values) for column in inputs], axis=0)
    # Where NA may be the only input's label, the rows stay, so that the user is told and can say so.
    is_open = len(inputs) == 1 and inputs[0].has_na
    if data.rules > 1 and has_input.any() and not has_input.all() and not is_open:
        # Such a row teaches nothing, and what stands in its target's cell may be a heading, so start again.
        known = {name: replace(column, values=column.values[has_input]) for name, column in known.items()}
        return table_of(grid.only(has_input, "no input"), data, known)
    target, task = reader.target(target_name)
    columns |= {column.name: column for column in (target, *inputs)}

    kept, skipped = np.ones(len(grid.lines), bool), list(grid.skipped)
    for needed in (target, *splitters.values()):
        rows = np.flatnonzero(kept & np.isnan(needed.values))
        skipped += [Skipped(int(grid.lines[row]), lacking(needed, row)) for row in rows.tolist()]
        kept[rows] = False
    if not kept.any():
        raise InputError(f"no row is complete; line {skipped[-1].line:,} has {skipped[-1].reason}")

    roles = {target.name, *(column.name for column in splitters.values())}
    kinds = {name: column.kind for name, column in columns.items() if name not in roles} | reader.kinds
    chosen = {"target": target.name, "task": task, "group": reader.named("group"), "time": reader.named("time")}
    style = {"decimal": reader.style.decimal, "day_first": reader.style.day_first}
    source = replace(
        source_of(inputs, target, task, splitters, kept),
        notes=notes_on(list(columns.values()), target, grid, len(skipped)),
        resolved=grid.settings | style | chosen | {"kinds": kinds, "na_is_label": reader.na_labels},
        meanings={
            name: stored(Meaning("ignored") if name in roles else column.meaning)
            for name, column in columns.items()
        },
    )
    described: list[FileColumn] = [
        {
            "name": name,
            "kind": column.kind,
            "missing": int(np.isnan(column.values[kept]).sum()),
            "reason": column.reason,
            "na_is_label": column.meaning.na_is_label if column.has_na else None,
            "first": [text[:60] for text in grid.columns[name].texts(SHOWN_ROWS)],
        }
        for name, column in columns.items()
    ]
    return Table(source, described, sorted(skipped), grid.sheets)


def stored(meaning: Meaning) -> dict[str, Any]:
    """Turn a meaning into JSON values, without the defaults. A source keeps the labels itself."""
    values = {name: value for name, value in vars(meaning).items() if value != getattr(Meaning, name, None)}
    return {name: list(value) if name == "powers" else value for name, value in values.items() if name != "labels"}


def choose_inputs(columns: dict[str, Column], target: str, reader: Reader) -> list[Column]:
    others = [column for column in columns.values() if column.name != target]
    inputs = [column for column in others if column.kind != "ignored"]
    # In a table of x and f(x), x may well count 1, 2, 3.
    counting = [column.name for column in others if column.reason == "a row number"]
    inputs = inputs or [reader.found[name] for name in counting if name not in reader.kinds]
    if not inputs:
        reasons = listed([f"{column.name} ({column.reason})" for column in others])
        raise InputError(f"no column is left to predict {target} from: set the kind of one of {reasons}")
    return inputs


def lacking(column: Column, row: int) -> str:
    text = column.unreadable.get(row)
    return f"no {column.name}" if text is None else f"an unreadable {column.name}: “{text:.40}”"


def source_of(
    inputs: list[Column], target: Column, task: Task, splitters: dict[str, Column], kept: Booleans
) -> Source:
    group, time = splitters.get("groups"), splitters.get("times")
    values = np.empty((np.count_nonzero(kept), len(inputs)))
    for position, column in enumerate(inputs):
        values[:, position] = column.values[kept]
    return Source(
        inputs=values,
        targets=target.values[kept],
        task=task,
        columns=[column.name for column in inputs],
        categories={column.name: column.labels for column in inputs if column.kind == "category"},
        dates=[column.name for column in inputs if column.kind == "date"],
        target=target.name,
        classes=target.labels,
        groups=group.values[kept].astype(int) if group else None,
        times=time.values[kept] if time else None,
    )


def notes_on(columns: list[Column], target: Column, grid: Grid, skipped: int) -> list[str]:
    ignored = [f"{column.name} ({column.reason})" for column in columns if column.kind == "ignored"]
    notes = [f"Left out: {listed(ignored)}."] if ignored else []
    notes += [f"Skipped {skipped:,} {'row' if skipped == 1 else 'rows'} of the file."] if skipped else []
    for column in columns:
        notes += (replace(column, unreadable={}) if column is target else column).remarks(grid.lines)
    below_zero = {column.name: column.values[column.values < 0] for column in columns if column.kind == "number"}
    for value in STAND_INS:
        if names := [name for name, values in below_zero.items() if (values == value).sum() > len(values) / 2]:
            notes.append(
                f"{value} is read as a number in {listed(names)}; if it means “missing”, empty those cells."
            )
    return notes
