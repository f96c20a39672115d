"""Says why training fails, and proves each fix by training it."""

from nablab_engine.doctor.diagnosis import diagnose
from nablab_engine.doctor.findings import Finding
from nablab_engine.doctor.measure import Measure, Outcome
from nablab_engine.doctor.postmortem import post_mortem
from nablab_engine.doctor.search import Search, try_fixes

__all__ = ["Finding", "Measure", "Outcome", "Search", "diagnose", "post_mortem", "try_fixes"]
