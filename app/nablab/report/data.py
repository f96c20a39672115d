"""A report's summary of the data."""

from nablab.report.blocks import FEWEST_ROWS, Block, Chart, Table, Text, counted, left_off, number
from nablab_engine import Run, charts
from nablab_engine.data.summary import SHOWN_COLUMNS, ColumnSummary, summarise

MOST_CLASSES = 30  # a chart of more cannot be read on paper
WITHHELD = (
    "The rows of this data are left out of this report. It has column and class names, counts and averages, "
    "but no row's values, no extremes and no pictures."
)


def summary(run: Run, with_rows: bool) -> list[Block]:
    dataset, found = run.dataset, summarise(run.dataset)
    # The notes on how a file was read quote its cells.
    notes = dataset.notes if with_rows else [WITHHELD, *dataset.split_notes]
    blocks: list[Block] = [Text(overview(run)), *(Text(note, is_aside=True) for note in notes)]
    if found["column_count"]:
        head = ["Column", "Kind", "Missing", "Mean", "Std. dev.", *["Lowest", "Highest"] * with_rows]
        blocks.append(Table(head, [row(column, with_rows)[: len(head)] for column in found["columns"]], labels=2))
        blocks += left_off(found["column_count"] - SHOWN_COLUMNS, "column")
    if 0 < len(dataset.classes) <= MOST_CLASSES and not dataset.source.is_sequences:
        blocks.append(Chart(charts.figure(run, "balance"), height=220))
    correlated = len(found["correlations"]["names"]) if found["correlations"] else 0
    if correlated > 2 and not dataset.source.generated and (with_rows or found["rows"] >= FEWEST_ROWS):
        blocks.append(Chart(charts.figure(run, "correlations"), height=180 + 17 * correlated))
    return blocks


def overview(run: Run) -> str:
    dataset, source = run.dataset, run.dataset.source
    rows, classes = len(source.targets), len(source.classes)
    if source.is_images:
        inputs = f"{counted(rows, 'image')} of {source.inputs.shape[2]}×{source.inputs.shape[3]} pixels"
    elif source.is_sequences:
        inputs = f"{counted(rows, 'sequence')} of up to {source.inputs.shape[1]} symbols"
    else:
        inputs = f"{counted(rows, 'row')} with {counted(len(source.columns), 'input')}"
    task = f"one of {classes:,} classes" if classes else "a number"
    held_out = "and none are held out, so the validation scores are those of the training rows"
    if dataset.has_validation:
        held_out = f"{len(dataset.validation):,} for validation and {len(dataset.test):,} for testing"
    return (
        f"The data has {inputs}. Of these, {len(dataset.train):,} are for training, {held_out}. "
        f"The target, {source.target}, is {task}."
    )


def row(column: ColumnSummary, with_rows: bool) -> list[str]:
    kind, values = str(column["kind"]), [""] * 4
    if kind == "category":
        kind = counted(column["distinct"], "label")
    elif column["counts"] and (with_rows or sum(column["counts"]) >= FEWEST_ROWS):
        ends = [end if isinstance(end, str) else number(end) for end in (column["low"], column["high"])]
        values = [*(("", "") if kind == "date" else map(number, (column["mean"], column["spread"]))), *ends]
    return [column["name"], kind, f"{column['missing']:,}", *values]
