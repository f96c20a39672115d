"""The doctor says what it sees in a training, finds the cause by experiment, and tests each fix."""

from nablab_engine.doctor.diagnosis import symptoms
from nablab_engine.doctor.findings import Finding
from nablab_engine.doctor.measure import Measure, Outcome
from nablab_engine.doctor.postmortem import post_mortem
from nablab_engine.doctor.search import Search, diagnose, try_fixes

__all__ = ["Finding", "Measure", "Outcome", "Search", "diagnose", "post_mortem", "symptoms", "try_fixes"]
