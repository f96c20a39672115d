"""Train a recipe, say what is wrong with it, and try fixes."""

import argparse
from typing import Any

from nablab.cli.parallel import in_parallel
from nablab.cli.subcommands.train import interruption, train
from nablab.cli.terminal import add_recipe_arguments, link_to, print_json, print_table, run_from
from nablab_engine import Recipe
from nablab_engine.doctor import Search, post_mortem, try_fixes
from nablab_engine.doctor.postmortem import PostMortem
from nablab_engine.doctor.trials import run_trial
from nablab_engine.doctor.verdict import label_of
from nablab_engine.figures import figure
from nablab_engine.links import portable
from nablab_engine.recipe.wording import describe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recipe_arguments(parser, required=True)
    parser.add_argument("--json", action="store_true", help="print the result as JSON, with each fix's recipe")


def run(arguments: argparse.Namespace) -> int:
    trained = run_from(arguments)
    with interruption() as interrupted:
        train(trained, interrupted)
    if interrupted.is_set():
        raise KeyboardInterrupt
    with in_parallel(run_trial, trained.own_data) as train_all:
        search = try_fixes(trained, trained.recipe.steps, train_all)
    overflow = post_mortem(trained)
    if arguments.json:
        print_json(result_of(search) | {"post_mortem": overflow})
        return 0
    for finding in search.findings:
        print(f"{finding.kind}: {finding.message}")
    if not search.findings:
        print(f"Nothing is wrong by step {trained.step:,}.")
    if overflow:
        print_post_mortem(overflow)
    print_fixes(search)
    return 0


def result_of(search: Search) -> dict[str, Any]:
    fixes = [
        {
            "label": label_of(fix.trial),
            "set": fix.trial.set,
            "start": fix.trial.way,
            **fix.outcome.plain(),
            "recipe": whole(fix.trial.recipe),
        }
        for fix in search.fixes
    ]
    return {
        "findings": search.findings,
        "measure": search.unchanged.measure.name,
        "unchanged": search.unchanged.plain(),
        "trials": len(search.results),
        "fixes": fixes,
    }


def whole(recipe: Recipe) -> dict[str, Any]:
    """Returns the recipe as a link holds it, plus the path of the user's file so that `train` finds it."""
    values: dict[str, Any] = portable(recipe)
    if recipe.data.file:
        values["data"]["file"] = recipe.data.file
    return values


def print_post_mortem(overflow: PostMortem) -> None:
    if overflow.change:
        print(f"The last change before it, at step {overflow.change.step:,}: {describe(overflow.change)}.")
    print()
    rows = [
        (m.step, *(figure(value) for value in (m.loss, max(m.sums), max(m.grad_norms), max(m.weight_norms))))
        for m in overflow.moments
    ]
    print_table([("step", "loss", "largest sums", "largest gradient norm", "largest weight norm"), *rows])


def print_fixes(search: Search) -> None:
    tried = f"{len(search.results) - 1} trials"
    if not (fixes := search.fixes):
        print(f"\nNone of {tried} did clearly better than the run as it is: {search.unchanged.words}.")
        return
    print(f"\nThe fixes that worked, of {tried}, on the validation split:")
    print_table(
        [*((label_of(fix.trial), fix.outcome.words) for fix in fixes), ("(no change)", search.unchanged.words)]
    )
    if link := link_to(fixes[0].trial.recipe):
        print(f"\nTo watch the first, start nablab and open\n{link}")
