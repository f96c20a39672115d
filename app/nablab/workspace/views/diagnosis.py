"""The doctor's findings, while a run trains."""

from nablab.workspace.views import View
from nablab_engine.doctor import Finding, diagnose
from nablab_engine.probes.observed import Observed


class Diagnosis(View):
    needs = None

    def look(self, source: Observed) -> list[Finding]:
        return diagnose(source)

    def rest(self, seconds: float) -> float:
        """The doctor may take a fortieth of the time. Nobody could read more than two sentences a second."""
        return max(40 * seconds, 0.5)
