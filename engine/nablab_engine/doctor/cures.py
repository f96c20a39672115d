"""A cure is a change that may help with a finding. It is offered as a fix only after a trial shows that it does."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from nablab_engine.doctor.findings import Kind
from nablab_engine.doctor.lookahead import STEADY_RATE
from nablab_engine.nn.activations import ACTIVATIONS
from nablab_engine.nn.optimisers import OPTIMISERS, Adam
from nablab_engine.recipe import SETTINGS, Settings
from nablab_engine.recipe.changes import Action
from nablab_engine.training.setup import Setup

NO_PENALTIES = {"train.l1": 0, "train.l2": 0, "train.weight_decay": 0}
USUAL_INIT = {"model.init_gain": 1, "model.bias": 0, "model.output_bias": 0, "model.weights": None}
OPTIMISER_SETTINGS = ("train.momentum", "train.rho", "train.beta1", "train.beta2", "train.epsilon")
SMALL_BATCH = 16


@dataclass(frozen=True)
class Cure:
    label: str  # an instruction in lower case, so that labels can be joined by "and"
    set: dict[str, Any] = field(default_factory=dict)
    action: Action | None = None

    @property
    def redraws(self) -> bool:
        return "model.init" in self.set

    def alters(self, settings: Settings) -> bool:
        return bool(self.action) or any(settings.get(key) != value for key, value in self.set.items())


RELU = Cure(
    "use ReLU with He weights",
    {"model.activation": "relu", "model.activations": {}, "model.init": "he", **USUAL_INIT},
)
LARGER_NETWORK = Cure(
    "use 2 hidden layers of 64",
    {"model.hidden": (64, 64), "model.activations": {}, "model.weights": None, "train.frozen": ()},
)
RESIDUAL = Cure("use residual connections of 0.25", {"model.residual": 0.25})
BATCH_NORM = Cure("add batch norm", {"model.norm": "batch"})
LAYER_NORM = Cure("use layer norm", {"model.norm": "layer"})
REVIVE = Cure("revive the dead units", action="revive")
NO_PENALTY = Cure("remove the penalty", NO_PENALTIES)
NO_DROPOUT = Cure("turn dropout off", {"model.dropout": 0})
DROPOUT = Cure("add dropout of 0.3", {"model.dropout": 0.3})
BEST = Cure("go back to the best weights and stop", action="restore_best")
STEADY = Cure("keep the rate constant", STEADY_RATE)
DECAY = Cure("let the rate decay", {"train.schedule": "cosine"})
CLIP = Cure("clip the gradient at 1", {"train.clip_norm": 1})
NO_CLIPPING = Cure("stop clipping", {"train.clip_norm": 0})
RESET_OPTIMISER = Cure(
    "reset the optimiser's own settings", {key: SETTINGS[key].default for key in OPTIMISER_SETTINGS}
)
BATCHES = Cure("use batches of 32", {"train.batch_size": 32})
UNFREEZE = Cure("unfreeze every layer", {"train.frozen": ()})
NO_EARLY_STOP = Cure("turn early stopping off", {"train.patience": 0})
CROSS_ENTROPY = Cure("use cross-entropy", {"train.loss": "auto"})
MAE = Cure("use MAE, which outliers pull less", {"train.loss": "mae"})
BALANCE = Cure("balance the classes", {"train.balance_classes": True, "train.class_weights": ()})
SCALE = Cure("scale the inputs", {"data.standardize": True})
SCALE_PIXELS = Cure("scale the pixels", {"data.pixels": "unit"})


def rates(verb: str, *values: float) -> list[Cure]:
    rounded = [float(f"{value:.0e}") for value in values if value < 1000]
    return [Cure(f"{verb} the rate to {rate:g}", {"train.lr": rate}) for rate in rounded]


def adam(rate: float = Adam.usual_rate) -> Cure:
    return Cure(f"use Adam at {rate:g}", {"train.optimizer": "adam", "train.lr": rate})


def cures_by_kind(settings: Settings) -> dict[Kind, list[Cure]]:
    """Each list has the likeliest cure first. Leaky ReLU is left out, because it seldom revives a dead network."""
    train, usual = settings.train, OPTIMISERS[settings.train.optimizer].usual_rate
    lower, higher = min(train.lr / 3, usual), max(train.lr * 3, usual / 3)
    init = "he" if ACTIVATIONS[settings.model.activation].can_die else "xavier"
    redraw = Cure(f"start from {init.title()} weights", {"model.init": init, **USUAL_INIT})
    penalties = [Cure(f"add L2 of {l2:g}", {"train.l2": l2}) for l2 in (0.01, 0.001) if l2 > train.l2]
    return {
        "diverged": [],
        "lr_too_high": [*rates("lower", lower, lower / 3, lower / 10), BATCHES, RESET_OPTIMISER, LAYER_NORM, CLIP],
        "lr_too_low": [*rates("raise", 3 * higher, higher, 10 * higher), STEADY, NO_CLIPPING, adam()],
        "exploding": [redraw, RESIDUAL, BATCH_NORM],
        "vanishing": [redraw, RELU, RESIDUAL, BATCH_NORM],
        "dead_units": [redraw, REVIVE],
        "saturated": [redraw, CROSS_ENTROPY, RELU],
        "symmetry": [redraw],
        "input_scale": [SCALE, SCALE_PIXELS],
        "over_regularized": [NO_PENALTY, NO_DROPOUT],
        "underfitting": [
            LARGER_NETWORK,
            RELU,
            adam(),
            UNFREEZE,
            NO_CLIPPING,
            NO_EARLY_STOP,
            BATCHES,
            LAYER_NORM,
            MAE,
        ],
        "overfitting": [*penalties, BEST, DROPOUT],
        "imbalance": [BALANCE],
    }


def pointless(setup: Setup) -> list[Cure]:
    """List the cures that make no sense for this network or its data."""
    model, train, dataset = setup.settings.model, setup.settings.train, setup.dataset
    small_batches = setup.batch_size < SMALL_BATCH
    conditions = [
        (SCALE, not dataset.source.is_images),
        (SCALE_PIXELS, dataset.source.is_images),
        (
            CROSS_ENTROPY,
            dataset.classes and model.output == "auto" and setup.objective.loss_name != "cross_entropy",
        ),
        (MAE, not dataset.classes),
        (LARGER_NETWORK, len(model.hidden) != 2 or min(model.hidden) < 64),
        (RESIDUAL, len(model.hidden) > 4),
        (BATCH_NORM, model.hidden and not small_batches),
        (LAYER_NORM, model.norm == "batch" and small_batches),
        (DROPOUT, model.hidden and model.dropout < 0.3),
        (BATCHES, train.batch_size < SMALL_BATCH),
        (STEADY, train.schedule != "constant" or train.warmup > 200),
        (NO_CLIPPING, train.clip_norm < 1),
    ]
    return [cure for cure, makes_sense in conditions if not makes_sense]


class Cures:
    """The cures that suit one network and its data. No cure changes the validation rows."""

    def __init__(self, setup: Setup) -> None:
        self._settings, self._pointless = setup.settings, pointless(setup)
        self._by_kind = cures_by_kind(setup.settings)

    def useful(self, cures: Iterable[Cure]) -> list[Cure]:
        """Drop any cure that is repeated, makes no sense here, or would change nothing."""
        kept = (cure for cure in cures if cure.alters(self._settings) and cure not in self._pointless)
        return list({cure.label: cure for cure in kept}.values())

    def of(self, kinds: Iterable[Kind]) -> list[Cure]:
        return self.useful(cure for kind in kinds for cure in self._by_kind[kind])

    def refinements(self) -> list[Cure]:
        """List the cures that may improve a run with no findings."""
        rate = self._settings.train.lr
        return self.useful([DECAY, MAE, *rates("lower", rate / 3), *rates("raise", rate * 3)])

    def overhauls(self, kinds: list[Kind]) -> list[list[Cure]]:
        """An overhaul puts every setting back to a usual value, in case more is wrong than the findings say."""
        usual = [SCALE, SCALE_PIXELS, RELU, NO_PENALTY, NO_DROPOUT, STEADY, NO_CLIPPING, RESET_OPTIMISER, BATCHES]
        usual += [UNFREEZE, NO_EARLY_STOP, CROSS_ENTROPY, *[RESIDUAL] * (self._settings.model.residual > 0.5)]
        usual += [self._by_kind[kind][0] for kind in kinds if kind in ("imbalance", "overfitting")]
        usual = [cure for cure in usual if not cure.action]
        return [self.useful([*usual, *more]) for more in ([adam(0.003)], [adam()], [LARGER_NETWORK, adam(0.005)])]
