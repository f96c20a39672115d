"""This module trains one run of a sweep, and sums up the runs that differ only in their seed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from statistics import fmean, pstdev
from typing import Any, Literal

from nablab_engine.data.source import Source
from nablab_engine.data.tables.frames import frame_of
from nablab_engine.doctor import Finding, Outcome, symptoms
from nablab_engine.doctor.findings import Kind
from nablab_engine.errors import InputError
from nablab_engine.figures import figure
from nablab_engine.recipe import Recipe
from nablab_engine.training.run import Run
from nablab_engine.training.showing import display_called


@dataclass(frozen=True)
class Trained:
    seed: int
    status: Literal["finished", "stopped_early", "diverged", "refused"]
    outcome: Outcome | None = None
    finding: Finding | None = None  # its first symptom
    refusal: str | None = None  # why its settings could not start a run


def train_one(recipe: Recipe, data: Source | None = None) -> Trained:
    try:
        run = Run(recipe, data if recipe.data.digest else None).finish()
    except InputError as error:
        return Trained(recipe.seed, "refused", refusal=str(error))
    status = "finished" if run.status == "running" else run.status
    return Trained(recipe.seed, status, Outcome.of(run), next(iter(symptoms(run)), None))


@dataclass(frozen=True)
class Point:
    """The runs of one choice of settings. If any seed overflowed there is no score, since a mean would hide it."""

    settings: dict[str, Any]
    runs: Sequence[Trained]

    @property
    def errors(self) -> list[float]:
        return [run.outcome.error if run.outcome else inf for run in self.runs]

    @property
    def error(self) -> float:
        return fmean(self.errors)

    @property
    def measure(self) -> str:
        """The name of the measure. It can differ between the points of a sweep over data sets."""
        return next((run.outcome.measure.name for run in self.runs if run.outcome), "")

    @property
    def score(self) -> float | None:
        outcome = self.runs[0].outcome
        return outcome.measure.score(self.error) if outcome and self.error < inf else None

    @property
    def spread(self) -> float | None:
        """The standard deviation of the score over the seeds."""
        return pstdev(self.errors) if self.error < inf else None

    @property
    def kinds(self) -> list[tuple[Kind, int]]:
        """How the seeds failed, the commonest way first."""
        return Counter(run.finding.kind for run in self.runs if run.finding).most_common()

    @property
    def words(self) -> str:
        if not (outcome := self.runs[0].outcome):
            return "refused"
        words, spread = outcome.measure.words(self.error), self.spread
        if len(self.runs) == 1:
            return words
        if spread is None:
            return f"{words} in {self.errors.count(inf)} of {len(self.runs)}"
        return f"{words} ± {figure(spread)}" if self.measure == "RMSE" else f"{words} ± {100 * spread:.1f}"


class Results(list[Point]):
    """A sweep's points, in the order of its grid."""

    def to_frame(self) -> Any:
        """Return a pandas frame with a row for each run: its settings, its seed, and how it ended."""
        return frame_of([row_of(point, run) for point in self for run in point.runs])

    def plot(self) -> Any:
        """Return a Plotly figure: a map if two settings vary over a grid, and otherwise a dot for each point."""
        return display_called("plot_sweep")(self)


def row_of(point: Point, run: Trained) -> dict[str, Any]:
    alone, outcome = Point(point.settings, [run]), run.outcome
    # pandas cannot group by a list, but it can by a tuple.
    settings = {key: tuple(value) if isinstance(value, list) else value for key, value in point.settings.items()}
    return settings | {
        "seed": run.seed,
        "status": run.status,
        "step": outcome and outcome.step,
        "measure": alone.measure or None,
        "score": alone.score,
        "validation_loss": outcome and outcome.validation.loss,
        "finding": run.finding and run.finding.kind,
        "refusal": run.refusal,
    }
