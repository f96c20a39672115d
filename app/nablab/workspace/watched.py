"""What a source with the ability "script" has besides an `Observed`'s members. `nablab.watch` implements it."""

from typing import Protocol, TypedDict

from nablab_engine.arrays import Floats, Integers
from nablab_engine.probes.observed import Observed
from nablab_engine.training.measurements import Stuck


class LiveControls(TypedDict):
    is_paused: bool
    own_rate: float | None  # the script's, at the last look
    rate_factor: float
    copies: list[int]  # the steps that it can go back to
    can_try: bool
    is_trying: bool


class ScriptState(TypedDict):
    name: str
    has_ended: bool
    has_gradients: bool
    has_activations: bool
    notes: list[str]  # what cannot be measured or done, and why
    controls: LiveControls | None  # None unless the script can be steered now


class ModuleRow(TypedDict):
    name: str
    parameters: int
    grad_norm: float | None
    update_ratio: float | None
    stuck: Stuck | None
    stuck_units: int
    units: int


class LoggedValue(TypedDict):
    name: str
    steps: Integers
    values: Floats


class PlaneValues(TypedDict):
    step: int
    ranges: list[tuple[float, float]]
    side: int
    classes: int  # 0 for a regression
    values: Floats  # by output and point, row by row from the top left
    points: Floats  # the two features and the target of each


class WatchedScript(Observed, Protocol):
    updates: int  # it grows whenever anything below may have changed

    def state(self) -> ScriptState: ...

    def modules(self) -> list[ModuleRow]: ...

    def values(self) -> list[LoggedValue]: ...

    def weights(self) -> list[Floats]: ...

    def plane(self) -> PlaneValues | None: ...

    def order(self, order: str, value: float | None) -> None:
        """Pass an order to the script, which obeys it between two steps."""
