"""The diagnosis applies the rules to a source, and lists its findings with the likeliest cause first."""

from collections.abc import Callable
from dataclasses import replace

from nablab_engine.doctor.evidence import RunExamination
from nablab_engine.doctor.examination import Examination
from nablab_engine.doctor.findings import Chart, Finding, Kind
from nablab_engine.doctor.postmortem import overflow_in_words
from nablab_engine.doctor.rules import Match, Rank, fit, learning_rate, set_up, symptoms
from nablab_engine.figures import figure
from nablab_engine.probes.observed import Observed, as_run
from nablab_engine.training.arithmetic import steady_arithmetic

# Each kind has a chart, a rule for any source, and a rule that is tried first if the source has a recipe.
Rules = dict[Kind, tuple[Chart, Callable[[Examination], Match] | None, Callable[[RunExamination], Match] | None]]
# When two rules give the same rank, the one that is listed first is the likelier cause.
FOR_ANY_RUN: Rules = {
    "imbalance": ("boundary", None, fit.imbalance),
    "overfitting": ("loss", symptoms.overfitting, fit.generalises_badly),
}
FOR_A_FAILING_RUN: Rules = {
    "symmetry": ("gradient", symptoms.symmetry, set_up.zero_weights),
    "input_scale": ("gradient", None, set_up.input_scale),
    "over_regularized": ("loss", None, set_up.over_regularized),
    "saturated": ("dead", symptoms.saturated, set_up.saturated_output),
    "exploding": ("gradient", symptoms.exploding, None),
    "dead_units": ("dead", symptoms.dead_units, None),
    "vanishing": ("gradient", symptoms.vanishing, None),
    "lr_too_high": ("loss", symptoms.unstable_loss, learning_rate.lr_too_high),
    "lr_too_low": ("loss", symptoms.tiny_steps, learning_rate.lr_too_low),
    "underfitting": ("loss", None, fit.underfitting),
}


@steady_arithmetic()
def diagnose(run: Observed) -> list[Finding]:
    """Say what is wrong at the present step. A run that is healthy, or too young to judge, has no findings."""
    findings = causes(RunExamination(as_run(run)) if "recipe" in run.abilities else Examination(run))
    if overflow := run.divergence:
        # Something else always causes an overflow, so it comes second.
        findings.insert(1, Finding("diverged", overflow.step, overflow_in_words(overflow), "loss"))
    return findings


def causes(e: Examination) -> list[Finding]:
    ranked = matches(FOR_ANY_RUN, e)
    if e.is_failing:
        ranked += matches(FOR_A_FAILING_RUN, e)
    elif e.is_struggling:
        ranked += [(rank, found) for rank, found in matches(FOR_A_FAILING_RUN, e) if rank is Rank.CERTAIN]
    findings = worth_saying(sorted(ranked, key=lambda pair: pair[0]))
    if isinstance(e, RunExamination) and [finding.kind for finding in findings[:2]] == [
        "lr_too_high",
        "dead_units",
    ]:
        findings[0] = after_a_spike(findings[0], e)
    return findings


def after_a_spike(finding: Finding, e: RunExamination) -> Finding:
    """If the rate has been lowered again, reword the finding so that it points at the units that died."""
    highest, rate, (at_first, dead) = e.curve("rate")[1].max(), e.settings.train.lr, e.stuck
    if not (3 * rate < highest and rate <= 3 * e.optimiser.usual_rate and dead.max() > at_first.max()):
        return finding
    layer = int(dead.argmax())
    message = (
        f"The learning rate was too high at {figure(highest)}, and {dead[layer]:.0%} of layer {layer + 1}'s "
        f"units are still dead at {figure(rate)}: redraw the weights, or go back to before the damage."
    )
    return replace(finding, message=message, chart="dead")


def matches(rules: Rules, e: Examination) -> list[tuple[Rank, Finding]]:
    found = []
    for kind, (chart, for_any, with_recipe) in rules.items():
        match = with_recipe(e) if with_recipe and isinstance(e, RunExamination) else None
        if match := match or (for_any and for_any(e)):
            found.append((match[0], Finding(kind, e.step, match[1], chart)))
    return found


def worth_saying(ranked: list[tuple[Rank, Finding]]) -> list[Finding]:
    """Drop the merely possible causes if one is certain. Keep only the likelier finding about the rate."""
    findings = [found for rank, found in ranked if rank is not Rank.POSSIBLE or ranked[0][0] is not Rank.CERTAIN]
    on_rate = [found for found in findings if found.kind in ("lr_too_high", "lr_too_low")]
    return [found for found in findings if found not in on_rate[1:]]
