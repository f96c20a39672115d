"""What the recorder and the monitor say to each other. Each message is one line of JSON."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from nablab_engine.doctor.findings import Kind as Kind
else:
    Kind = str  # the script's process does not import the engine

INVITATION_VARIABLE = "NABLAB_WATCH"
NOT_MEASURED = float("nan")


@dataclass(frozen=True)
class Invitation:
    """How a recorder reaches its monitor, and what the user has asked of it."""

    port: int
    secret: str
    page: str
    memory_mb: int
    pause_on_nan: bool


@dataclass(frozen=True)
class Clue:
    """Something that the recorder has seen. If it is not certain, it counts only when the training fails."""

    kind: Kind
    message: str
    advice: str  # the edit to make
    where: str  # a module's name, or a file and a line
    is_certain: bool = True
    step: int = 0


@dataclass
class LayerLook:
    """One layer at one step. Each sample is some values, as float32 in Base64."""

    name: str
    parameters: int
    units: int
    activation: str = ""
    stuck: Literal["dead", "saturated"] | None = None
    stuck_units: list[int] = field(default_factory=list)
    grad_norm: float = NOT_MEASURED
    update_ratio: float = NOT_MEASURED
    weights: str = ""
    gradients: str = ""
    outputs: str = ""


@dataclass
class Plane:
    """What a model of two features says on a grid, and some of its training points. A recording leaves it out."""

    step: int
    ranges: list[tuple[float, float]]
    side: int
    values: str  # by output and point: logits, or the value of a regression
    classes: int  # 0 for a regression
    points: str  # the two features and the target of each


@dataclass
class Look:
    """The measurements of one step. Looks are rare, so that watching costs little."""

    step: int
    layers: list[LayerLook]
    rate: float = NOT_MEASURED
    rate_factor: float = 1.0  # the part of that rate which is the user's steering
    input_spread: float = NOT_MEASURED
    loss_of_chance: float = NOT_MEASURED  # the batch's loss, as a share of that of a guess that ignores the inputs
    plane: Plane | None = None


@dataclass(frozen=True)
class Trial:
    """A cure that was tried on a copy. The first trial changes nothing."""

    kind: Kind | None
    cure: str
    steps: int
    loss_of_chance: float
    has_worked: bool


@dataclass
class Controls:
    """The state of the steering."""

    refusal: str = ""  # why this training cannot be steered
    is_paused: bool = False
    rate_factor: float = 1.0
    copies: list[int] = field(default_factory=list)  # the steps that it can go back to
    can_try: bool = False


@dataclass
class News:
    """The losses and values are those since the last news. The other fields replace what the monitor had."""

    step: int
    since: int = 0  # the step at which the present model began to train, or was last steered
    model: int = 0  # how many models have begun to train, one after another
    losses: list[tuple[int, float]] = field(default_factory=list)
    values: list[tuple[str, int, float]] = field(default_factory=list)
    look: Look | None = None
    clues: list[Clue] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what cannot be measured, and why
    trials: list[Trial] = field(default_factory=list)
    controls: Controls = field(default_factory=Controls)
    has_rivals: bool = False  # several losses compete, as in a GAN, so none of them has to fall
    question: Literal["ending", "findings"] | None = None  # the recorder waits for an answer
