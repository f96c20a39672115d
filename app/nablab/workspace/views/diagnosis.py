"""What the doctor sees while a run trains. The job `FindCause` then looks for the cause."""

from nablab.workspace.views import View
from nablab_engine.doctor import Finding, symptoms
from nablab_engine.probes.observed import Observed


class Diagnosis(View):
    needs = None

    def look(self, source: Observed) -> list[Finding]:
        return symptoms(source)

    def rest(self, seconds: float) -> float:
        """The doctor may take a fortieth of the time. Nobody could read more than two sentences a second."""
        return max(40 * seconds, 0.5)
