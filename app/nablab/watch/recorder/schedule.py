"""The schedule decides which steps get a look."""

import time

OPENING_STEPS = 8  # each of these gets a look, since most bugs in code show at once
GROWTH = 1.2  # early looks are this factor apart, so that even a short script gets enough of them
LOOK_SECONDS = 0.2
TIME_SHARE = 0.015  # the most of the script's time that looks take, apart from the allowance
ALLOWANCE_SECONDS = 0.25


class Schedule:
    def __init__(self) -> None:
        self.spent = 0.0
        self._started = self._looked = time.perf_counter()
        self._spent_before = self._last_cost = 0.0
        self._age = self._next_age = 0

    def restart(self) -> None:
        """Look often again, since the training has changed."""
        self._age = self._next_age = 0

    @property
    def is_opening(self) -> bool:
        return self._age < OPENING_STEPS

    @property
    def has_time(self) -> bool:
        return self.spent < ALLOWANCE_SECONDS + TIME_SHARE * (time.perf_counter() - self._started)

    def after_look(self) -> None:
        self._looked, self._next_age = time.perf_counter(), int(self._age * GROWTH) + 1
        self._last_cost, self._spent_before = self.spent - self._spent_before, self.spent

    def is_next_due(self, steps: int, now: float) -> bool:
        """Count the steps that have just been taken, and say whether the next one gets a look."""
        self._age += steps
        age, waited = self._age, now - self._looked
        if age < 5 or ((age < OPENING_STEPS or age >= self._next_age) and self.has_time):
            return True
        # A look that happened to be slow must not leave the page still for long.
        return waited > LOOK_SECONDS and waited * TIME_SHARE > min(self._last_cost, self.spent / min(age, 50))
