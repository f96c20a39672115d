"""This module applies the rules to a source. It lists what is seen, and trains nothing."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from nablab_engine.doctor.examination import Examination
from nablab_engine.doctor.findings import Finding, Kind
from nablab_engine.doctor.postmortem import overflow_in_words
from nablab_engine.doctor.rules import Rank, Seen, curves, data, layers, modes, sequences
from nablab_engine.doctor.run_examination import RunExamination
from nablab_engine.probes.observed import Observed, as_run
from nablab_engine.training.arithmetic import steady_arithmetic

Examined = TypeVar("Examined", bound=Examination)
Rules = Mapping[Kind, Callable[[Examined], Seen | None]]

# Of two symptoms with the same rank, the one that is listed first comes first.
OF_ANY_SOURCE: Rules[Examination] = {
    "symmetry": layers.symmetry,
    "input_scale": layers.input_scale,
    "saturated": layers.saturated,
    "exploding": layers.exploding,
    "dead_units": layers.dead_units,
    "vanishing": layers.vanishing,
    "not_updating": layers.not_updating,
    "overfitting": curves.overfitting,
    "lr_too_high": curves.unstable_loss,
    "lr_too_low": layers.tiny_steps,
}
WITH_THE_DATA: Rules[RunExamination] = {
    "leak": sequences.leak,
    "wrong_mode": modes.wrong_mode,
    "output_mismatch": data.output_mismatch,
    "target_scale": data.target_scale,
    "over_regularized": data.overshooting_penalty,
    "symmetry": data.zero_weights,
    "saturated": data.saturated_output,
    "vanishing": sequences.vanishing_through_time,
    "imbalance": data.imbalance,
    "overfitting": data.overfitting,
    "too_few_steps": data.too_few_steps,
    "underfitting": data.underfitting,
}
# These faults can hide behind a training loss that falls well.
AT_ANY_TIME = {"leak", "wrong_mode", "output_mismatch", "imbalance", "overfitting"}


def symptoms(source: Observed) -> list[Finding]:
    """Say what is seen at the present step. A training that is healthy, or too young to judge, has no symptoms.

    A source that knows more than these rules can see has `findings` of its own, which it makes with `symptoms_in`.
    """
    if (own := getattr(source, "findings", None)) is not None:
        return list(own)
    examination = RunExamination(as_run(source)) if "recipe" in source.abilities else Examination(source)
    return with_overflow(symptoms_in(examination), source)


def with_overflow(findings: list[Finding], source: Observed) -> list[Finding]:
    """Something else always causes an overflow, so it comes second."""
    if not (overflow := source.divergence) or any(finding.kind == "diverged" for finding in findings):
        return findings
    return [*findings[:1], Finding("diverged", overflow.step, overflow_in_words(overflow)), *findings[1:]]


@steady_arithmetic()
def symptoms_in(e: Examination) -> list[Finding]:
    seen = applied(WITH_THE_DATA, e) if isinstance(e, RunExamination) else {}
    seen |= {kind: found for kind, found in applied(OF_ANY_SOURCE, e).items() if kind not in seen}
    ranked = sorted(seen.items(), key=lambda pair: pair[1].rank)
    return [Finding(kind, e.step, found.message, found.chart, where=found.where) for kind, found in ranked]


def applied(rules: Rules[Examined], e: Examined) -> dict[Kind, Seen]:
    """Most rules are not even asked unless the results are poor, since many odd networks learn perfectly well."""
    asked = rules.keys() if e.is_failing or e.is_struggling else rules.keys() & AT_ANY_TIME
    found = {kind: rule(e) for kind, rule in rules.items() if kind in asked}
    return {
        kind: seen
        for kind, seen in found.items()
        if seen and (kind in AT_ANY_TIME or e.is_failing or seen.rank is Rank.FROM_THE_START)
    }
