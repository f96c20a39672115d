"""A drill is a healthy set-up with one hidden fault. Its number decides the fault, the data and the seed."""

from dataclasses import dataclass, field
from typing import Any

from nablab_engine import InputError, Recipe, Run
from nablab_engine.doctor import Outcome
from nablab_engine.doctor.findings import Kind
from nablab_engine.randomness import Stream
from nablab_engine.recipe import SETTINGS, Settings

SHOWN_STEPS, GRADED_STEPS = 1000, 1500
FIRST_FAULTS = 10  # the first drills shuffle only these, so that a teacher's notes on them stay right
TRIAL_SECONDS = 10  # a repair may be a very large network
SHAPES = ("circles", "xor", "moons")
HEALTHY = {
    "data": {"samples": 800, "split": [0.4, 0.6, 0]},
    "model": {"hidden": [32, 32]},
    "train": {"optimizer": "sgd", "lr": 0.1},
    "steps": GRADED_STEPS,
}
# A repair may prepare the inputs in another way. Any other change to the data makes another problem.
PREPARATION = ("data.standardize", "data.scaling", "data.input_scale", "data.features", "data.augment_noise")


@dataclass(frozen=True)
class Fault:
    settings: dict[str, Any]
    sign: str  # how the fault shows on the charts
    lesson: str
    shapes: tuple[str, ...] = SHAPES
    problem: dict[str, Any] = field(default_factory=dict)  # settings that the healthy run has too


FAULTS: dict[Kind, Fault] = {
    "lr_too_low": Fault(
        {"train.lr": 2e-5},
        "The loss falls smoothly but barely, although the gradients are of a healthy size in every layer.",
        "the-crawl",
    ),
    "lr_too_high": Fault(
        {"train.lr": 20, "train.batch_size": 4, "model.activation": "tanh", "model.init": "xavier"},
        "The loss starts at chance, then leaps about above it from the first steps on.",
        "the-bounce",
        ("circles", "xor"),
    ),
    "vanishing": Fault(
        {"model.hidden": [32] * 9, "model.activation": "sigmoid", "model.init": "xavier"},
        "The gradient norms form a staircase, down to almost nothing in layer 1.",
        "vanishing-gradients",
    ),
    "exploding": Fault(
        {"model.hidden": [32] * 8, "model.init_gain": 6},
        "The loss and the gradients are huge before the first step, so the start is at fault and not the rate.",
        "exploding-gradients",
    ),
    "dead_units": Fault(
        {"model.bias": -5},
        "A whole layer is dead, and the weight gradients are exactly 0.",
        "raising-the-dead",
    ),
    "symmetry": Fault(
        {"model.hidden": [8], "model.activation": "tanh", "model.init": "constant", "model.init_gain": 0.3},
        "In the Network tab, every unit of the hidden layer shows the same picture.",
        "zeros-and-clones",
        ("circles", "xor"),
    ),
    "input_scale": Fault(
        {"data.input_scale": 1000, "data.standardize": False, "model.activation": "tanh"},
        "Nearly all of layer 1 is saturated from the start, and the picture does not change along x₁: "
        "x₂ comes in a thousand times too large, and drowns it.",
        "units",
    ),
    "over_regularized": Fault(
        {"train.l2": 0.5},
        "The weights, and with them the gradients, start at a healthy size and shrink towards 0.",
        "memorising-noise",
    ),
    "underfitting": Fault(
        {"model.hidden": [1], "model.activation": "tanh", "train.lr": 0.3},
        "Both losses level off high and close together, and one hidden unit can draw only one line.",
        "too-simple",
        ("circles", "xor"),
    ),
    "overfitting": Fault(
        {"model.hidden": [128] * 3, "train.optimizer": "adam", "train.lr": 0.005, "train.batch_size": 150},
        "The training loss goes on falling while the validation loss climbs.",
        "memorising-noise",
        problem={"data.label_noise": 0.25, "data.samples": 500, "data.split": [0.2, 0.8, 0]},
    ),
    "output_mismatch": Fault(
        {"model.output": "softmax"},
        "The loss is flat and far above chance, and every gradient is exactly 0 although the units are alive: "
        "softmax on a single output unit always gives 1.",
        "softmax-twice",
    ),
    "leak": Fault(
        {"model.causal": False},
        "The validation loss falls almost to 0, yet the samples are nonsense. In the Sequence tab, each position "
        "attends to the one after it, which holds its answer.",
        "reading-the-answer",
        ("names",),
        problem={
            "data.split": [0.9, 0.1, 0],
            "model.blocks": 1,
            "model.embedding": 16,
            "model.hidden": [],
            "train.optimizer": "adam",
            "train.lr": 0.01,
            "train.batch_size": 16,
        },
    ),
}


