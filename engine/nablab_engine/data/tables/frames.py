"""Data frames, in and out. Neither pandas nor polars is required, so neither is imported until it is used."""

from collections.abc import Mapping, Sequence
from typing import Any

from nablab_engine import limits
from nablab_engine.errors import InputError


def csv_of(frame: Any) -> bytes:
    """Write a frame as its own library would. The index of a pandas frame is not a column, so it is left out."""
    if not hasattr(frame, "to_csv") and not hasattr(frame, "write_csv"):
        raise InputError(f"data should be a pandas or polars DataFrame; got a {type(frame).__name__}")
    rows, columns = frame.shape
    if rows > limits.TABLE_ROWS or columns > limits.TABLE_COLUMNS:
        raise InputError(
            f"data: the limit is {limits.TABLE_ROWS:,} rows of {limits.TABLE_COLUMNS:,}; got {frame.shape}"
        )
    if not rows or columns < 2:
        raise InputError(f"data: a frame needs rows, an input column and a target; its shape is {frame.shape}")
    if hasattr(frame, "to_csv"):
        if frame.columns.nlevels > 1:
            raise InputError("data: the frame has several levels of column names; give each column one name")
        text = frame.to_csv(index=False, lineterminator="\n")
    else:
        if nested := [name for name, kind in frame.schema.items() if kind.is_nested()]:
            raise InputError(f"data: the cells of {nested[0]:.60} hold several values each; drop it or unnest it")
        text = frame.write_csv()
    return text.encode("utf-8", "replace")


def frame_of(rows: Sequence[Mapping[str, Any]], columns: Sequence[str] | None = None) -> Any:
    try:
        import pandas
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError("to_frame needs pandas: pip install pandas", name="pandas") from error
    return pandas.DataFrame(rows, columns=columns)
