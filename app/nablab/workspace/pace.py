"""How many steps are due, at a speed that a person can watch."""

import time
from typing import Annotated, Literal

from pydantic import Field

Speed = Annotated[float, Field(ge=0.1, le=1e6)] | Literal["max"]
NORMAL_SPEED = 60.0
FRAME_SECONDS = 1 / 60
LONGEST_DEBT_SECONDS = 0.25  # after a longer stall the run goes on, and does not rush to catch up


class Pace:
    def __init__(self) -> None:
        self.playing = True
        self.speed: Speed = NORMAL_SPEED
        self.until: int | None = None  # the step at which to pause
        self._paid_until = time.monotonic()

    def due(self) -> int | None:
        """The steps that have fallen due since the last call. At full speed there is no limit."""
        if self.speed == "max":
            return None
        now = time.monotonic()
        self._paid_until = max(self._paid_until, now - max(LONGEST_DEBT_SECONDS, 1.5 / self.speed))
        steps = int((now - self._paid_until) * self.speed)
        self._paid_until += steps / self.speed
        return steps

    def rest(self) -> None:
        """Owe nothing for the time that has passed."""
        self._paid_until = time.monotonic()

    def wait(self) -> float:
        """The seconds until there is something new to show."""
        if self.speed == "max":
            return 0.0
        return max(0.0, self._paid_until + max(1 / self.speed, FRAME_SECONDS) - time.monotonic())
