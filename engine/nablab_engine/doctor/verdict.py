"""This module turns the results of a search into findings, and its trials into labels."""

from dataclasses import replace
from typing import Any

from nablab_engine.doctor.findings import Finding, Kind
from nablab_engine.doctor.measure import Outcome
from nablab_engine.doctor.results import LARGEST_CAUSE, Result, Results
from nablab_engine.doctor.suspects import COMMON_CAUSES, Cure
from nablab_engine.doctor.trials import Trial
from nablab_engine.figures import figure
from nablab_engine.recipe import SETTINGS, Settings
from nablab_engine.recipe.changes import Action
from nablab_engine.recipe.wording import CHOICES, describe

# A cause gets one of these kinds only if that symptom is seen. Any other kind follows from the setting alone.
MUST_BE_SEEN = (
    "leak",
    "target_scale",
    "exploding",
    "vanishing",
    "saturated",
    "symmetry",
    "dead_units",
    "overfitting",
)
# Two symptoms are named after their commonest cause. They get these kinds once trials have not confirmed it.
NOT_THE_RATE: dict[Kind, Kind] = {"lr_too_high": "unstable", "lr_too_low": "not_updating"}
# These kinds only interpret the scores, and a cause that is shown explains the scores better.
OF_THE_FIT = ("underfitting", "overfitting", "too_few_steps")
ACTIONS: dict[Action, str] = {
    "revive": "revive the dead units",
    "redraw": "redraw the weights",
    "restore_best": "go back to the best weights and stop",
}


def findings_of(
    step: int, settings: Settings, symptoms: list[Finding], results: Results, cause: Result | None
) -> list[Finding]:
    overflow = [seen for seen in symptoms if seen.kind == "diverged"]
    seen = [finding for finding in symptoms if finding not in overflow]
    unchanged, helped = results.unchanged, any(map(results.helped, results.all))
    if cause:
        found = with_cause(step, settings, seen, unchanged, cause)
    elif symptoms and unchanged.is_sound and not helped:
        ending = f"it reaches {unchanged.outcome.words} by step {unchanged.outcome.step:,}"
        found = [Finding("too_few_steps", step, f"The run only needs more steps: left alone, {ending}.")]
    elif symptoms or helped:
        found = [*map(blameless, seen), Finding("unexplained", step, unexplained_in_words(results))]
    else:
        found = []
    return [*found[:1], *overflow, *found[1:]]


def blameless(symptom: Finding) -> Finding:
    return replace(symptom, kind=NOT_THE_RATE.get(symptom.kind, symptom.kind))


def unexplained_in_words(results: Results) -> str:
    if fixes := results.fixes(None):
        best, before = fixes[0].outcome, results.unchanged.outcome
        return f"No one setting was shown to be the cause, but a trial got {compared(best, before)}."
    return f"No cause was found: none of {len(results.all) - 1} trials did clearly better."


def with_cause(
    step: int, settings: Settings, symptoms: list[Finding], unchanged: Result, cause: Result
) -> list[Finding]:
    """Put the cause first. It takes in the symptom that shows it best."""
    # A young run may have no symptom yet, and show one by the time that the trials end.
    kind = kind_of(cause.trial, [seen.kind for seen in symptoms or unchanged.symptoms])
    symptoms = [
        seen if seen.kind == kind else blameless(seen)
        for seen in symptoms
        if seen.kind not in OF_THE_FIT or seen.kind == kind == "overfitting"
    ]
    shown = next((seen for seen in symptoms if seen.kind == kind), None)
    sentences = [cause_in_words(cause, unchanged, settings)]
    is_past = any(key in SETTINGS and settings.get(key) != value for key, value in cause.trial.blames.items())
    if is_past and (dead := next((seen for seen in symptoms if seen.kind == "dead_units"), None)):
        sentences += [dead.message, "To go on, redraw the weights."]
        shown = dead
    elif shown:
        sentences.append(shown.message)
    base = shown or next(iter(symptoms), Finding(kind, step, ""))
    message, keys = " ".join(sentences), tuple(cause.trial.blames)
    first = Finding(kind, step, message, base.chart, keys, shown.where if shown else None)
    return [first, *(seen for seen in symptoms if seen.kind != kind and seen is not shown)]


def kind_of(trial: Trial, seen: list[Kind]) -> Kind:
    """Of several settings, the one that explains the earliest symptom decides, or else the most suspect."""
    kinds = [kind_of_cure(cure, seen) for cure in sorted(trial.cures, key=lambda cure: -cure.suspicion)]
    return next((kind for kind in seen if kind in kinds and kind not in OF_THE_FIT), kinds[0])


