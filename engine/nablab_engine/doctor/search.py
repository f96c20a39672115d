"""The search finds a cause by experiment: it reverses each suspect in turn, and trains the run again."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from nablab_engine import limits
from nablab_engine.doctor import suspects
from nablab_engine.doctor.budget import affordable_steps
from nablab_engine.doctor.diagnosis import symptoms
from nablab_engine.doctor.findings import Finding, Kind
from nablab_engine.doctor.measure import Measure, Outcome
from nablab_engine.doctor.results import SMALL_FIX, Result, Results
from nablab_engine.doctor.run_examination import RunExamination
from nablab_engine.doctor.suspects import Cure
from nablab_engine.doctor.trials import Ending, Planner, Trial, run_trial
from nablab_engine.doctor.verdict import findings_of
from nablab_engine.errors import InputError
from nablab_engine.probes.observed import Observed, as_run
from nablab_engine.training.run import Run

Rounds = Iterator[list[Trial | None]]
MOST_TRIALS = 40
AT_ONCE = 2  # suspects in a round; the search stops when the cause is shown and the rest are less suspect
PAIRS = 6
# With no last step given, a trial takes as many steps as fit in this many multiplications, within limits.
FOR_FIXES, FOR_THE_CAUSE = 3e10, 3e9
FEWEST_STEPS, MOST_STEPS = 100, 2000


class Search:
    """Train the trials that `next_trials` gives, in any process, and `record` them, until it gives no more.

    Given `last_step`, every trial ends there. Without `for_fixes`, the search stops when it has the cause.
    """

    def __init__(self, run: Run, last_step: int | None = None, for_fixes: bool = True) -> None:
        self._symptoms, self._step, self._for_fixes = symptoms(run), run.step, for_fixes
        self._results = Results(bool(self._symptoms), Measure.of(run.dataset).chance(run.dataset.validation.y))
        self._settings, self._tried = run.settings, set[str]()
        self._rounds: Rounds | None = None  # it is made later, because a generator cannot be sent to a process
        self.cause: Result | None = None

        kinds: list[Kind] = [seen.kind for seen in self._symptoms if seen.kind != "diverged"]
        first, usual = next(iter(kinds), None), suspects.usual_settings(run)
        examination = RunExamination(run)
        undoings = suspects.undoings(run, examination.lowest[0])
        reversals, self._rates = suspects.reversals(run, usual, first), suspects.other_rates(run, usual, first)
        longer = [] if last_step is None else suspects.more_steps(run, max(last_step, run.step), first)
        self._remedies, self._actions = suspects.remedies(run, kinds), suspects.actions(kinds)
        everything = [*undoings, *reversals, *self._rates, *longer, *self._remedies]
        self._closes_the_leak = suspects.setting(run, "model.causal", True) if "leak" in kinds else None
        self._evaluation_mode = suspects.evaluation_mode(run)
        self._suspects = sorted(everything, key=lambda cure: -cure.suspicion)
        self._overhaul = suspects.overhaul(run, usual, reversals) + longer

        steps = affordable_steps(run, FOR_FIXES if for_fixes else FOR_THE_CAUSE, FEWEST_STEPS, MOST_STEPS)
        steps, end = (steps, limits.STEPS) if last_step is None else (limits.STEPS, max(last_step, run.step))
        # A change that has spoilt a trained run is at fault even if the run would recover, so it is judged now.
        if undoings and examination.had_learned and examination.age <= steps and not for_fixes:
            end = run.step
        # Nobody has asked for a search that is only for the cause, so it must be needed and it must be cheap.
        is_cheap = last_step is not None or steps * run.step_multiplications <= FOR_FIXES
        self._is_wanted = for_fixes or (bool(self._symptoms) and is_cheap)
        self._planner = Planner(run, undoings, steps, end)

    def next_trials(self) -> list[Trial]:
        self._rounds = self._rounds or (self._plan() if self._is_wanted else iter(()))
        for trials in self._rounds:
            fresh: dict[str, Trial] = {}
            for trial in filter(None, trials):
                if trial.identity not in self._tried and len(self._tried) < MOST_TRIALS:
                    fresh[trial.identity] = trial
                    self._tried.add(trial.identity)
            if fresh:
                return list(fresh.values())
        return []

    def record(self, trials: Sequence[Trial], endings: Iterable[Ending | None]) -> None:
        trained = list(zip(trials, endings, strict=True))
        if not self.results and not trained[0][1]:
            raise InputError("there is no room to train a copy of this run")
        self.results.extend(Result(trial, end.outcome, end.symptoms, end.is_sound) for trial, end in trained if end)

    @property
    def results(self) -> list[Result]:
        return self._results.all

    @property
    def expected_trials(self) -> int:
        """About how many trials it takes to try every suspect."""
        return min(len(self._suspects) + AT_ONCE, MOST_TRIALS)

    @property
    def unchanged(self) -> Outcome:
        """How the run ends if nothing is changed."""
        return self._results.unchanged.outcome

    @property
    def findings(self) -> list[Finding]:
        """The cause, if one was shown, and then the symptoms."""
        if not self.results:
            return self._symptoms
        return findings_of(self._step, self._settings, self._symptoms, self._results, self.cause)

    @property
    def fixes(self) -> list[Result]:
        return self._results.fixes(self.cause)

    def _plan(self) -> Rounds:
        planner, results = self._planner, self._results
        if self._closes_the_leak:
            # A leak makes the scores look better, so they cannot judge it. Its trial only shows the true score.
            yield [planner.live(), trial := planner.restart(self._closes_the_leak)]
            self.cause = self._result(trial)
            return
        if cures := self._evaluation_mode:
            # Every score is measured in the wrong mode, so no other suspect can be judged until that is put right.
            yield [planner.live(), trial := planner.live(*cures) or planner.restart(*cures)]
            self.cause = self._result(trial)
            return
        # These controls show how the run ends as it is, from a new start, and with every setting as usual.
        yield [planner.live(), planner.restart(), planner.restart(*self._overhaul)]
        if not self._for_fixes and results.unchanged.is_sound and not any(map(results.helped, self.results)):
            return
        for at in range(0, len(self._suspects), AT_ONCE):
            cause = results.cause()
            is_shown = cause and cause.size == 1 and cause.is_sound and results.cures(cause)
            if cause and is_shown and cause.suspicion > self._suspects[at].suspicion:
                break
            yield [self._trial(cure) for cure in self._suspects[at : at + AT_ONCE]]
        is_faulty = results.unchanged.symptoms or any(map(results.helped, self.results))
        if is_faulty and not ((cause := results.cause()) and cause.size <= 1):
            yield from self._combinations()
        self.cause = results.cause()
        if self._for_fixes and is_faulty:
            yield from self._other_fixes()

    def _trial(self, *cures: Cure) -> Trial | None:
        if cures[0].undoes:
            return self._planner.rewind(cures[0])
        return (self._planner.live if self._results.restarts_prove_nothing else self._planner.restart)(*cures)

    def _result(self, trial: Trial | None) -> Result | None:
        return next((result for result in self.results if trial and result.trial.identity == trial.identity), None)

    def _combinations(self) -> Rounds:
        """Try the best single cure with each other one. If no pair works, shorten the overhaul cure by cure."""
        singles = [r for r in self.results if len(r.trial.cures) == 1 and r.trial.way != "rewind"]
        if best := min(singles, key=lambda result: result.outcome.error, default=None):
            yield self._pairs_with(best.trial.cures[0])
        if (cause := self._results.cause()) and cause.size <= SMALL_FIX and self._results.cures(cause):
            return
        needed = sorted(self._overhaul, key=lambda cure: cure.suspicion)
        if not ((whole := self._result(self._planner.restart(*needed))) and self._results.cures(whole)):
            return
        for cure in list(needed):
            yield [trial := self._planner.restart(*(other for other in needed if other is not cure))]
            if (result := self._result(trial)) and self._results.cures(result):
                needed.remove(cure)

    def _pairs_with(self, cure: Cure) -> list[Trial | None]:
        others = [other for other in self._suspects if not other.undoes and other.set.keys() != cure.set.keys()]
        return [self._trial(cure, other) for other in others[:PAIRS]]

    def _other_fixes(self) -> Rounds:
        """Try the cause's cure from the present weights and at other strengths, and then the common remedies."""
        planner, cause = self._planner, self.cause
        trials = [*map(planner.live, self._actions), *map(self._trial, self._remedies)]
        if not cause:
            yield trials
            return
        cures = [replace(cure, undoes=()) for cure in cause.trial.cures]
        trials.append(planner.live(*cures) if cause.trial.set else None)
        if len(cause.trial.set) == 1 and cause.trial.way != "rewind":
            trials += [self._trial(other) for other in strengths(cures[0])]
        if cause.reshapes:  # something else may work and keep the user's network
            trials += map(self._trial, self._suspects)
        yield trials
        first = self.fixes[0]
        if len(first.trial.cures) == 1 and first.trial.way != "rewind" and not first.is_sound:
            yield self._pairs_with(first.trial.cures[0])


