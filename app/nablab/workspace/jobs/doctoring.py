"""The doctor's long work: trying fixes, and replaying the steps before an overflow."""

from collections.abc import Callable
from typing import TypeVar

from nablab.protocol.jobs import Fix, Fixes, Overflow, Trials
from nablab.workspace.jobs import Job, Report
from nablab.workspace.procedures import Calls, Place, Procedure, call
from nablab.workspace.storage import Storage
from nablab.workspace.workspace import Snapshot, Workspace
from nablab_engine import Run
from nablab_engine.doctor import Outcome, Search, post_mortem
from nablab_engine.doctor.search import Result
from nablab_engine.doctor.trials import Trial, run_trial
from nablab_engine.links import portable
from nablab_engine.recipe.wording import describe
from nablab_engine.training.state import State

Found = TypeVar("Found")


class TryFixes(Job):
    def procedure(self, report: Report[Trials]) -> Procedure[Fixes]:
        search, storage = yield from examine(Search)
        outcomes: dict[int, Outcome | None] = {}  # of the present round
        earlier = 0

        def record(position: int, outcome: Outcome | None) -> None:
            outcomes[position] = outcome
            report({"done": earlier + len(outcomes), "total": earlier + len(trials)})

        while trials := search.next_trials():
            yield Calls(Place.BACKGROUND, train_trial, [(storage, trial) for trial in trials], record)
            search.record(trials, [outcomes.pop(position) for position in range(len(trials))])
            earlier += len(trials)
        return {
            "findings": search.findings,
            "trials": len(search.results) - 1,
            "unchanged": {"words": search.unchanged.words, "last": search.unchanged.step},
            "fixes": [offer(fix) for fix in search.fixes],
        }


class PostMortem(Job):
    def procedure(self, report: Report[None]) -> Procedure[Overflow | None]:
        found, _ = yield from examine(post_mortem)
        if not found:
            return None
        return {
            "step": found.step,
            "layer": found.layer,
            "quantity": found.quantity,
            "message": found.message,
            "moments": found.moments,
            "change": {"step": found.change.step, "label": describe(found.change)} if found.change else None,
        }


def offer(fix: Result) -> Fix:
    trial, branch = fix.trial, fix.trial.branch
    return {
        "label": trial.label,
        "words": fix.outcome.words,
        "way": branch.way,
        "step": branch.step,
        "last": fix.outcome.step,
        "recipe": portable(trial.recipe),
    }


def train_trial(storage: Storage, trial: Trial) -> Outcome | None:
    return run_trial(trial, storage.find_source(trial.recipe.data))


def examine(function: Callable[[Run], Found]) -> Procedure[tuple[Found, Storage]]:
    """Call a function on a copy of the run. The copy has the run's checkpoints, so it rewinds as quickly."""
    snapshot, checkpoints = yield from call(Place.WORKSPACE, with_past)
    return (yield from call(Place.BACKGROUND, on_copy, function, snapshot, checkpoints)), snapshot.storage


def with_past(workspace: Workspace) -> tuple[Snapshot, list[State]]:
    return workspace.snapshot(history=True), list(workspace.run.checkpoints.until(workspace.run.step))


def on_copy(function: Callable[[Run], Found], snapshot: Snapshot, checkpoints: list[State]) -> Found:
    return function(snapshot.open().resume(snapshot.state, snapshot.history, checkpoints))
