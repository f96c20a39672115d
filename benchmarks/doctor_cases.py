"""Generated runs for the doctor's benchmark: ordinary recipes, and faults to plant in them.

The two pools share no seed, width, depth, rate or strength of fault.
"""

import random
from dataclasses import dataclass
from typing import Any

Values = dict[str, Any]


@dataclass(frozen=True)
class Pool:
    first_seed: int
    data_sets: tuple[str, ...]
    noises: tuple[float, ...]
    widths: tuple[int, ...]
    depths: tuple[int, ...]
    deep: tuple[int, ...]
    rate_factors: tuple[float, ...]
    batches: tuple[int, ...]
    steps: tuple[int, ...]
    strengths: tuple[float, ...]  # from mild at 0 to flagrant at 1


SHARED = ("spiral", "circles", "moons", "gauss", "sine", "wine", "digits")
POOLS = {
    "tuning": Pool(
        0, SHARED, (0.1, 0.15), (16, 32), (2, 4), (8, 12), (0.5, 1), (32, 64), (1000, 2000), (0, 0.5, 1)
    ),
    "scoring": Pool(
        2_000_000,
        (*SHARED, "xor", "blobs", "penguins"),
        (0.05, 0.12, 0.2),
        (12, 24, 40),
        (1, 3, 5),
        (9, 11, 14),
        (0.4, 0.7, 1.3),
        (16, 24, 48),
        (800, 1500),
        (0.1, 0.35, 0.65, 0.9),
    ),
}
RATES = {
    "sgd": 0.1,
    "momentum": 0.02,
    "nesterov": 0.02,
    "adagrad": 0.1,
    "rmsprop": 0.003,
    "adam": 0.007,
    "adamw": 0.007,
}
RECTIFIERS = ("relu", "relu", "leaky_relu", "elu", "gelu", "silu")
REAL, REGRESSION = ("wine", "digits", "penguins"), ("wine", "sine")


@dataclass(frozen=True)
class Case:
    fault: str
    causes: tuple[str, ...]  # the findings that count as naming it
    ordinary: Values
    planted: Values
    well_set: Values


