"""This module judges trials: which of them helped, which shows the cause, and which are worth offering."""

from dataclasses import dataclass, field

from nablab_engine.doctor.findings import Finding
from nablab_engine.doctor.measure import Outcome
from nablab_engine.doctor.trials import Trial
from nablab_engine.recipe import REDRAWS, RESTARTS, SETTINGS, effect_of

LUCK = 2.5  # one of many trials is often ahead by luck, but seldom by this many standard errors
CLOSE = 0.5  # two results are as good as each other within this many of the measure's margins
HALFWAY, MOST_OF_THE_WAY = 0.5, 0.75  # shares of the best trial's gain
SMALL_FIX, LARGEST_CAUSE = 2, 4  # numbers of settings
MOST_OFFERED = 5


@dataclass(frozen=True)
class Result:
    trial: Trial
    outcome: Outcome
    symptoms: list[Finding]
    is_sound: bool

    @property
    def size(self) -> int:
        """The number of settings and actions that it needs."""
        return len(self.trial.blames) + sum(cure.action is not None for cure in self.trial.cures)

    @property
    def suspicion(self) -> float:
        return sum(cure.suspicion for cure in self.trial.cures)

    @property
    def reshapes(self) -> bool:
        """Whether it makes another network of the hidden layers."""
        keys = (key for key in self.trial.set if key.startswith("model.") and key != "model.output")
        return any(effect_of(key) is RESTARTS for key in keys)


@dataclass
class Results:
    """The trials of one run. The first is the run as it is."""

    has_symptoms: bool
    chance: float  # the error of a guess
    all: list[Result] = field(default_factory=list)

    @property
    def unchanged(self) -> Result:
        return self.all[0]

    def helped(self, result: Result) -> bool:
        """Whether a trial scores clearly better than the unchanged run, or is rid of its symptoms at no cost."""
        before, after = self.unchanged.outcome, result.outcome
        # Easier validation rows are no cure for a run that does as well as its own rows allow.
        if after.rows != before.rows and not (self.has_symptoms or self.unchanged.symptoms):
            return False
        if result.is_sound and self.unchanged.symptoms and after.behind(before) <= CLOSE:
            return True
        return before.behind(after) > 1 and before.error - after.error > LUCK * before.uncertainty(after)

    def gains(self, result: Result, share: float) -> bool:
        """Whether a trial helped, and made this share of the best trial's gain.

        If the unchanged run is worse than guessing, gains count from guessing. Otherwise any result would pass.
        """
        if not self.helped(result):
            return False
        best = min((other.outcome for other in self.all if self.helped(other)), key=lambda outcome: outcome.error)
        worst = min(self.unchanged.outcome.error, self.chance)
        return result.outcome.behind(best) <= 1 or worst - result.outcome.error >= share * (worst - best.error)

    def cures(self, result: Result) -> bool:
        return self.gains(result, MOST_OF_THE_WAY)

    @property
    def restarts_prove_nothing(self) -> bool:
        """If a new start is a cure by itself, then one with another setting says nothing about that setting."""
        return any(r.trial.way == "restart" and not r.trial.cures and self.cures(r) for r in self.all[1:])

    def cause(self) -> Result | None:
        """Return the smallest reversal that worked. A tie goes to a change, then to the most suspect."""
        ways = ("live", "rewind") if self.restarts_prove_nothing else ("live", "rewind", "restart")
        small = [r for r in self.all if r.trial.way in ways and 0 < len(r.trial.blames) <= LARGEST_CAUSE]
        return min(
            (result for result in small if self.gains(result, HALFWAY)),
            key=lambda r: (r.size, r.trial.way != "rewind", not self.cures(r), -r.suspicion, r.outcome.error),
            default=None,
        )

    def fixes(self, cause: Result | None) -> list[Result]:
        """List the trials that worked. The first is the smallest that cures the run."""
        blamed = cause.trial.blames.keys() if cause else set[str]()
        working = [result for result in self.all if self.gains(result, HALFWAY) or result is cause]
        small = [result for result in working if result.size <= SMALL_FIX and keeps_network(result, set(blamed))]

        def order(result: Result) -> tuple[object, ...]:
            outcome, way = result.outcome, result.trial.way
            rivals = [other for other in small if other.size <= max(result.size, 1) or not self.cures(result)]
            if result not in small or any(outcome.behind(other.outcome) > CLOSE for other in rivals):
                return 1, any(outcome.behind(other.outcome) > 1 for other in working), result.size, outcome.error
            is_other_data = outcome.rows != self.unchanged.outcome.rows
            is_indirect = result.trial.blames.keys() != blamed
            return (
                0,
                is_other_data,
                max(result.size, 1),
                result.reshapes,
                is_indirect,
                way == "restart",
                outcome.error,
            )

        offered: list[Result] = []
        for result in sorted(working, key=order):
            if not any(makes_needless(other, result) for other in offered):
                offered.append(result)
        return offered[:MOST_OFFERED]


def keeps_network(result: Result, blamed: set[str]) -> bool:
    """Whether a trial leaves the user's network alone, apart from its starting weights and what is at fault."""
    altered = result.trial.set.keys() & SETTINGS.keys() - blamed
    return not any(key.startswith("model.") and effect_of(key) is not REDRAWS for key in altered)


def makes_needless(earlier: Result, result: Result) -> bool:
    """Whether a fix that is offered already does as well, with some of its settings. One large fix is enough."""
    ours, theirs = earlier.trial, result.trial
    if min(earlier.size, result.size) > SMALL_FIX:
        return True
    is_part = bool(ours.blames) and ours.blames.keys() <= theirs.blames.keys()
    is_another_way = ours.way != theirs.way and earlier.size == result.size
    return is_part and not is_another_way and earlier.outcome.behind(result.outcome) <= CLOSE
