"""How often the doctor names a setting that was spoilt at random, beside controls that diagnose nothing."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.doctor_cases import Case, case_for, keys_of, outcome
from nablab_engine import Run
from nablab_engine.doctor import Outcome, symptoms, try_fixes
from nablab_engine.doctor.results import Result
from nablab_engine.doctor.suspects import other_rates, reversals, usual_settings

FAULTY, HEALTHY = 1, 0.4  # in the measure's margins behind the ordinary run: five points, and two


@dataclass(frozen=True)
class Row:
    case: Case
    health: str
    has_symptom: bool
    kind: str | None
    named: tuple[str, ...]
    fix: Result | None
    is_repaired: bool
    guessed: str | None  # the control's answer: the change if there is one, or else the most unusual setting
    reset: tuple[bool, int]  # whether putting every setting back repairs it, and how many settings that alters

    @property
    def is_named(self) -> bool:
        return self.case.key in self.named


def health_of(run: Run, ordinary: Outcome) -> str:
    """A value that alters the validation rows makes another task. That is a fault only if it is near guessing."""
    spoilt = Outcome.of(run)
    gap = spoilt.behind(ordinary)
    is_near_guessing = spoilt.error > (ordinary.error + spoilt.measure.chance(run.dataset.validation.y)) / 2
    if gap > FAULTY and (spoilt.rows == ordinary.rows or is_near_guessing):
        return "faulty"
    return "healthy" if gap <= HEALTHY else "borderline"


def examined(case: Case, run: Run, health: str) -> Row:
    ordinary = outcome(case.ordinary)
    search = try_fixes(run, run.recipe.steps)
    first, fix = next(iter(search.findings), None), next(iter(search.fixes), None)
    named = next((finding.settings for finding in search.findings if finding.settings), ())

    usual = usual_settings(run)
    unusual = max([*reversals(run, usual, None), *other_rates(run, usual, None)], key=lambda cure: cure.suspicion)
    back = {key: usual.get(key) for key, value in run.settings.flat().items() if value != usual.get(key)}
    back = {key: value for key, value in back.items() if key != "data.split" or case.key == key}
    is_reset = health == "faulty" and outcome(run.restarted(back).recipe).matches(ordinary)
    return Row(
        case,
        health,
        bool(symptoms(run)),
        first.kind if first else None,
        named,
        fix,
        bool(fix and fix.outcome.matches(ordinary)),
        case.key if case.is_change else next(iter(unusual.set)),
        (is_reset, len(back)),
    )


def report(rows: list[Row]) -> None:
    faulty, healthy = ([row for row in rows if row.health == health] for health in ("faulty", "healthy"))
    others = [row for row in rows if row.health == "borderline"]

    def share(among: list[Row], holds: Callable[[Row], object]) -> str:
        count = sum(bool(holds(row)) for row in among)
        return f"{count / max(len(among), 1):.1%} ({count})"

    print(
        f"{len(faulty)} faulty runs from {len({row.case.key for row in faulty})} settings, {len(healthy)} healthy"
    )
    print("\n| | The doctor | No diagnosis |\n|---|--:|--:|")
    for name, among, doctor, control in [
        ("The setting is named first", faulty, lambda r: r.is_named, lambda r: r.guessed == r.case.key),
        ("Another is named", faulty, lambda r: r.named and not r.is_named, lambda r: r.guessed != r.case.key),
        ("The first fix repairs it", faulty, lambda r: r.is_repaired, lambda r: r.reset[0]),
        ("… with at most two settings", faulty, lambda r: r.is_repaired and r.fix.size <= 2, is_small_reset),
        ("A faulty run shows a symptom", faulty, lambda r: r.has_symptom, None),
        ("A healthy run gets a finding", healthy, lambda r: r.kind, None),
        ("A healthy run shows a symptom", healthy, lambda r: r.has_symptom, None),
        (f"One of {len(others)} borderline runs gets a finding", others, lambda r: r.kind, None),
    ]:
        print(f"| {name} | {share(among, doctor)} | {share(among, control) if control else ''} |", flush=True)


def is_small_reset(row: Row) -> bool:
    return row.reset[0] and row.reset[1] <= 2


def is_miss(row: Row) -> bool:
    if row.health == "faulty":
        return not row.is_named or not row.is_repaired
    return row.health == "healthy" and bool(row.kind)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=["held-out", "built-with"], default="held-out")
    parser.add_argument("--draws", type=int, default=16, help="values drawn for each setting")
    parser.add_argument("--most", type=int, default=250, help="the most runs of one health to examine")
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--misses", action="store_true", help="print each run that the doctor gets wrong")
    arguments, rows = parser.parse_args(), []
    for number in range(arguments.draws):
        for key in keys_of(arguments.half == "held-out"):
            if not (case := case_for(key, arguments.seed, number)):
                continue
            run = Run(case.spoilt).finish()
            health = health_of(run, outcome(case.ordinary))
            if sum(row.health == health for row in rows) >= arguments.most:
                continue
            rows.append(row := examined(case, run, health))
            if arguments.misses and is_miss(row):
                fix = row.fix and (row.fix.trial.set, row.fix.outcome.words)
                print(number, key, case.value, case.is_change, health, row.kind, row.named, fix, flush=True)
        print(f"\nAfter {number + 1} of {arguments.draws} draws:", end=" ", flush=True)
        report(rows)


if __name__ == "__main__":
    main()
