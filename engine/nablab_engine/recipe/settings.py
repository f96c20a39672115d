"""Every setting, once: its type, range, default, help, and what changing it does."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import compress
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator
from pydantic.fields import FieldInfo

from nablab_engine import limits
from nablab_engine.data.catalogue import DATA_SETS
from nablab_engine.data.settings import DataSettings
from nablab_engine.errors import InputError
from nablab_engine.nn.activations import ACTIVATIONS, Activation
from nablab_engine.nn.heads import OUTPUTS
from nablab_engine.nn.initialisers import INITIALISERS
from nablab_engine.nn.losses import LOSSES
from nablab_engine.nn.optimisers import OPTIMISERS
from nablab_engine.nn.recurrent import RECURRENT
from nablab_engine.nn.schedules import SCHEDULES
from nablab_engine.recipe.changes import Change, naming_the_change
from nablab_engine.recipe.pretrained import Pretrained
from nablab_engine.schema import Checked, Effect, OneOf, setting, unknown

REDRAWS, RESTARTS = Effect.REDRAWS, Effect.RESTARTS
Weight = Annotated[float, Field(ge=-1e30, le=1e30)]
Units = Annotated[int, Field(ge=1, le=limits.UNITS)]
Filters = Annotated[int, Field(ge=1, le=limits.FILTERS)]
ActivationName = Annotated[str, OneOf(ACTIVATIONS, part="activation")]

# fmt: off


class Data(DataSettings):
    """Where the examples come from, and how they are split and scaled."""

    name: Annotated[str, OneOf(DATA_SETS)] = setting(
        "spiral", "Data set", "A generated or shipped data set.", RESTARTS)

    @property
    def is_sequences(self) -> bool:
        is_named = not (self.file or self.digest)
        return self.task == "text" or (is_named and DATA_SETS[self.name].kind == "sequences")


class Model(Checked):
    """The network, and the weights that it starts from."""

    hidden: tuple[Units, ...] = setting(
        (32, 32), "Hidden layers", "Units in each hidden layer.", RESTARTS, max_length=limits.HIDDEN_LAYERS)
    conv: tuple[Filters, ...] = setting(
        (), "Convolutions", "Filters in each block of 3×3 convolution, activation and pooling.", RESTARTS,
        max_length=limits.CONV_BLOCKS)
    pool: Literal["max", "average", "none"] = setting(
        "max", "Pooling", "How each block shrinks 2×2 pixels to one.", RESTARTS)
    global_pool: Literal["none", "max", "average"] = setting(
        "none", "Global pooling", "Keeps one number per filter, instead of flattening.", RESTARTS)
    activation: ActivationName = setting(
        "relu", "Activation", "The bend applied to each hidden unit's sum. Without one, the net is linear.")
    activations: dict[int, ActivationName] = setting(
        {}, "Activation by layer", "Overrides the activation in the numbered layers, counted from 1.")
    output: Annotated[str, OneOf(["auto", *OUTPUTS])] = setting(
        "auto", "Output",
        "The last layer's activation. Auto is linear, sigmoid or softmax by task; tanh takes two classes as ±1.",
        RESTARTS)
    init: Annotated[str, OneOf(INITIALISERS, part="initialiser")] = setting(
        "he", "Initialisation", "How the starting weights are drawn.", REDRAWS)
    init_gain: float = setting(
        1.0, "Gain", "Multiplies every starting weight.", REDRAWS, ge=0, le=1e30)
    output_gain: float = setting(
        1.0, "Output gain", "Also multiplies the output layer's starting weights. A small one starts unsure.",
        REDRAWS, ge=0, le=1e30)
    bias: float = setting(
        0.0, "Hidden bias", "Where the hidden biases start.", REDRAWS, ge=-1e6, le=1e6)
    output_bias: float = setting(
        0.0, "Output bias", "Where the output's bias starts.", REDRAWS, ge=-1e6, le=1e6)
    weights: tuple[tuple[tuple[Weight, ...], ...], ...] | None = setting(
        None, "Starting weights", "Per layer: a row for each input, then a row of biases.", REDRAWS)
    pretrained: Pretrained | None = setting(
        None, "Pretrained layers", "Every layer but the output starts as an earlier training left it.", RESTARTS)
    norm: Literal["none", "batch", "layer"] = setting(
        "none", "Normalisation", "Rescales each layer's sums, over the batch or over the layer.", RESTARTS)
    input_norm: bool = setting(
        False, "Batch norm on inputs", "Lets the network scale its own inputs.", RESTARTS)
    norm_momentum: float = setting(
        0.1, "Batch norm momentum", "The newest batch's share of the running statistics, as in PyTorch.",
        ge=0, le=1)
    residual: float = setting(
        0.0, "Residual", "x + residual × F(x) between layers of equal width. 0 is off.", ge=0, le=10)
    dropout: float = setting(
        0.0, "Dropout", "The share of hidden outputs that each training step drops.", ge=0, le=0.95)
    predict_with_dropout: bool = setting(
        False, "Predict with dropout", "A fault to try: dropout stays in training mode while predicting.")
    predict_with_batch_statistics: bool = setting(
        False, "Predict with batch statistics",
        "A fault to try: batch norm stays in training mode, and predicts in batches of the batch size.")

    # Sequences
    embedding: Units = setting(
        32, "Embedding", "How many numbers stand for each symbol. Transformer blocks have this width.", RESTARTS)
    recurrent: Annotated[str, OneOf(["none", *RECURRENT])] = setting(
        "none", "Recurrent", "Makes the hidden layers recurrent, so that each carries a state along the sequence.",
        RESTARTS)
    forget_bias: float = setting(
        1.0, "Forget bias", "Added to the starting bias of an LSTM's forget gate or a GRU's update gate.", REDRAWS,
        ge=-1e6, le=1e6)
    blocks: int = setting(
        0, "Transformer blocks", "Each is attention and a feed-forward layer. They come before any hidden layers.",
        RESTARTS, ge=0, le=limits.BLOCKS)
    heads: int = setting(
        2, "Heads", "How many attention maps each block has. They share out the embedding's width.", RESTARTS,
        ge=1, le=limits.HEADS)
    positions: bool = setting(
        True, "Positions", "Adds a learned vector for each position, so that attention can tell the order.",
        RESTARTS)
    causal: bool | None = setting(
        None, "Causal mask", "Hides later positions from attention. On by default to predict the next symbol.")
    padding_mask: bool = setting(
        True, "Padding mask", "Hides padding from attention, and reads a label at the last real position.")
    norm_first: bool = setting(
        True, "Norm first", "Puts a block's layer norms before its two parts, and not after each residual sum.",
        RESTARTS)

    def activation_of(self, layer: int) -> type[Activation]:
        """The activation of a hidden layer, counted from 1."""
        return ACTIVATIONS[self.activations.get(layer, self.activation)]


class Train(Checked):
    """How the weights are updated."""

    loss: Annotated[str, OneOf(["auto"], LOSSES, part="loss")] = setting(
        "auto", "Loss", "What training makes small. Auto is cross-entropy for classes, else MSE.")
    optimizer: Annotated[str, OneOf(OPTIMISERS, part="optimiser")] = setting(
        "adam", "Optimiser", "Turns gradients into steps. A new one starts with no memory.")
    lr: float = setting(
        0.01, "Learning rate",
        "Scales each step. Under SGD, the step is rate × gradient. Over 256 inputs, Adam's default is 0.001.",
        ge=0, le=1e6)
    batch_size: int = setting(
        32, "Batch size", "Examples in each step, up to the whole training set.", ge=1, le=limits.TABLE_ROWS)
    momentum: float = setting(
        0.9, "Momentum β", "How much of its velocity each step keeps.", ge=0, lt=1)
    rho: float = setting(
        0.99, "Decay ρ", "How slowly RMSProp forgets squared gradients.", ge=0, lt=1)
    beta1: float = setting(
        0.9, "β₁", "How slowly Adam forgets gradients.", ge=0, lt=1)
    beta2: float = setting(
        0.999, "β₂", "How slowly Adam forgets squared gradients.", ge=0, lt=1)
    epsilon: float = setting(
        1e-8, "ε", "Keeps the optimiser from dividing by zero.", ge=1e-30, le=1)
    schedule: Annotated[str, OneOf(SCHEDULES)] = setting(
        "constant", "Schedule", "How the rate falls as training goes on.")
    decay_steps: int = setting(
        2000, "Decay steps", "Cosine reaches 0 after this many steps; step decay cuts the rate this often.",
        ge=1, le=limits.STEPS)
    decay_factor: float = setting(
        0.1, "Decay factor", "What step decay multiplies the rate by.", ge=0, le=1)
    warmup: int = setting(
        0, "Warm-up", "Steps over which the rate rises, from when the weights are drawn.", ge=0, le=limits.STEPS)
    clip_norm: float = setting(
        0.0, "Clip gradient", "Shrinks the whole gradient to at most this norm. 0 is off.", ge=0, le=1e30)
    l1: float = setting(
        0.0, "L1", "Moves each weight rate × λ towards 0 and no further, so some become exactly 0.", ge=0, le=1e6)
    l2: float = setting(
        0.0, "L2", "Adds λΣw², which pulls weights towards 0.", ge=0, le=1e6)
    weight_decay: float = setting(
        0.0, "Weight decay", "Each step shrinks every weight by rate × decay, under any optimiser.", ge=0, le=1e6)
    patience: int = setting(
        0, "Patience", "Stop after this many epochs with no better validation loss. 0 is off.", ge=0, le=10**6)
    balance_classes: bool = setting(
        False, "Balance classes", "Weights each class by its rarity, so that all count the same.")
    class_weights: tuple[Annotated[float, Field(ge=0, le=1e6)], ...] = setting(
        (), "Class weights", "How much an example of each class counts in the loss.", max_length=limits.CLASSES)
    frozen: tuple[Annotated[int, Field(ge=1)], ...] = setting(
        (), "Frozen layers", "Layers whose weights stay as they are, counted from 1.", max_length=100)

    def rate_at(self, age: int) -> float:
        """The learning rate of the update that follows `age` updates of the present weights."""
        if age < self.warmup:
            return self.lr * (age + 1) / self.warmup
        return self.lr * SCHEDULES[self.schedule](age - self.warmup, self.decay_steps, self.decay_factor)


# fmt: on


class Settings(Checked):
    """The settings in force at one moment of a run."""

    seed: int = setting(
        0, "Seed", "Decides the data, the weights and the order of batches.", RESTARTS, ge=0, lt=2**32
    )
    data: Data = Field(default_factory=Data)
    model: Model = Field(default_factory=Model)
    train: Train = Field(default_factory=Train)

    def get(self, key: str) -> Any:
        """The value of a dotted key, such as "train.lr"."""
        section, _, name = key.rpartition(".")
        return getattr(getattr(self, section) if section else self, name)

    def flat(self) -> dict[str, Any]:
        """Every setting by its dotted key."""
        return {key: self.get(key) for key in SETTINGS}

    def updated(self, values: Mapping[str, Any]) -> Self:
        """A checked copy with some dotted keys set."""
        nested: dict[str, Any] = {}
        for key, value in values.items():
            section, _, name = key.rpartition(".")
            if key not in SETTINGS and (key in SECTIONS or key not in dict(self)):
                raise InputError(unknown(key, SETTINGS))
            (nested.setdefault(section, {}) if section else nested)[name] = value
        # Only the given values are checked and the rest are shared, since a long log holds thousands of copies.
        given = Settings.check({section: nested[section] for section in SECTIONS if section in nested})
        for section in nested.keys() & SECTIONS:
            checked = {name: getattr(getattr(given, section), name) for name in nested[section]}
            nested[section] = getattr(self, section).model_copy(update=checked)
        return self.check(dict(self) | nested)

    def values_set_by(self, change: Change) -> dict[str, Any]:
        """The dotted keys that a change sets. Drawing and erasing add to the points that are there."""
        data = self.data
        if change.action == "draw":
            return {"data.points": data.points + change.points}
        if change.action == "erase":
            points, discs = np.reshape([p[:2] for p in data.points], (-1, 1, 2)), np.array(change.points)
            outside = np.linalg.norm(points - discs[:, :2], axis=2) > discs[:, 2]
            kept = tuple(compress(data.points, outside.all(axis=1)))
            return {"data.points": kept, "data.erased": data.erased + change.points}
        return change.set

    def after(self, change: Change) -> Self:
        """The settings once a change is made."""
        values = self.values_set_by(change)
        if change.action in ("draw", "erase"):  # these points are checked already, and may be thousands
            if max(map(len, values.values())) > limits.POINTS:
                raise InputError(f"at most {limits.POINTS:,} points can be drawn, and as many discs erased")
            drawn = {key.removeprefix("data."): points for key, points in values.items()}
            return self.model_copy(update={"data": self.data.model_copy(update=drawn)})
        if any(effect_of(key) is REDRAWS for key in values):
            values = {"model.weights": None, **values}
        return self.updated(values)

    def after_each(self, changes: Iterable[Change]) -> Iterator[Self]:
        """Yield the settings after each change, or refuse the first change that cannot be made."""
        for change in changes:
            with naming_the_change(change):
                check_live(change)
                self = self.after(change)
            yield self


class Recipe(Settings):
    """All that decides a run: the settings that it starts with, and the changes made on the way."""

    steps: int = Field(default=2000, ge=0, le=limits.STEPS)
    changes: tuple[Change, ...] = Field(default=(), max_length=limits.CHANGES)

    @field_validator("changes")
    @classmethod
    def _in_order(cls, changes: tuple[Change, ...]) -> tuple[Change, ...]:
        return tuple(sorted(changes, key=lambda change: change.step))

    @model_validator(mode="after")
    def _changes_can_be_made(self) -> Self:
        list(self.start.after_each(self.changes))
        return self

    @property
    def start(self) -> Settings:
        """The settings before any change."""
        return Settings(seed=self.seed, data=self.data, model=self.model, train=self.train)


SECTIONS: dict[str, type[Checked]] = {"data": Data, "model": Model, "train": Train}
SETTINGS: dict[str, FieldInfo] = {"seed": Settings.model_fields["seed"]} | {
    f"{section}.{name}": field for section, model in SECTIONS.items() for name, field in model.model_fields.items()
}
# These mean something only for sequences.
OF_ATTENTION = ("model.blocks", "model.heads", "model.positions", "model.causal", "model.norm_first")
OF_RECURRENCE = ("model.recurrent", "model.forget_bias")
OF_SEQUENCES = ("data.length", "data.lines", "model.embedding", "model.padding_mask", *OF_RECURRENCE, *OF_ATTENTION)
WRONG_MODES = ("model.predict_with_dropout", "model.predict_with_batch_statistics")
# These came after format 2. Links and saves leave them out at their defaults, which can therefore never change.
ADDED_LATER = ("model.output_gain", "model.pretrained", "model.norm_momentum", *WRONG_MODES)


def effect_of(key: str) -> Effect:
    """What changing a setting does to a run."""
    if key not in SETTINGS:
        raise InputError(unknown(key, SETTINGS))
    extra: Any = SETTINGS[key].json_schema_extra
    return Effect(extra["effect"])


def check_live(change: Change) -> None:
    """Refuse a change that no run could go on from."""
    for key in change.set:
        if effect_of(key) is RESTARTS:
            raise InputError(f"{key} starts a new run, so it cannot change on the way")
        if key in ("data.standardize", "model.causal") and change.set[key] is None:
            raise InputError(f"{key}: a change should say true or false")
