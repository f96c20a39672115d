"""The cures worth trying for each finding. None is trusted: each is trained before it is offered."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from nablab_engine.changes import Action
from nablab_engine.doctor.burst import STEADY_RATE
from nablab_engine.doctor.findings import Kind
from nablab_engine.nn.activations import ACTIVATIONS
from nablab_engine.recipe import Settings
from nablab_engine.training.setup import Setup

# Rates that suit most small networks. They only say where to start looking.
USUAL_RATES = {"sgd": 0.1, "momentum": 0.03, "nesterov": 0.03, "adagrad": 0.1, "rmsprop": 0.003}
ADAM_RATE = 0.01
NO_PENALTIES = {"train.l1": 0, "train.l2": 0, "train.weight_decay": 0}
SOUND_START = {"model.init_gain": 1, "model.bias": 0, "model.output_bias": 0, "model.weights": None}
USUAL_MEMORY = {
    f"train.{name}": Settings().get(f"train.{name}") for name in ("momentum", "rho", "beta1", "beta2", "epsilon")
}


@dataclass(frozen=True)
class Cure:
    label: str  # reads as an order, and goes on from "and"
    set: dict[str, Any] = field(default_factory=dict)
    action: Action | None = None

    @property
    def redraws(self) -> bool:
        return "model.init" in self.set

    def alters(self, settings: Settings) -> bool:
        return bool(self.action) or any(settings.get(key) != value for key, value in self.set.items())


def usual_rate(optimiser: str) -> float:
    return USUAL_RATES.get(optimiser, ADAM_RATE)


def rates(verb: str, values: Iterable[float]) -> list[Cure]:
    rounded = [float(f"{value:.0e}") for value in values if value < 1000]
    return [Cure(f"{verb} the rate to {rate:g}", {"train.lr": rate}) for rate in rounded]


def adam(rate: float) -> Cure:
    return Cure(f"use Adam at {rate:g}", {"train.optimizer": "adam", "train.lr": rate})


class Cures:
    """Those that make sense for one set-up. A cure never changes which rows are validated on."""

    def __init__(self, setup: Setup) -> None:
        self.settings = setup.settings
        model, train, dataset = setup.settings.model, setup.settings.train, setup.dataset
        usual, hidden, classes = usual_rate(train.optimizer), model.hidden, bool(dataset.classes)
        lower, higher = min(train.lr / 3, usual), max(train.lr * 3, usual / 3)
        init = "he" if ACTIVATIONS[model.activation].can_die else "xavier"

        def only(condition: object, label: str, values: dict[str, Any]) -> Cure:
            return Cure(label, values if condition else {})

        def layers(verb: str, sizes: tuple[int, ...]) -> Cure:
            values: dict[str, Any] = {
                "model.hidden": sizes,
                "model.activations": {},
                "model.weights": None,
                "train.frozen": (),
            }
            return only(sizes != hidden, f"{verb} {len(sizes)} hidden layers of {sizes[0]}", values)

        redraw = Cure(f"start from {init.title()} weights", {"model.init": init, **SOUND_START})
        relu = Cure(
            "use ReLU with He weights",
            {"model.activation": "relu", "model.activations": {}, "model.init": "he", **SOUND_START},
        )
        scale = Cure(
            "scale the inputs", {"data.pixels": "unit"} if dataset.source.is_images else {"data.standardize": True}
        )
        unpenalise = Cure("remove the penalty", NO_PENALTIES)
        undrop = Cure("turn dropout off", {"model.dropout": 0})
        steady = only(train.schedule != "constant" or train.warmup > 200, "keep the rate constant", STEADY_RATE)
        unclip = only(0 < train.clip_norm < 1, "stop clipping", {"train.clip_norm": 0})
        memory = Cure("reset the optimiser's own settings", USUAL_MEMORY)
        batch = only(train.batch_size < 16, "use batches of 32", {"train.batch_size": 32})
        unfreeze = Cure("unfreeze every layer", {"train.frozen": ()})
        go_on = Cure("turn early stopping off", {"train.patience": 0})
        entropy = only(
            classes and model.output == "auto" and setup.objective.loss_name != "cross_entropy",
            "use cross-entropy",
            {"train.loss": "auto"},
        )
        robust = only(not classes, "use MAE, which outliers pull less", {"train.loss": "mae"})
        balance = only(classes, "balance the classes", {"train.balance_classes": True, "train.class_weights": ()})
        batch_norm = only(hidden and setup.batch_size >= 16, "add batch norm", {"model.norm": "batch"})
        layer_norm = only(
            model.norm == "batch" and setup.batch_size < 16, "use layer norm", {"model.norm": "layer"}
        )
        residual = only(len(hidden) > 4, "use residual connections of 0.25", {"model.residual": 0.25})
        roomy = layers("use", (64, 64)) if min(hidden, default=0) < 64 or len(hidden) != 2 else Cure("")
        decay = Cure("let the rate decay", {"train.schedule": "cosine"})

        self.by_kind: dict[Kind, list[Cure]] = {
            "diverged": [],
            "lr_too_high": [
                *rates("lower", [lower, lower / 3, lower / 10]),
                *(batch, memory, layer_norm),
                Cure("clip the gradient at 1", {"train.clip_norm": 1}),
            ],
            "lr_too_low": [*rates("raise", [3 * higher, higher, 10 * higher]), steady, unclip, adam(ADAM_RATE)],
            "exploding": [redraw, residual, batch_norm],
            "vanishing": [redraw, relu, residual, batch_norm],
            "dead_units": [redraw, Cure("revive the dead units", action="revive")],
            "saturated": [redraw, entropy, relu],
            "symmetry": [redraw],
            "input_scale": [scale],
            "over_regularized": [unpenalise, undrop],
            "underfitting": [roomy, relu, adam(ADAM_RATE), unfreeze, unclip, go_on, batch, layer_norm, robust],
            "overfitting": [
                *(Cure(f"add L2 of {l2:g}", {"train.l2": l2}) for l2 in (0.01, 0.001) if l2 > train.l2),
                Cure("go back to the best weights and stop", action="restore_best"),
                only(hidden and model.dropout < 0.3, "add dropout of 0.3", {"model.dropout": 0.3}),
            ],
            "imbalance": [balance],
        }
        self.polish = [decay, robust, *rates("lower", [train.lr / 3]), *rates("raise", [train.lr * 3])]
        self._sound = [scale, relu, unpenalise, undrop, steady, unclip, memory, batch, unfreeze, go_on, entropy]
        self._sound += [residual] if model.residual > 0.5 else []
        self._roomy = roomy

    def useful(self, cures: Iterable[Cure]) -> list[Cure]:
        """Without repeats, and without those that would change nothing."""
        return list({cure.label: cure for cure in cures if cure.alters(self.settings)}.values())

    def of(self, kinds: Iterable[Kind]) -> list[Cure]:
        return self.useful(cure for kind in kinds for cure in self.by_kind[kind])

    def overhauls(self, kinds: list[Kind]) -> list[list[Cure]]:
        """Everything set as usual at once, for a run with more wrong than its findings say."""
        sound = self._sound + [
            self.by_kind[kind][0] for kind in ("imbalance", "overfitting") if kind in kinds and self.by_kind[kind]
        ]
        return [
            self.useful([*sound, *more]) for more in ([adam(0.003)], [adam(ADAM_RATE)], [self._roomy, adam(0.005)])
        ]