def kind_of_cure(cure: Cure, seen: list[Kind]) -> Kind:
    key = next(iter(cure.was))
    if key == "train.lr":
        return "lr_too_high" if cure.was[key] > cure.set[key] else "lr_too_low"
    if key == "steps":
        return "too_few_steps"
    if cure.treats:
        return cure.treats
    common = [kind for kind, keys in COMMON_CAUSES.items() if key in keys]
    likely = [*(kind for kind in seen if kind in common), *(kind for kind in common if kind not in MUST_BE_SEEN)]
    others = [NOT_THE_RATE.get(kind, kind) for kind in seen if kind != "too_few_steps"]
    return next(iter(likely + others), "underfitting")


def cause_in_words(cause: Result, unchanged: Result, settings: Settings) -> str:
    trial = cause.trial
    blamed, rate = trial.blames, trial.blames.get("train.lr")
    if rate is not None and len(blamed) == 1:
        too = "too high" if rate > trial.set["train.lr"] else "too low"
        fault = f"{figure(rate)} is {too}" if rate == settings.train.lr else f"was {too} at {figure(rate)}"
        opening = f"The learning rate {fault}"
    elif list(blamed) == ["steps"]:
        opening = f"{blamed['steps']:,} steps are too few"
    else:
        opening = f"The cause is {joined([setting_in_words(key, value) for key, value in blamed.items()])}"
    if trial.way == "rewind":
        test = f"without {undone_in_words(trial)}"
    elif len(trial.set) == 1 and (value := value_in_words(*next(iter(trial.set.items())))):
        test = f"with it {value}" if value in ("on", "off") else f"with {value}"
    else:
        test = f"with {joined([setting_in_words(key, value) for key, value in trial.set.items()])}"
    if unchanged.outcome.behind(cause.outcome) <= 1:
        return f"{opening}: {test}, the symptom goes and the run gets {cause.outcome.words}."
    return f"{opening}: {test}, the run gets {compared(cause.outcome, unchanged.outcome)}."


def compared(after: Outcome, before: Outcome) -> str:
    if before.score is None:
        return f"{after.words} instead of overflowing"
    number = (
        before.words.replace(after.measure.name, "").strip() if before.measure.name == after.measure.name else ""
    )
    return f"{after.words} instead of {number or before.words}"


def label_of(trial: Trial) -> str:
    """Say what a trial does, as an instruction."""
    if trial.way == "rewind":
        text = f"undo {undone_in_words(trial, with_title=True)}"
    elif len(trial.cures) > LARGEST_CAUSE:
        text = f"put {len(trial.cures)} settings back to their usual values"
    else:
        text = joined([cure_in_words(cure) for cure in trial.cures] or ["start again"])
    return text[0].upper() + text[1:]


def cure_in_words(cure: Cure) -> str:
    if cure.action:
        return ACTIONS[cure.action]
    return joined([instruction(key, value, cure.was.get(key)) for key, value in cure.set.items()])


def instruction(key: str, value: Any, was: Any) -> str:
    if key == "steps":
        return f"train for {value:,} steps"
    if key == "train.lr":
        return f"{'lower' if value < was else 'raise'} the rate to {figure(value)}"
    words = value_in_words(key, value)
    return f"set {title_of(key)} to {words}" if words else f"reset {title_of(key)}"


def undone_in_words(trial: Trial, with_title: bool = False) -> str:
    (cure,) = trial.cures
    if len({at for at, _ in cure.undoes}) == 1:
        return f"the change at step {trial.step:,}"
    names = f" to {title_of(*cure.set)}" if with_title and len(cure.was) == len(cure.set) == 1 else ""
    return f"the changes{names} from step {trial.step:,} on"


def setting_in_words(key: str, value: Any) -> str:
    if key == "changes":
        return f"the {describe(value)}"
    return " = ".join(filter(None, [title_of(key), value_in_words(key, value)]))


def title_of(key: str) -> str:
    return f"“{SETTINGS[key].title if key in SETTINGS else key.title()}”"


def value_in_words(key: str, value: Any) -> str:
    """Return nothing for a value that is too long to read in a sentence."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:g}"
    if isinstance(value, str):
        return CHOICES.get(key, {}).get(value, value.replace("_", " "))
    if not value:
        return "none"
    is_short = isinstance(value, tuple) and len(value) <= 4 and not isinstance(value[0], tuple)
    return f"[{', '.join(value_in_words(key, part) for part in value)}]" if is_short else ""


def joined(parts: list[str]) -> str:
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else parts[0]
