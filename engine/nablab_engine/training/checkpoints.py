"""Past states, evenly spaced, from which any step is a short replay away."""

from collections.abc import Iterable, Iterator

from nablab_engine.training.state import State

FIRST_SPACING = 256
MOST = 256
BUDGET_BYTES = 32_000_000


class Checkpoints:
    """When they pass the budget, every second one is dropped. Nothing writes to them, so forks share them."""

    def __init__(self, states: Iterable[State] = ()) -> None:
        self.spacing = FIRST_SPACING
        self._states = {state.step: state for state in states if state.step % self.spacing == 0}

    def __iter__(self) -> Iterator[State]:
        return iter(self._states.values())

    def offer(self, state: State) -> None:
        """Keep a copy of the state if one is due."""
        if state.step % self.spacing or state.step in self._states:
            return
        self._states[state.step] = state.copy()
        while len(self._states) > min(MOST, max(2, BUDGET_BYTES // state.nbytes)):
            self.spacing *= 2
            self._states = {step: kept for step, kept in self._states.items() if step % self.spacing == 0}

    def until(self, step: int) -> "Checkpoints":
        """Keep the checkpoints up to a step. Spacing starts again from the finest, since there may now be room."""
        return Checkpoints(state for state in self if state.step <= step)
