"""The pace says how many steps are due, so that a run trains at a speed that a person can watch."""

import time
from typing import Annotated, Any, Literal, TypedDict

from pydantic import Field

from nablab.workspace.stopping import Stop

Speed = Annotated[float, Field(ge=0.1, le=1e6)] | Literal["max"]
NORMAL_SPEED = 60.0
FRAME_SECONDS = 1 / 60
LONGEST_STALL_SECONDS = 0.25  # after a longer stall the run goes on, and does not rush to catch up


class PaceSettings(TypedDict):
    playing: bool
    speed: Speed
    until: int | None
    stop: Annotated[dict[str, Any] | None, "Stop | null"]


class Pace:
    def __init__(self) -> None:
        self.playing = True
        self.speed: Speed = NORMAL_SPEED
        self.until: int | None = None  # a lesson's step at which to pause, once
        self.stop: Stop | None = None  # the user's, which stays
        self._counted_until = time.monotonic()

    def settings(self) -> PaceSettings:
        stop = dict(self.stop) if self.stop else None
        return {"playing": self.playing, "speed": self.speed, "until": self.until, "stop": stop}

    def due(self) -> int | None:
        """Returns the steps that have fallen due since the last call. At full speed there is no limit."""
        if self.speed == "max":
            return None
        now = time.monotonic()
        self._counted_until = max(self._counted_until, now - max(LONGEST_STALL_SECONDS, 1.5 / self.speed))
        steps = int((now - self._counted_until) * self.speed)
        self._counted_until += steps / self.speed
        return steps

    def rest(self) -> None:
        """Let no steps fall due for the time that has passed."""
        self._counted_until = time.monotonic()

    def wait(self) -> float:
        """Returns the seconds until there is something new to show."""
        if self.speed == "max":
            return 0.0
        return max(0.0, self._counted_until + max(1 / self.speed, FRAME_SECONDS) - time.monotonic())
