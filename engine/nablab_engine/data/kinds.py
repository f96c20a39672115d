"""The kinds of column that a table can have."""

from typing import Literal

Kind = Literal["number", "category", "date", "ignored"]
