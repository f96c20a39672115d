"""How often the doctor is right, on generated faults. It takes about a quarter of an hour on one core.

Each case is three runs on the same data for the same steps: an ordinary recipe, that recipe with a
fault planted in it, and a well-set one. What is planted decides nothing: a run is faulty if it ends
more than five points of accuracy (or a quarter of the RMSE) behind the better of the other two.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterable

from tqdm import tqdm

from benchmarks.doctor_cases import POOLS, Case, Values, case
from nablab_engine import Recipe, Run
from nablab_engine.doctor import Outcome, diagnose, try_fixes

WATCH_EVERY = 10
NONE_PLANTED, ALL = "none planted", "**all runs**"
Tally = Counter[str]


def start(values: Values) -> Run:
    return Run(Recipe().updated(values))


def ever_alarmed(run: Run) -> bool:
    """Train to the end, asking the doctor all the way."""
    alarms = [bool(diagnose(run.seek(step))) for step in range(0, run.recipe.steps + 1, WATCH_EVERY)]
    return any(alarms)


def treat(run: Run, causes: Iterable[str], well_set: Outcome, fixing: bool) -> Tally:
    kinds = [finding.kind for finding in diagnose(run)]
    fixes = try_fixes(run, run.recipe.steps).fixes if fixing else []
    return Counter(
        faulty=1,
        noticed=bool(kinds),
        named=any(cause in kinds[:2] for cause in causes),
        first=any(cause in kinds[:1] for cause in causes),
        repaired=bool(fixes) and fixes[0].outcome.matches(well_set),
    )


def score(one: Case, tallies: dict[str, Tally], fixing: bool) -> None:
    ordinary, planted = start(one.ordinary), start(one.planted).finish()
    alarmed = ever_alarmed(ordinary)
    well_set = min(Outcome.of(ordinary), Outcome.of(start(one.well_set).finish()), key=lambda found: found.error)
    if Outcome.of(ordinary).matches(well_set):
        tallies[NONE_PLANTED].update(healthy=1, alarmed=alarmed)
    else:
        tallies[NONE_PLANTED].update(treat(ordinary, (), well_set, fixing))
    if Outcome.of(planted).matches(well_set):
        tallies[one.fault].update(healthy=1, alarmed=ever_alarmed(start(one.planted)))
    else:
        tallies[one.fault].update(treat(planted, one.causes, well_set, fixing))


def row(name: str, tally: Tally) -> str:
    def share(key: str, of: str) -> str:
        unknown = name in (NONE_PLANTED, ALL) and key in ("named", "first")
        return "–" if unknown or not tally[of] else f"{tally[key] / tally[of]:.1%}"

    shares = [share(key, "faulty") for key in ("noticed", "named", "first", "repaired")]
    cells = [name, tally["faulty"], *shares, tally["healthy"], share("alarmed", "healthy")]
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pool", choices=POOLS, default="scoring")
    parser.add_argument("--cases", type=int, default=455)
    parser.add_argument(
        "--no-fixes", action="store_true", help="skip the search for fixes, which takes the longest"
    )
    arguments = parser.parse_args()
    tallies: dict[str, Tally] = defaultdict(Counter)
    for number in tqdm(range(arguments.cases), unit=" cases", leave=False, disable=None):
        score(case(POOLS[arguments.pool], number), tallies, not arguments.no_fixes)

    print_table(tallies)


def print_table(tallies: dict[str, Tally]) -> None:
    unplanted = tallies.pop(NONE_PLANTED)
    planted = sum(tallies.values(), Counter())
    print("| Planted | Faulty | Noticed | Cause in first two | Cause first | Repaired | Healthy | Ever alarmed |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name, tally in (
        tallies | {"**all planted**": planted, NONE_PLANTED: unplanted, ALL: planted + unplanted}
    ).items():
        print(row(name, tally))


if __name__ == "__main__":
    main()
