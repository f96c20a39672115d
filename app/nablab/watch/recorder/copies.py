"""Earlier copies of the weights and the optimiser's state, to go back to."""

import time
from collections.abc import Callable

MOST_COPIES = 12
COPY_SECONDS = 10
Restore = Callable[[], None]


class Copies(dict[int, Restore]):
    """Holds a function for each step, which puts back what the training had after that step."""

    def __init__(self, budget: int) -> None:
        self.budget, self._copied = budget, 0.0

    def is_due(self, step: int) -> bool:
        last = max(self, default=-1)
        return step > last and (step >= 4 * last or time.perf_counter() > self._copied + COPY_SECONDS)

    def add(self, step: int, size: int, copy: Callable[[], Restore]) -> bool:
        """Make room first, so that the budget holds at every moment. Return False if even one copy is too large."""
        room = min(self.budget // max(size, 1), MOST_COPIES)
        while self and len(self) >= room:
            if len(self) == 1 and room:
                return True  # the first copy is kept, since it is from before any damage
            steps = [*sorted(self), step]
            gaps = {steps[at]: steps[at + 1] - steps[at - 1] for at in range(1, len(steps) - 1)}
            del self[min(gaps, key=lambda at: gaps[at] / (step - at), default=steps[0])]
        if room:
            self[step], self._copied = copy(), time.perf_counter()
        return bool(room)

    def go_back(self, step: int) -> None:
        self[step]()
        for later in [other for other in self if other > step]:
            del self[later]
