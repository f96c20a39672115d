"""The findings about a watched script come from three places: the recorder's clues, the doctor's rules and trials.

A bug in the code is reported whatever the loss does. Anything else is reported only if the loss is poor.
"""

from dataclasses import replace
from typing import Protocol

from nablab.watch.messages import Clue, News, Trial
from nablab_engine.doctor import Finding
from nablab_engine.doctor.diagnosis import symptoms_in
from nablab_engine.doctor.examination import Examination
from nablab_engine.doctor.findings import Kind
from nablab_engine.doctor.rules.curves import rising_validation_loss
from nablab_engine.figures import figure
from nablab_engine.probes.observed import Observed
from nablab_engine.training.arithmetic import steady_arithmetic

# Of two clues, the one that is listed first is the likelier cause.
ORDER: list[Kind] = [
    "bad_values", "shape_mismatch", "output_mismatch", "symmetry", "not_updating", "stale_gradients", "unshuffled",
    "wrong_mode", "input_scale", "target_scale", "dead_units", "exploding", "saturated", "lr_too_high",
    "lr_too_low", "vanishing", "over_regularized", "imbalance", "underfitting",
]  # fmt: skip
ADVICE: dict[Kind, str] = {
    "lr_too_high": "Lower the learning rate.",
    "lr_too_low": "Raise the learning rate.",
    "too_few_steps": "Train for more epochs.",
    "dead_units": "Lower the learning rate, or use a leaky ReLU.",
    "saturated": "Use ReLU, or smaller weights and inputs.",
    "vanishing": "Use ReLU with He's initialiser, or add normalisation or residual connections.",
    "exploding": "Scale the inputs and targets, start from smaller weights, or clip the gradient.",
    "input_scale": "Standardise the inputs.",
    "not_updating": "Check that the optimiser holds this layer, and that its rate is not tiny.",
    "overfitting": "Stop earlier, add data, or add dropout or weight decay.",
    "unexplained": "Check that each input still has its own label, and try to fit one batch alone.",
}
SHOWN: dict[Kind, str] = {
    "lr_too_high": "The learning rate is too high.",
    "lr_too_low": "The learning rate is too low.",
    "too_few_steps": "The training stops too soon.",
}
SET_UP = ("input_scale", "target_scale", "symmetry", "dead_units", "exploding", "saturated", "vanishing")
PARTIAL = ("imbalance", "not_updating")  # a model can have these faults and still do better than chance
UNUSUAL = ("input_scale", "target_scale", "lr_too_high", "lr_too_low")
AFTER_EFFECTS = ("dead_units", "saturated")
DOUBTFUL, DOUBTFUL_IF_UNUSUAL = 0.45, 0.15  # above these shares of the chance loss, cures are worth a trial
BETTER, FAR_BETTER = 0.9, 0.5  # a cure must leave less than these shares of a poor loss and of a doubtful one
MEMORISED, NO_BETTER = 0.25, 0.8  # shares of chance: an overfitted model's training and validation losses
CLEAR_RISE, WIDE_GAP = 1.5, 10  # factors: over its own best, and over the training loss


class Watched(Observed, Protocol):
    news: News
    has_ended: bool


class ScriptExamination(Examination):
    def __init__(self, source: Watched) -> None:
        super().__init__(source)
        self.news, self.has_ended = source.news, source.has_ended
        self.clues = sorted(self.news.clues, key=lambda clue: [*ORDER, clue.kind].index(clue.kind))
        self.bugs = [clue for clue in self.clues if clue.is_certain and clue.kind != "diverged"]
        self.signals = [layer for layer in source.signals()[-1:] if layer.outputs.size]
        self.share = self.loss / self.chance

    @property
    def is_poor(self) -> bool:
        has_no_loss = self.has_ended and "train_loss" not in self._source.history
        is_judged = self.chance > 0 and (self.is_failing or (self.has_ended and self.is_behind))
        return self.diverged or has_no_loss or is_judged

    @property
    def is_doubtful(self) -> bool:
        is_unusual = any(clue.kind in UNUSUAL for clue in self.clues)
        return self.is_poor or self.share > (DOUBTFUL_IF_UNUSUAL if is_unusual else DOUBTFUL)


@steady_arithmetic()
def wants_trials(source: Watched) -> bool:
    e = ScriptExamination(source)
    return bool(e.is_doubtful and not e.bugs and not source.news.trials)


