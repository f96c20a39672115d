"""The diagnosis applies the rules to a source, and lists its findings with the likeliest cause first."""

from collections.abc import Callable
from dataclasses import replace

from nablab_engine.doctor.examination import Examination
from nablab_engine.doctor.findings import Chart, Finding, Kind
from nablab_engine.doctor.postmortem import overflow_in_words
from nablab_engine.doctor.rules import Match, Rank, fit, learning_rate, set_up
from nablab_engine.figures import figure
from nablab_engine.probes.observed import Observed, as_run
from nablab_engine.training.arithmetic import steady_arithmetic

Rules = dict[Kind, tuple[Callable[[Examination], Match], Chart]]
# When two rules give the same rank, the one that is listed first is the likelier cause.
FOR_ANY_RUN: Rules = {
    "imbalance": (fit.imbalance, "boundary"),
    "overfitting": (fit.overfitting, "loss"),
}
FOR_A_FAILING_RUN: Rules = {
    "symmetry": (set_up.symmetry, "gradient"),
    "input_scale": (set_up.input_scale, "gradient"),
    "over_regularized": (set_up.over_regularized, "loss"),
    "saturated": (set_up.saturated, "dead"),
    "exploding": (set_up.exploding, "gradient"),
    "dead_units": (set_up.dead_units, "dead"),
    "vanishing": (set_up.vanishing, "gradient"),
    "lr_too_high": (learning_rate.lr_too_high, "loss"),
    "lr_too_low": (learning_rate.lr_too_low, "loss"),
    "underfitting": (fit.underfitting, "loss"),
}


@steady_arithmetic()
def diagnose(run: Observed) -> list[Finding]:
    """Say what is wrong at the present step. A run that is healthy, or too young to judge, has no findings.

    The rules compare a run with a baseline on its own data. So without a recipe, only an overflow is reported.
    """
    findings = causes(Examination(as_run(run))) if "recipe" in run.abilities else []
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
    if [finding.kind for finding in findings[:2]] == ["lr_too_high", "dead_units"]:
        findings[0] = after_a_spike(findings[0], e)
    return findings


def after_a_spike(finding: Finding, e: Examination) -> Finding:
    """If the rate has been lowered again, reword the finding so that it points at the units that died."""
    highest, rate = e.curve("rate", 0)[1].max(), e.settings.train.lr
    if not (3 * rate < highest and rate <= 3 * e.optimiser.usual_rate and e.now.dead.max() > e.start.dead.max()):
        return finding
    layer = int(e.now.dead.argmax())
    message = (
        f"The learning rate was too high at {figure(highest)}, and {e.now.dead[layer]:.0%} of layer {layer + 1}'s "
        f"units are still dead at {figure(rate)}: redraw the weights, or go back to before the damage."
    )
    return replace(finding, message=message, chart="dead")


def matches(rules: Rules, e: Examination) -> list[tuple[Rank, Finding]]:
    found = ((kind, rule(e), chart) for kind, (rule, chart) in rules.items())
    return [(match[0], Finding(kind, e.step, match[1], chart)) for kind, match, chart in found if match]


def worth_saying(ranked: list[tuple[Rank, Finding]]) -> list[Finding]:
    """Drop the merely possible causes if one is certain. Keep only the likelier finding about the rate."""
    findings = [found for rank, found in ranked if rank is not Rank.POSSIBLE or ranked[0][0] is not Rank.CERTAIN]
    on_rate = [found for found in findings if found.kind in ("lr_too_high", "lr_too_low")]
    return [found for found in findings if found not in on_rate[1:]]
