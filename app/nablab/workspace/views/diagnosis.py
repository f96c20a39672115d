"""What the doctor makes of a run as it trains."""

from nablab.workspace.views import View
from nablab_engine import Run
from nablab_engine.doctor import Finding, diagnose


class Diagnosis(View):
    def look(self, run: Run) -> list[Finding]:
        return diagnose(run)

    def rest(self, seconds: float) -> float:
        """Watching takes a fortieth of the time, and a sentence that changed faster could not be read."""
        return max(40 * seconds, 0.5)
