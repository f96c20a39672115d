"""Writing a table that a spreadsheet will open."""

import csv
import io

from nablab_engine.arrays import Floats, by_class
from nablab_engine.data.source import Source
from nablab_engine.data.tables.grid import Grid
from nablab_engine.data.tables.numbers import readings

FORMULA_STARTS = tuple("=+-@＝＋－＠")


def predictions_csv(grid: Grid, predictions: Floats, source: Source) -> str:
    """The file's rows with the predictions beside them, in its own separator and decimal mark."""
    separator = grid.settings.get("separator", ",").replace(" ", ",")
    mark = "." if separator == "," else grid.settings["decimal"]

    def written(values: Floats) -> list[str]:
        return [f"{value:.7g}".replace(".", mark) for value in values.tolist()]

    answer = f"predicted {source.target}"
    if source.classes:
        chances = by_class(predictions)
        added = {answer: [source.classes[position] for position in chances.argmax(axis=1)]}
        added |= {f"chance of {name}": written(each) for name, each in zip(source.classes, chances.T, strict=True)}
    else:
        added = {answer: written(predictions)}
    columns = [[name, *cells.texts()] for name, cells in grid.columns.items()]
    columns += [[name, *texts] for name, texts in added.items()]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(zip(*(map(as_text, cells) for cells in columns), strict=True))
    return "\ufeff" + text.getvalue()  # the mark tells Excel that it is UTF-8


def as_text(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    if cell.lstrip().startswith(FORMULA_STARTS) and not (readings(cell) and cell[-1].isdecimal()):
        return f"'{cell}"
    return cell
