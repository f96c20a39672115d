"""On a shared server, a workspace keeps within its visitor's memory, and does no heavy work beside light ones."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from nablab.hosting.config import MB
from nablab.hosting.memory import check_machine
from nablab.hosting.workers import Tier
from nablab.workspace.open_run import OpenRun
from nablab.workspace.scheduling import TryAgain
from nablab.workspace.storage import Storage
from nablab.workspace.workspace import Workspace
from nablab_engine import InputError, Run
from nablab_engine.data.catalogue import DATA_SETS
from nablab_engine.training.cost import SCRATCH_BYTES, Cost, admitting, peak_bytes

LIGHT_MULTIPLICATIONS = 100_000_000  # in a step or an evaluation: a few milliseconds
LIGHT_SAMPLES, LIGHT_ROWS, LIGHT_VALUES = 10_000, 100_000, 2_000_000
LIGHT_CHANGES = 200
# Past these, one layer's work can take a tenth of a second, and that cannot be suspended.
HEAVY_MULTIPLICATIONS, HEAVY_BYTES = 500_000_000, 150 * MB
SPARE_BYTES = 200 * MB  # of the machine's memory
SMALL_RUN_BYTES = 20 * MB  # a larger run leaves this much of the quota free, so that it can be replaced


class TooHeavy(TryAgain):
    """The workspace must first move to another worker. The argument is that worker's tier."""


class LimitedWorkspace(Workspace):
    def __init__(self, name: str, storage: Storage, start: Path | None, memory: int, tier: Tier) -> None:
        self.memory, self.tier = memory, tier
        self.open_runs = []
        self._admitted: WeakKeyDictionary[Run, Cost] = WeakKeyDictionary()  # admitted, but not yet open
        # A tab always gets the default run, so that its page has something on which to show a refusal.
        with checking(self) if start else nullcontext():
            super().__init__(name, storage, start)

    @property
    def footprint(self) -> int:
        """Returns its bytes of the quota, less the allowance for scratch arrays that all the tabs share."""
        return peak_bytes(self._costs().values()) - SCRATCH_BYTES

    def add(self, run: Run, name: str | None = None, **label: Any) -> OpenRun:
        self.admit(run, run.cost)
        return super().add(run, name, **label)

    def admit(self, run: Run, cost: Cost) -> None:
        """Make room for a run by dropping the oldest that nobody asked to keep, or refuse it."""
        costs = self._costs()
        dropped = [] if cost == costs.get(run) else self._runs_to_drop(costs, run, cost)
        check_machine(run, cost, SPARE_BYTES)
        if (tier := tier_of(run, cost)) > self.tier:
            raise TooHeavy(tier)
        for open_run in dropped:
            self.remove(open_run)
        self._admitted[run] = cost

    def admit_view(self, run: Run, cost: Cost) -> None:
        """Refuse what a view would keep beside an open run, if it does not fit. A view drops no run."""
        costs = self._costs()
        if run in costs and cost.kept_bytes > costs[run].kept_bytes:
            needed = peak_bytes((costs | {run: cost}).values()) + SMALL_RUN_BYTES
            if needed > self.memory:
                raise self._refusal(needed)
        check_machine(run, cost, SPARE_BYTES)

    def _costs(self) -> dict[Run, Cost]:
        for open_run in self.open_runs:
            self._admitted.pop(open_run.run, None)
        return {**self._admitted, **{open_run.run: open_run.run.cost for open_run in self.open_runs}}

    def _runs_to_drop(self, costs: dict[Run, Cost], run: Run, new: Cost) -> list[OpenRun]:
        reserve = SMALL_RUN_BYTES if new.input_bytes + new.kept_bytes > SMALL_RUN_BYTES else 0
        # Runs that fitted before must fit when they come back, in place of the run that a tab starts with.
        if self.untouched and self.open_runs:
            reserve = 0
            del costs[self.run]
        costs[run] = new
        spare, dropped = self.spare, []
        while (needed := peak_bytes(costs.values()) + reserve) > self.memory:
            if not spare:
                raise self._refusal(needed)
            dropped.append(spare.pop(0))
            del costs[dropped[-1].run]
        return dropped

    def _refusal(self, needed: int) -> InputError:
        return InputError(
            f"your runs would take {needed / MB:,.0f} MB, and this server leaves you "
            f"{max(self.memory, 0) / MB:,.0f} MB (--memory-mb): remove some under Compare, "
            "close other tabs, or try a smaller network or batch"
        )


def checking(workspace: Workspace) -> AbstractContextManager[None]:
    """In this context, a limited workspace is asked before any run is built or changed."""
    return admitting(workspace.admit) if isinstance(workspace, LimitedWorkspace) else nullcontext()


def tier_of(run: Run, cost: Cost) -> Tier:
    if cost.step_multiplications > HEAVY_MULTIPLICATIONS or cost.working_bytes > HEAVY_BYTES:
        return Tier.HEAVIEST
    data = run.recipe.data
    if data.digest:
        has_much_data = cost.rows > LIGHT_ROWS or cost.rows * cost.inputs > LIGHT_VALUES
    else:
        has_much_data = DATA_SETS[data.name].kind == "images" or cost.rows > LIGHT_SAMPLES
    is_slow = max(cost.step_multiplications, cost.evaluation_multiplications) > LIGHT_MULTIPLICATIONS
    return Tier.HEAVY if has_much_data or is_slow or len(run.recipe.changes) > LIGHT_CHANGES else Tier.LIGHT
