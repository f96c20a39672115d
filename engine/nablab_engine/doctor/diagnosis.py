"""From a run to its findings, the likeliest cause first."""

from collections.abc import Callable
from dataclasses import replace

from nablab_engine.doctor.examination import Examination
from nablab_engine.doctor.findings import Chart, Finding, Kind
from nablab_engine.doctor.postmortem import overflow_in_words
from nablab_engine.doctor.signs import Rank, Sign, generalisation, pace, set_up
from nablab_engine.figures import figure
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.run import Run

Signs = dict[Kind, tuple[Callable[[Examination], Sign], Chart]]
# Among signs of equal rank, the earlier here is the likelier.
OF_ANY_RUN: Signs = {
    "imbalance": (generalisation.imbalance, "boundary"),
    "overfitting": (generalisation.overfitting, "loss"),
}
OF_A_BAD_RUN: Signs = {
    "symmetry": (set_up.symmetry, "gradient"),
    "input_scale": (set_up.input_scale, "gradient"),
    "over_regularized": (set_up.over_regularized, "loss"),
    "saturated": (set_up.saturated, "dead"),
    "exploding": (set_up.exploding, "gradient"),
    "dead_units": (set_up.dead_units, "dead"),
    "vanishing": (set_up.vanishing, "gradient"),
    "lr_too_high": (pace.lr_too_high, "loss"),
    "lr_too_low": (pace.lr_too_low, "loss"),
    "underfitting": (pace.underfitting, "loss"),
}


@steady_arithmetic()
def diagnose(run: Run) -> list[Finding]:
    """What is wrong with a run at its present step. A healthy or merely young run has no findings."""
    examination = Examination(run)
    ranked = shown(OF_ANY_RUN, examination)
    if examination.is_failing:
        ranked += shown(OF_A_BAD_RUN, examination)
    elif examination.is_struggling:
        ranked += [(rank, found) for rank, found in shown(OF_A_BAD_RUN, examination) if rank is Rank.CERTAIN]
    findings = worth_saying(sorted(ranked, key=lambda pair: pair[0]))
    if [finding.kind for finding in findings[:2]] == ["lr_too_high", "dead_units"]:
        findings[0] = after_a_spike(findings[0], examination)
    if overflow := run.state.divergence:
        # An overflow is never its own cause, so it comes second.
        findings.insert(1, Finding("diverged", overflow.step, overflow_in_words(overflow), "loss"))
    return findings


def after_a_spike(finding: Finding, e: Examination) -> Finding:
    """Once the rate is sound again, the units that it killed are what is left to see and to cure."""
    highest, rate = e.curve("rate", 0)[1].max(), e.settings.train.lr
    if not (3 * rate < highest and rate <= 3 * e.optimiser.usual_rate and e.now.dead.max() > e.start.dead.max()):
        return finding
    layer = int(e.now.dead.argmax())
    message = (
        f"The learning rate was too high at {figure(highest)}, and {e.now.dead[layer]:.0%} of layer {layer + 1}'s "
        f"units are still dead at {figure(rate)}: redraw the weights, or go back to before the damage."
    )
    return replace(finding, message=message, chart="dead")


def shown(signs: Signs, examination: Examination) -> list[tuple[Rank, Finding]]:
    found = ((kind, sign_of(examination), chart) for kind, (sign_of, chart) in signs.items())
    return [(sign[0], Finding(kind, examination.run.step, sign[1], chart)) for kind, sign, chart in found if sign]


def worth_saying(ranked: list[tuple[Rank, Finding]]) -> list[Finding]:
    """Without mere possibilities beside a certain cause, and with only the likelier verdict on the rate."""
    findings = [found for rank, found in ranked if rank is not Rank.POSSIBLE or ranked[0][0] is not Rank.CERTAIN]
    on_rate = [found for found in findings if found.kind in ("lr_too_high", "lr_too_low")]
    return [found for found in findings if found not in on_rate[1:]]
