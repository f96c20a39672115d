"""Train a recipe under many settings and seeds, and rank the results."""

import argparse
import json
from collections.abc import Sequence
from typing import Any

from nablab.cli.parallel import in_parallel
from nablab.cli.terminal import add_recipe_arguments, print_json, print_table, run_from, split_pair, tell
from nablab_engine.tuner import Point, plan_sweep, train_one
from nablab_engine.tuner.axes import axes_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recipe_arguments(parser, required=True)
    parser.add_argument(
        "--vary",
        metavar="KEY=V1,V2,...",
        action="append",
        required=True,
        help="such as train.lr=0.01,0.1 or model.hidden=[8],[32,32]; with --random, also train.lr=0.001..1",
    )
    parser.add_argument("--seeds", metavar="N", type=int, default=1, help="runs for each setting (default: 1)")
    parser.add_argument("--random", metavar="N", type=int, help="draw N settings at random instead of the grid")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> int:
    base = run_from(arguments)
    sweep = plan_sweep(base.recipe, axes_of(map(split_pair, arguments.vary)), arguments.seeds, arguments.random)
    with in_parallel(train_one, base.own_data) as train_all:
        points = sweep.results(train_all(sweep.recipes))
    ranked = sorted(points, key=lambda point: (point.score is None, point.measure, point.error))
    if arguments.json:
        best = ranked[0].settings if ranked[0].score is not None else None
        print_json({"best": best, "results": [plain(point) for point in points]})
    else:
        print_ranking(ranked)
    return 0


def plain(point: Point) -> dict[str, Any]:
    runs = [
        {"seed": run.seed, "status": run.status, "finding": run.finding, "refusal": run.refusal}
        | (run.outcome.plain() if run.outcome else {})
        for run in point.runs
    ]
    return {
        "settings": point.settings,
        "measure": point.measure,
        "score": point.score,
        "spread": point.spread,
        "runs": runs,
    }


def print_ranking(points: Sequence[Point]) -> None:
    rows = [[*points[0].settings, "validation", "findings"]]
    for point in points:
        values = [json.dumps(value, ensure_ascii=False).strip('"') for value in point.settings.values()]
        kinds = ", ".join(kind if len(point.runs) == 1 else f"{kind} ({count})" for kind, count in point.kinds)
        rows.append([*values, point.words, kinds])
    print_table(rows)
    for refusal in dict.fromkeys(run.refusal for point in points for run in point.runs if run.refusal):
        tell(f"Refused: {refusal}")
