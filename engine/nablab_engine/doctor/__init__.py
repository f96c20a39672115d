"""The doctor says why training fails, and it tests each fix by training with it."""

from nablab_engine.doctor.diagnosis import diagnose
from nablab_engine.doctor.findings import Finding
from nablab_engine.doctor.measure import Measure, Outcome
from nablab_engine.doctor.postmortem import post_mortem
from nablab_engine.doctor.search import Search, try_fixes

__all__ = ["Finding", "Measure", "Outcome", "Search", "diagnose", "post_mortem", "try_fixes"]
