"""The doctor's long work: trying fixes, and replaying the steps before an overflow."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from nablab.hosting.jobs import Context, Job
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
    async def run(self, context: Context) -> object:
        search, storage = await examine(context, Search)
        planned = done = 0
        while trials := search.next_trials():
            planned += len(trials)
            outcomes = {}
            async for index, outcome in context.map(partial(train_trial, storage), trials):
                outcomes[index], done = outcome, done + 1
                context.report({"done": done, "total": planned})
            search.record(trials, [outcomes[index] for index in range(len(trials))])
        return {
            "findings": search.findings,
            "trials": len(search.results) - 1,
            "unchanged": {"words": search.twin.words, "last": search.twin.step},
            "fixes": [offer(fix) for fix in search.fixes],
        }


class PostMortem(Job):
    async def run(self, context: Context) -> object:
        found, _ = await examine(context, post_mortem)
        change = found and found.change and {"step": found.change.step, "label": describe(found.change)}
        return found and vars(found) | {"change": change}


def offer(fix: Result) -> dict[str, Any]:
    trial, branch = fix.trial, fix.trial.branch
    described = {"label": trial.label, "words": fix.outcome.words, "way": branch.way}
    return described | {"step": branch.step, "last": fix.outcome.step, "recipe": portable(trial.recipe)}


def train_trial(storage: Storage, trial: Trial) -> Outcome | None:
    data = trial.recipe.data
    return run_trial(trial, storage.find_source(data) if data.digest else None)


async def examine(context: Context, function: Callable[[Run], Found]) -> tuple[Found, Storage]:
    """Call a function in the background on a copy of the run that can be rewound as quickly as the run itself."""
    snapshot, checkpoints = await context.session.call(with_past)
    return await context.workers.in_background(on_copy, function, snapshot, checkpoints), snapshot.storage


def with_past(workspace: Workspace) -> tuple[Snapshot, list[State]]:
    return workspace.snapshot(history=True), list(workspace.run.checkpoints.until(workspace.run.step))


def on_copy(function: Callable[[Run], Found], snapshot: Snapshot, checkpoints: list[State]) -> Found:
    return function(snapshot.open().resume(snapshot.state, snapshot.history, checkpoints))
