"""What the doctor makes of a run as it trains."""

import time
from weakref import WeakKeyDictionary

from nablab.bench.views import View
from nablab_engine import Run
from nablab_engine.doctor import Finding, diagnose

REST = 40  # times as long as the last look took, which keeps watching to a fortieth of the time
LEAST_REST_SECONDS = 0.5  # a sentence that changes faster cannot be read
# For each run: the step of the last look, and when the next is due.
LOOKS: WeakKeyDictionary[Run, tuple[int, float]] = WeakKeyDictionary()


class Diagnosis(View):
    moving: bool = False  # a run at rest gets the diagnosis of its very step

    def stamp(self, run: Run) -> object:
        step, due = LOOKS.get(run, (0, 0.0))
        is_resting = self.moving and time.monotonic() < due
        return step if is_resting else run.step, run.state.applied, run.status

    def look(self, run: Run) -> list[Finding]:
        started = time.thread_time()
        findings = diagnose(run)
        rest = max(REST * (time.thread_time() - started), LEAST_REST_SECONDS)
        LOOKS[run] = run.step, time.monotonic() + rest
        return findings
