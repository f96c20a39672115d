"""The tables that come with nablab. scripts/make_tables.py makes their files."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from nablab_engine.data.settings import DataSettings
from nablab_engine.data.source import Source

FOLDER = Path(__file__).parent
# These settings decide what a table's columns are used for.
CHOICES = {"target", "task", "group", "time", "kinds", "na_is_label", "rules"}


@dataclass(frozen=True)
class Shipped:
    """Read like anyone's file, so the target, the task and the columns can be chosen."""

    name: str
    target: str
    credit: str
    has_gaps: tuple[str, ...] = ()  # the categories in which NA means missing

    def __call__(self, data: DataSettings, seed: int) -> Source:
        return self.read(type(data), data.model_dump_json(include=CHOICES, exclude_none=True))

    @lru_cache(maxsize=8)  # noqa: B019 - the two instances live as long as the program
    def read(self, model: type[DataSettings], choices: str) -> Source:
        from nablab_engine.data.tables.table import read_table  # It is slow to import.

        data = model.model_validate_json(choices)
        target = self.target if data.target is None else data.target
        known = {
            "encoding": "utf_8",
            "separator": ",",
            "na_is_label": dict.fromkeys(self.has_gaps, False) | data.na_is_label,
        }
        settings = data.model_copy(update={"target": target, **known})
        source = read_table((FOLDER / f"{self.name}.csv").read_bytes(), settings).source
        return replace(source, notes=[self.credit, *source.notes])


wine = Shipped("wine", "quality", "Wine Quality, red: Cortez, Cerdeira, Almeida, Matos and Reis, 2009. CC BY 4.0.")
penguins = Shipped(
    "penguins",
    "species",
    "Palmer penguins: Gorman, Williams and Fraser, 2014; Horst, Hill and Gorman, 2020. CC0.",
    ("sex",),
)
