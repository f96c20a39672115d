"""The doctor's long work: finding a cause, trying fixes, and replaying the steps before an overflow."""

from collections.abc import Callable
from functools import partial
from operator import setitem
from typing import TypeVar, cast

from nablab.protocol.jobs import Fix, Fixes, Overflow, Trials
from nablab.workspace.jobs import Job, Report
from nablab.workspace.procedures import Calls, Place, Procedure, call
from nablab.workspace.storage import Storage
from nablab.workspace.workspace import Snapshot, Workspace
from nablab_engine import Run
from nablab_engine.doctor import Finding, Search, post_mortem
from nablab_engine.doctor.results import Result
from nablab_engine.doctor.trials import Ending, Trial, advance_trial
from nablab_engine.doctor.verdict import label_of
from nablab_engine.links import portable
from nablab_engine.recipe.wording import describe
from nablab_engine.training.state import State

Found = TypeVar("Found")
SLICE_SECONDS = 0.3


class FindCause(Job):
    """The page starts this by itself when a run shows a symptom."""

    def procedure(self, report: Report[Trials]) -> Procedure[list[Finding]]:
        return (yield from searched(partial(Search, for_fixes=False), report)).findings


class TryFixes(Job):
    def procedure(self, report: Report[Trials]) -> Procedure[Fixes]:
        search = yield from searched(Search, report)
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
    return {
        "label": label_of(fix.trial),
        "words": fix.outcome.words,
        "way": fix.trial.way,
        "step": fix.trial.step,
        "last": fix.outcome.step,
        "recipe": portable(fix.trial.recipe),
    }


def searched(start: Callable[[Run], Search], report: Report[Trials]) -> Procedure[Search]:
    search, storage = yield from examine(start)
    done = 0
    while trials := search.next_trials():
        search.record(trials, (yield from trained(trials, storage)))
        done += len(trials)
        report({"done": done, "total": max(done, search.expected_trials)})
    return search


def trained(trials: list[Trial], storage: Storage) -> Procedure[list[Ending | None]]:
    """Train in slices, so that a workspace with only one thread can answer commands in between."""
    results: list[Trial | Ending | None] = list(trials)
    while going := [(at, trial) for at, trial in enumerate(results) if isinstance(trial, Trial)]:
        arguments = [(storage, trial) for _, trial in going]
        yield Calls(
            Place.BACKGROUND, train_slice, arguments, lambda n, result: setitem(results, going[n][0], result)
        )
    return cast(list[Ending | None], results)


def train_slice(storage: Storage, trial: Trial) -> Trial | Ending | None:
    return advance_trial(trial, storage.find_source(trial.recipe.data), SLICE_SECONDS)


def examine(function: Callable[[Run], Found]) -> Procedure[tuple[Found, Storage]]:
    """Call a function on a copy of the run. The copy has the run's checkpoints, so it rewinds as quickly."""
    snapshot, checkpoints = yield from call(Place.WORKSPACE, with_past)
    return (yield from call(Place.BACKGROUND, on_copy, function, snapshot, checkpoints)), snapshot.storage


def with_past(workspace: Workspace) -> tuple[Snapshot, list[State]]:
    return workspace.snapshot(history=True), list(workspace.run.checkpoints.until(workspace.run.step))


def on_copy(function: Callable[[Run], Found], snapshot: Snapshot, checkpoints: list[State]) -> Found:
    return function(snapshot.open().resume(snapshot.state, snapshot.history, checkpoints))
