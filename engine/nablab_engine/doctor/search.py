"""The search for fixes tries single cures first, and then combinations if no single cure is enough."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from nablab_engine.doctor.cures import Cure, Cures
from nablab_engine.doctor.diagnosis import diagnose
from nablab_engine.doctor.evidence import RunExamination
from nablab_engine.doctor.findings import Finding, Kind
from nablab_engine.doctor.lookahead import affordable_steps
from nablab_engine.doctor.measure import Measure, Outcome
from nablab_engine.doctor.trials import Branch, Trial, fresh_recipe, own_data, rewinds, run_trial
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.run import Run

ROUNDS = 3
MOST_OFFERED = 5
# These are in the units of `Measure.shortfall`: 1 is five points of accuracy, or a quarter of the RMSE.
CLOSE, LEAST_GAIN, LEAST_GAIN_IF_HEALTHY = 0.3, 0.39, 1.01


@dataclass(frozen=True)
class Result:
    trial: Trial
    outcome: Outcome
    finding: int  # the position of the finding that it treats

    @property
    def order(self) -> tuple[float, int, int, bool, float]:
        """The lowest error wins. A tie goes to fewer cures, then a likelier cause, then keeping the weights."""
        starts_anew = self.trial.branch.way == "restart"
        return self.outcome.error, len(self.trial.cures), self.finding, starts_anew, self.outcome.brier


class Search:
    """Train the trials that `next_trials` gives, in any process, and `record` them, until it gives no more.

    Given `last_step`, every trial ends there. Otherwise each trial gets the same number of steps.
    """

    def __init__(self, run: Run, last_step: int | None = None) -> None:
        self.findings: list[Finding] = diagnose(run)
        self.results: list[Result] = []
        self._kinds = [finding.kind for finding in self.findings] or suspected_kinds(run)
        self._chance = Measure.of(run.dataset).chance(run.dataset.validation.y)
        self._cures = Cures(run.setup)
        self._can_go_on = run.status != "diverged"
        self._round, self._tried = 0, set[object]()

        steps = affordable_steps(run, 3e10, least=100, most=2000)

        def end(start: int) -> int:
            return start + steps if last_step is None else last_step

        made = run.recipe.changes[: run.state.applied]
        self._live = Branch("live", run.recipe.updated({"steps": end(run.step), "changes": made}), run.state.copy())
        self._restart = Branch("restart", fresh_recipe(run.settings, end(0)), label="start again" if made else "")
        self._rewinds = rewinds(run, end) if self._kinds else []

    def next_trials(self) -> list[Trial]:
        self._round += 1
        if self._round == 1:
            trials = self._singles() + self._overhauls()
        elif self._round <= ROUNDS and self._kinds and not self._one_is_enough():
            trials = self._combinations()
        else:
            return []
        fresh = {trial.identity: trial for trial in trials if trial.identity not in self._tried}
        self._tried |= set(fresh)
        return list(fresh.values())

    def record(self, trials: Sequence[Trial], outcomes: Iterable[Outcome | None]) -> None:
        trained = zip(trials, outcomes, strict=True)
        self.results += [Result(trial, outcome, self._treated_by(trial)) for trial, outcome in trained if outcome]

    def _treated_by(self, trial: Trial) -> int:
        treats = [any(cure in trial.cures for cure in self._cures.of([kind])) for kind in self._kinds]
        return [*treats, True].index(True)

    @property
    def unchanged(self) -> Outcome:
        """How the run does if nothing is changed."""
        return self.results[0].outcome

    @property
    def fixes(self) -> list[Result]:
        """The trials that helped, best first. A trial is left out if a simpler one does as well."""
        helped = [result for result in self.results if self._helped(result.outcome)]
        needed = [result for result in helped if not any(makes_needless(other, result) for other in helped)]
        needed = [result for result in needed if self._goes_halfway(result.outcome)]
        return sorted(needed, key=lambda result: result.order)[:MOST_OFFERED]

    def _helped(self, outcome: Outcome) -> bool:
        # One of many trials is always ahead by luck, so a run with no findings must be beaten clearly.
        gain = self.unchanged.behind(outcome)
        if not self.findings:
            return gain >= LEAST_GAIN_IF_HEALTHY and self.unchanged.error > 0
        return gain >= LEAST_GAIN or (gain >= 0 and outcome.brier < 0.85 * self.unchanged.brier - 0.005)

    def _goes_halfway(self, outcome: Outcome) -> bool:
        """Whether a trial gains at least half as much as the best trial, or ends close to it.

        If the unchanged run is worse than guessing, gains count from guessing. Otherwise any result would pass.
        """
        worst, best = min(self.unchanged.error, self._chance), min(result.outcome.error for result in self.results)
        return outcome.error <= (worst + best) / 2 or outcome.measure.shortfall(outcome.error, best) <= 1

    def _singles(self) -> list[Trial]:
        cures = self._cures.of(self._kinds[:3]) if self._kinds else self._cures.refinements()
        trials = [self._live.trial(), *(branch.trial() for branch in self._rewinds)]
        trials += [self._restart.trial()] if self._live.recipe.changes else []
        for cure in cures:
            is_live = self._can_go_on and self._live.allows(cure)
            trials += [self._live.trial(cure)] if is_live else []
            # A cure that redraws the weights is a new start already.
            if self._restart.allows(cure) and not (is_live and cure.redraws):
                trials.append(self._restart.trial(cure))
        for branch in self._rewinds:
            trials += [branch.trial(cure) for cure in cures[:2] if branch.allows(cure)]
        return trials

    def _overhauls(self) -> list[Trial]:
        overhauls = self._cures.overhauls(self._kinds) if self._kinds else []
        return [self._restart.trial(*cures) for cures in overhauls if cures]

    def _one_is_enough(self) -> bool:
        best = min(self.results, key=lambda result: result.order).outcome
        simple = (result.outcome for result in self.results if len(result.trial.cures) < self._round)
        return self._helped(best) and any(outcome.behind(best) <= CLOSE for outcome in simple)

    def _combinations(self) -> list[Trial]:
        """Add one cure to the best short list of cures, and take one away from the best long list."""
        restarts = sorted((r for r in self.results if r.trial.branch.way == "restart"), key=lambda r: r.order)
        lists = [result.trial.cures for result in restarts]
        short = next((cures for cures in lists if len(cures) < self._round), ())
        long = next((cures for cures in lists if len(cures) > self._round), ())
        extras = self._cures.useful([*long, *self._cures.of(self._kinds), *self._cures.refinements()])
        grown = [(*short, cure) for cure in extras if not cure.action and not clashes(cure, short)]
        pruned = [tuple(cure for cure in long if cure is not left_out) for left_out in long]
        return [self._restart.trial(*cures) for cures in grown[:8] + pruned]


@steady_arithmetic()
def suspected_kinds(run: Run) -> list[Kind]:
    """Return the faults to try cures for, if a run is behind but is too young to have findings."""
    return ["lr_too_low", "underfitting"] if RunExamination(run).is_behind else []


def clashes(cure: Cure, others: Sequence[Cure]) -> bool:
    made = {key: value for other in others for key, value in other.set.items()}
    return cure in others or any(made.get(key, value) != value for key, value in cure.set.items())


def makes_needless(simpler: Result, result: Result) -> bool:
    """Whether a trial does as well as another with fewer cures, or with the same cure at another strength."""
    ours, theirs = simpler.trial, result.trial
    if len(ours.cures) < len(theirs.cures):
        is_alternative = len(theirs.cures) == 1 and ours.branch.way != theirs.branch.way
        return not is_alternative and simpler.outcome.behind(result.outcome) <= CLOSE
    return ours.touches == theirs.touches and simpler.order < result.order


def try_fixes(
    run: Run,
    last_step: int | None = None,
    train_all: Callable[[list[Trial]], Iterable[Outcome | None]] | None = None,
) -> Search:
    """Do the whole search. `train_all` maps `run_trial` over a round's trials, by default in this process."""
    search = Search(run, last_step)
    here = partial(map, partial(run_trial, data=own_data(run)))
    while trials := search.next_trials():
        search.record(trials, (train_all or here)(trials))
    return search