def strengths(cure: Cure) -> list[Cure]:
    """The usual rate and number of steps suit few runs exactly, so values near them are tried too."""
    ((key, value),) = cure.set.items()
    if key == "steps":
        return [replace(cure, set={key: min(2 * value, limits.STEPS)})]
    near = [suspects.rounded(value / 3), suspects.rounded(value * 3)] if key == "train.lr" else []
    return [replace(cure, set={key: other}) for other in near]


def try_fixes(
    run: Run,
    last_step: int | None = None,
    train_all: Callable[[list[Trial]], Iterable[Ending | None]] | None = None,
) -> Search:
    """Do the whole search. `train_all` maps `run_trial` over a round's trials, by default in this process."""
    return finish(Search(run, last_step), train_all or partial(map, partial(run_trial, data=run.own_data)))


def diagnose(source: Observed) -> list[Finding]:
    """Say what is wrong, with the cause first. If a source with a recipe has symptoms, this trains some trials."""
    if not (seen := symptoms(source)) or "recipe" not in source.abilities:
        return seen
    run = as_run(source)
    search = Search(run, run.recipe.steps, for_fixes=False)
    return finish(search, partial(map, partial(run_trial, data=run.own_data))).findings


def finish(search: Search, train_all: Callable[[list[Trial]], Iterable[Ending | None]]) -> Search:
    while trials := search.next_trials():
        search.record(trials, train_all(trials))
    return search
