"""The search for fixes: single cures first, and combinations where one is not enough."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from nablab_engine.doctor.burst import affordable_steps
from nablab_engine.doctor.cures import Cure, Cures
from nablab_engine.doctor.diagnosis import diagnose
from nablab_engine.doctor.examination import Examination
from nablab_engine.doctor.findings import Finding, Kind
from nablab_engine.doctor.measure import Measure, Outcome
from nablab_engine.doctor.trials import Branch, Trial, fresh_recipe, own_data, rewinds, run_trial
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.run import Run

ROUNDS = 3
MOST_OFFERED = 5
# In units of a shortfall, of which one is five points of accuracy or a quarter of the error.
CLOSE, HELPED, HELPED_UNASKED = 0.3, 0.39, 1.01


@dataclass(frozen=True)
class Result:
    trial: Trial
    outcome: Outcome
    aim: int  # the position of the finding that it treats

    @property
    def order(self) -> tuple[float, int, int, bool, float]:
        """The best measure first. Among equals: the fewest cures, the likeliest cause, and the weights kept."""
        starts_anew = self.trial.branch.way == "restart"
        return self.outcome.error, len(self.trial.cures), self.aim, starts_anew, self.outcome.brier


class Search:
    """Plain data once it is made. Train what `next_trials` gives, anywhere, and `record` it, until none is left.

    With `last_step` every trial ends there. Without, each gets the same number of steps from where it sets out.
    """

    def __init__(self, run: Run, last_step: int | None = None) -> None:
        self.findings: list[Finding] = diagnose(run)
        self.results: list[Result] = []
        self._kinds = [finding.kind for finding in self.findings] or hunches(run)
        self._chance = Measure.of(run.dataset).chance(run.dataset.validation.y)
        self._cures = Cures(run.setup)
        self._can_go_on = run.status != "diverged"
        self._round, self._tried = 0, set[object]()

        steps = affordable_steps(run.setup, 3e10, least=100, most=2000)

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
        self.results += [Result(trial, outcome, self._aim(trial)) for trial, outcome in trained if outcome]

    def _aim(self, trial: Trial) -> int:
        treats = [any(cure in trial.cures for cure in self._cures.of([kind])) for kind in self._kinds]
        return [*treats, True].index(True)

    @property
    def twin(self) -> Outcome:
        """How the run does if nothing is changed."""
        return self.results[0].outcome

    @property
    def fixes(self) -> list[Result]:
        """The trials that helped, best first, without those that a part of themselves equals."""
        helped = [result for result in self.results if self._helped(result.outcome)]
        needed = [result for result in helped if not any(makes_needless(other, result) for other in helped)]
        needed = [result for result in needed if self._goes_halfway(result.outcome)]
        return sorted(needed, key=lambda result: result.order)[:MOST_OFFERED]

    def _helped(self, outcome: Outcome) -> bool:
        # Among many trials one is ahead by luck, so a run with no findings has to be beaten clearly.
        gain = self.twin.behind(outcome)
        if not self.findings:
            return gain >= HELPED_UNASKED and self.twin.error > 0
        return gain >= HELPED or (gain >= 0 and outcome.brier < 0.85 * self.twin.brier - 0.005)

    def _goes_halfway(self, outcome: Outcome) -> bool:
        """Anything finite beats an overflow, but a guess is no fix, and nor is a crumb of what another gains."""
        worst, best = min(self.twin.error, self._chance), min(result.outcome.error for result in self.results)
        return outcome.error <= (worst + best) / 2 or outcome.measure.shortfall(outcome.error, best) <= 1

    def _singles(self) -> list[Trial]:
        cures = self._cures.of(self._kinds[:3]) if self._kinds else self._cures.polish()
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
        """The best short list of cures with one more, and the best long one with one fewer."""
        restarts = sorted((r for r in self.results if r.trial.branch.way == "restart"), key=lambda r: r.order)
        lists = [result.trial.cures for result in restarts]
        short = next((cures for cures in lists if len(cures) < self._round), ())
        long = next((cures for cures in lists if len(cures) > self._round), ())
        extras = self._cures.useful([*long, *self._cures.of(self._kinds), *self._cures.polish()])
        grown = [(*short, cure) for cure in extras if not cure.action and not clashes(cure, short)]
        pruned = [tuple(cure for cure in long if cure is not left_out) for left_out in long]
        return [self._restart.trial(*cures) for cures in grown[:8] + pruned]


@steady_arithmetic()
def hunches(run: Run) -> list[Kind]:
    """What to try on a run that is behind, but too young to be accused of anything."""
    return ["lr_too_low", "underfitting"] if Examination(run).is_behind else []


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
    """The whole search. `train_all` maps `run_trial` over a round's trials; by default in this process."""
    search = Search(run, last_step)
    here = partial(map, partial(run_trial, data=own_data(run)))
    while trials := search.next_trials():
        search.record(trials, (train_all or here)(trials))
    return search