@steady_arithmetic()
def findings_of(source: Watched) -> list[Finding]:
    """Return the findings, with the likeliest cause first. Each ends with a cure that was tried, or with advice."""
    if not source.news.model:
        return []
    e = ScriptExamination(source)
    seen = symptoms_in(e) if e.chance > 0 or e.diverged else []
    found = [finding_of(clue) for clue in e.bugs] or causes(e, seen)
    if e.bugs or any(trial.has_worked and trial.kind == each.kind for trial in e.news.trials for each in found):
        found += [finding for finding in seen if finding.kind in AFTER_EFFECTS]  # the cause is known
    else:
        found += [advised(finding, ADVICE.get(finding.kind, "")) for finding in [*overfitting(e), *seen]]
    if e.has_ended and e.is_poor and not (found or e.diverged):
        found = [advised(last := last_resort(e), ADVICE[last.kind])]
    # Something else always causes an overflow, so it comes second.
    found[1:1] = [finding_of(clue) for clue in e.clues if clue.kind == "diverged"]
    firsts = {finding.kind: finding for finding in reversed(found)}
    return [finding for finding in found if firsts[finding.kind] is finding]


def causes(e: ScriptExamination, seen: list[Finding]) -> list[Finding]:
    trials, suspects = e.news.trials, [clue for clue in e.clues if not clue.is_certain]
    cure = next((trial for trial in trials if trial.has_worked), None)
    # A loss that is only doubtful must be so on the copy too.
    unchanged = trials[0].loss_of_chance if trials else e.share
    to_beat = (
        e.share * BETTER if e.is_poor else min(e.share, unchanged) * FAR_BETTER * (unchanged > DOUBTFUL_IF_UNUSUAL)
    )
    if not (cure and cure.kind and e.is_doubtful) or cure.loss_of_chance > to_beat:
        is_partial = e.has_ended and e.share > DOUBTFUL
        return [finding_of(clue, trials) for clue in suspects if e.is_poor or (is_partial and clue.kind in PARTIAL)]
    clue = next((clue for clue in suspects if clue.kind == cure.kind), None)
    evidence = clue.message if clue else " ".join(each.message for each in seen if each.kind == cure.kind)
    words = [SHOWN.get(cure.kind, ""), evidence, tried(cure, trials[0]), clue.advice if clue else ""]
    shown = Finding(cure.kind, e.step, " ".join(filter(None, words)), where=clue.where if clue else None)
    # Another rate can make up for a bad start or scale. If the rate was a usual one, that is still the cause.
    deeper = [each for each in suspects if each.kind in SET_UP] if cure.kind in SHOWN and not clue else []
    return [*(finding_of(each, trials) for each in deeper), shown]


def tried(cure: Trial, unchanged: Trial) -> str:
    def share(trial: Trial) -> str:
        return f"{figure(trial.loss_of_chance)} times chance" if trial.loss_of_chance < 1e6 else "an overflow"

    return (
        f"Tried on a copy: {cure.cure} gave a loss of {share(cure)} after {cure.steps:,} steps, "
        f"where {unchanged.steps:,} steps with no change gave {share(unchanged)}."
    )


def finding_of(clue: Clue, trials: list[Trial] | None = None) -> Finding:
    line = f"{clue.where}: " if ":" in clue.where else ""  # a layer is named in the message itself
    finding = Finding(clue.kind, clue.step, line + clue.message, where=clue.where or None)
    if failed := [trial.cure for trial in trials or () if trial.kind == clue.kind]:
        return replace(finding, message=f"{finding.message} Tried on a copy, and not enough alone: {failed[-1]}.")
    return advised(finding, clue.advice)


def advised(finding: Finding, advice: str) -> Finding:
    return replace(finding, message=f"{finding.message} Advice, not tried: {advice}") if advice else finding


def overfitting(e: ScriptExamination) -> list[Finding]:
    """A script may validate only a few times, so this needs less of a curve than the doctor's own rule."""
    latest = float(e.curve("validation_loss")[1][-1])
    if not (e.share < MEMORISED and latest > DOUBTFUL * e.chance):
        return []
    if rise := rising_validation_loss(e, CLEAR_RISE):
        return [Finding("overfitting", e.step, rise.message)]
    message = f"The validation loss is {figure(latest)}, while the training loss is down to {figure(e.loss)}."
    return (
        [Finding("overfitting", e.step, message)] if latest > min(NO_BETTER * e.chance, WIDE_GAP * e.loss) else []
    )


def last_resort(e: ScriptExamination) -> Finding:
    fell = f"The loss went from {figure(float(e.first('train_loss')))} to {figure(e.loss)} in {e.age:,} steps"
    tried = [trial.cure for trial in e.news.trials[1:]]
    if e.age < 50 and not tried:
        return Finding("too_few_steps", e.step, f"{fell}, which is too few to learn much.")
    failed = f" Tried on a copy, with no cure: {', '.join(tried)}." if tried else ""
    return Finding("unexplained", e.step, f"{fell}, and no cause was found.{failed}")