class Maker:
    """Draws one ordinary recipe. Each fault's method says what it overrides there."""

    def __init__(self, pool: Pool, number: int) -> None:
        self.pool, self.pick = pool, random.Random(pool.first_seed + number).choice
        pick = self.pick
        self.name, self.width, self.optimiser = pick(pool.data_sets), pick(pool.widths), pick(list(RATES))
        self.strength, self.steps = pick(pool.strengths), pick(pool.steps)
        activation = pick([*RECTIFIERS, "tanh", "tanh", "sigmoid"])
        self.rate = RATES[self.optimiser] * pick(pool.rate_factors) * (0.3 if self.name in REGRESSION else 1)
        self.data = {"seed": pool.first_seed + number, "steps": self.steps, "data.name": self.name}
        self.data |= {"data.noise": pick(pool.noises), "data.split": pick([(0.8, 0.1, 0.1), (0.6, 0.3, 0.1)])}
        self.network = {
            "model.hidden": [self.width] * min(pick(pool.depths), 2 if activation == "sigmoid" else 9),
            "model.activation": activation,
            "model.init": pick(["he", "he_uniform"] if activation in RECTIFIERS else ["xavier", "lecun"]),
            "train.optimizer": self.optimiser,
            "train.lr": self.rate,
            "train.batch_size": pick(pool.batches),
        }
        extras = [{"model.norm": "batch"}, {"model.norm": "layer"}, {"model.dropout": 0.1}, {"train.l2": 1e-4}]
        self.extra = pick([*extras, {"train.schedule": "cosine"}, {"train.warmup": 100}, {}, {}, {}, {}])

    def between(self, mild: float, flagrant: float) -> float:
        return mild * (flagrant / mild) ** self.strength

    def use_data(self, names: tuple[str, ...], **settings: Any) -> None:
        name = self.pick([name for name in names if name in self.pool.data_sets])
        self.rate *= (0.3 if name in REGRESSION else 1) / (0.3 if self.name in REGRESSION else 1)
        self.name, self.network["train.lr"] = name, self.rate
        self.data |= {"data.name": name} | {f"data.{key}": value for key, value in settings.items()}

    def rectified(self) -> Values:
        return {"model.activation": self.pick(RECTIFIERS), "model.init": "he"}

    def high_rate(self) -> Values:
        return {"train.lr": self.rate * self.between(30, 1000)}

    def rate_spike(self) -> Values:
        at, high = self.steps // 4, self.rate * self.between(100, 1000)
        return {
            "changes": [{"step": at, "set": {"train.lr": high}}, {"step": at + 50, "set": {"train.lr": self.rate}}]
        }

    def low_rate(self) -> Values:
        return {"train.lr": self.rate / self.between(30, 10_000)}

    def large_start(self) -> Values:
        if self.pick([True, False]):
            return self.rectified() | {"model.init_gain": self.between(8, 100)}
        deep = [self.width] * self.pick(self.pool.deep)
        return self.rectified() | {"model.hidden": deep, "model.init_gain": self.between(2, 4)}

    def fading(self) -> Values:
        deep = {"model.hidden": [self.width] * self.pick(self.pool.deep)}
        if self.pick([True, False]):
            return deep | {"model.activation": "sigmoid", "model.init": "xavier"}
        return deep | {"model.init_gain": self.between(0.3, 0.01)}

    def negative_biases(self) -> Values:
        return {"model.activation": "relu", "model.init": "he", "model.bias": -self.between(3, 20)}

    def saturation(self) -> Values:
        large = self.pick([{"model.init_gain": self.between(15, 200)}, {"model.bias": self.between(6, 20)}])
        return {"model.activation": self.pick(["tanh", "sigmoid"]), "model.init": "xavier"} | large

    def clones(self) -> Values:
        constant = {"model.init": "constant", "model.init_gain": self.between(0.02, 0.3)}
        return self.pick([{"model.init": "zeros"}, constant])

    def raw_inputs(self) -> Values:
        if self.name == "digits":
            return {"data.pixels": "raw"}
        return {"data.standardize": False, "data.input_scale": self.between(50, 5000) ** self.pick([1, 1, -1])}

    def heavy_penalty(self) -> Values:
        strengths = {"train.l2": (0.05, 3), "train.l1": (0.02, 1), "train.weight_decay": (0.5, 5)}
        key, ends = self.pick([*strengths.items(), ("model.dropout", (0.8, 0.95))])
        return {key: self.between(*ends)}

    def too_simple(self) -> Values:
        self.use_data(("spiral", "circles", "sine", "digits", "xor"))
        tiny = {"model.hidden": [round(self.between(3, 1))]}
        return self.pick([tiny, tiny, {"model.hidden": []}, {"model.activation": "linear"}])

    def memorising(self) -> Values:
        few = round(self.between(150, 50)) / 1000
        noise = {"label_noise": self.pick([0.1, 0.2])}
        self.use_data(("gauss", "moons", "wine", "digits", "blobs"), split=(few, 0.4, 0.6 - few), **noise)
        return self.rectified() | {
            "model.hidden": [2 * self.width] * 2,
            "train.optimizer": "adam",
            "train.lr": 0.01,
        }

    def rare_class(self) -> Values:
        self.use_data(("gauss",), samples=3000, split=(0.5, 0.4, 0.1), imbalance=1 - self.between(0.1, 0.02))
        self.data["data.name"] = self.pick(["gauss", "fraud"])
        self.data["data.imbalance"] *= self.data["data.name"] == "gauss"
        self.data["train.balance_classes"] = True
        return {"train.balance_classes": False}


FAULTS = {
    Maker.high_rate: ("lr_too_high",),
    Maker.rate_spike: ("lr_too_high",),
    Maker.low_rate: ("lr_too_low",),
    Maker.large_start: ("exploding",),
    Maker.fading: ("vanishing",),
    Maker.negative_biases: ("dead_units",),
    Maker.saturation: ("saturated",),
    Maker.clones: ("symmetry",),
    Maker.raw_inputs: ("input_scale",),
    Maker.heavy_penalty: ("over_regularized",),
    Maker.too_simple: ("underfitting",),
    Maker.memorising: ("overfitting",),
    Maker.rare_class: ("imbalance",),
}


def case(pool: Pool, number: int) -> Case:
    maker = Maker(pool, number)
    plant = list(FAULTS)[number % len(FAULTS)]
    fault = plant(maker)
    ordinary = maker.data | maker.network
    well_set = maker.data | {"model.hidden": [48, 48], "train.lr": 0.01, "train.schedule": "cosine"}
    penalty = 0.01 if plant is Maker.memorising else 0.003 if maker.name in ("gauss", "wine") else 0
    well_set |= {"train.decay_steps": maker.steps, "train.l2": penalty}
    return Case(plant.__name__.replace("_", " "), FAULTS[plant], ordinary | maker.extra, ordinary | fault, well_set)
