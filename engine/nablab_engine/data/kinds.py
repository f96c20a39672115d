"""The kinds of column that a table can have. Both the settings and the table reader need them."""

from typing import Literal

Kind = Literal["number", "category", "date", "ignored"]