@dataclass(frozen=True)
class Drill:
    kind: Kind
    healthy: Recipe
    broken: Recipe

    @property
    def fault(self) -> Fault:
        return FAULTS[self.kind]


def drill_numbered(number: int) -> Drill:
    """Drills 1 to 12 have each fault once, in a shuffled order; so do 13 to 24, and so on."""
    lap, place = divmod(number - 1, len(FAULTS))
    order = Stream(lap, "drills").at().permutation(len(FAULTS) if lap else FIRST_FAULTS)
    kind = list(FAULTS)[order[place] if place < len(order) else place]
    fault = FAULTS[kind]
    shape = fault.shapes[number % len(fault.shapes)]
    healthy = Recipe.check(HEALTHY).updated({"seed": number, "data.name": shape, **fault.problem})
    # A decaying rate makes the healthy run's final score less noisy.
    settled = healthy.updated({"train.schedule": "cosine", "train.decay_steps": GRADED_STEPS})
    return Drill(kind, settled, healthy.updated(fault.settings))


@dataclass(frozen=True)
class Grade:
    passed: bool
    message: str


def other_problem(given: Settings, settings: Settings) -> str | None:
    """Return the title of a setting that turns the data into another problem. Adding rows is allowed."""
    for key, setting in SETTINGS.items():
        is_repair = key in PREPARATION or (key == "data.samples" and settings.data.samples > given.data.samples)
        if key.startswith("data.") and settings.get(key) != given.get(key) and not is_repair:
            return setting.title
    return None


def counts_as_trained(given: Settings, run: Run) -> bool:
    """The weights prove no repair if they were trained on easier data, or if the fault has been put back."""
    made, settings_log = run.changes_made, run.settings_log[: run.state.applied + 1]
    if not made or any(other_problem(given, settings) for settings in settings_log):
        return False
    return bool(made[-1].action) or run.settings != given


def grade(drill: Drill, run: Run) -> Grade:
    """Train the learner's repair in each way that they could have meant it, and take the best."""
    given = Run(drill.broken.updated({"seed": run.settings.seed})).settings
    if altered := other_problem(given, run.settings):
        raise InputError(f"changing “{altered}” makes another problem, and is no repair; put it back")
    if run.setup.sees_its_targets:
        return Grade(False, "Each position can still read its own answer, so the scores mean nothing.")
    trials = {"trained afresh": run.restarted().seek(GRADED_STEPS, TRIAL_SECONDS)}
    if counts_as_trained(given, run):
        made = run.changes_made
        trials["trained on from here"] = run.with_changes(made).seek(run.step + GRADED_STEPS, TRIAL_SECONDS)
        if made[-1].action == "restore_best":
            trials["as it is"] = run
    outcomes = {way: Outcome.of(trial) for way, trial in trials.items()}
    way = min(outcomes, key=lambda way: outcomes[way].error)
    healthy = Outcome.of(Run(drill.healthy.updated({"seed": run.settings.seed})).finish())
    return Grade(
        outcomes[way].matches(healthy),
        f"Your run, {way}, ends with {outcomes[way].words}. A well-set run reaches {healthy.words}.",
    )
