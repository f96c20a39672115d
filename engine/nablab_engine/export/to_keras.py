"""This module writes a run's layers and optimiser as Keras source, and lays out its weights as Keras does."""

from collections.abc import Iterator
from itertools import groupby
from math import sqrt
from typing import Any

from nablab_engine.arrays import Floats
from nablab_engine.export.lines import lines_of
from nablab_engine.nn.architecture import Node, in_order
from nablab_engine.nn.attention import ProjectionSpec
from nablab_engine.nn.embedding import TableSpec
from nablab_engine.nn.losses import ClippedCrossEntropy
from nablab_engine.nn.recurrent import RecurrentSpec
from nablab_engine.nn.source import Call, Line, counterpart, indented
from nablab_engine.nn.spec import Export
from nablab_engine.recipe import Settings, Train
from nablab_engine.training.run import Run

# Each entry has Keras's name for the initialiser, and then its arguments to VarianceScaling.
SCALED = {
    "he": ("he_normal", 2, "fan_in", "untruncated_normal"),
    "xavier": ("glorot_normal", 1, "fan_avg", "untruncated_normal"),
    "lecun": ("lecun_normal", 1, "fan_in", "untruncated_normal"),
    "he_uniform": ("he_uniform", 2, "fan_in", "uniform"),
    "xavier_uniform": ("glorot_uniform", 1, "fan_avg", "uniform"),
    "pytorch": ("", 1 / 3, "fan_in", "uniform"),
}
HEADS = {
    "linear": [],
    "sigmoid": ["sigmoid"],
    "softmax": ["softmax"],
    "softmax twice": ["softmax", "softmax"],
    "ReLU": ["relu"],
    "tanh": ["tanh"],
}
LOSSES = {"mse": '"mse"', "half_mse": '"mse"', "mae": '"mae"', "huber": "keras.losses.Huber(delta=1.0)"}


def sources(run: Run) -> dict[str, Any]:
    """Return the parts of the script that depend on the settings."""
    objective, task = run.setup.objective, run.dataset.task
    entropy = '"binary_crossentropy"' if task == "binary" else '"categorical_crossentropy"'
    if isinstance(objective.loss, ClippedCrossEntropy):
        entropy = "clipped_crossentropy"
    accuracy = '["accuracy"]' if run.dataset.classes and objective.head.label != "tanh" else None
    # The weights leave a sequence's padding out of its accuracy.
    metrics = {"weighted_metrics" if run.setup.architecture.positions > 1 else "metrics": accuracy}
    compiling = Call(
        "model.compile",
        optimizer="optimizer",
        loss=counterpart(LOSSES | {"cross_entropy": entropy}, objective.loss_name, "Keras"),
        loss_weights=0.5 if objective.loss_name == "half_mse" else None,
        **metrics,
    )
    return {"model": "\n".join(model_of(run)), "compile": str(compiling), **optimiser_of(run.settings.train)}


def weights(run: Run) -> list[Floats]:
    """Return the trained arrays, in the order that `set_weights` takes them."""
    calls = [line for block in blocks_of(run) for line in block if isinstance(line, Call)]
    return [array for call in calls for array in call.arrays.values()]


def model_of(run: Run) -> list[str]:
    """Write a Sequential model if every line makes a layer, and otherwise a Functional one."""
    blocks, shape = blocks_of(run), run.setup.architecture.input_shape
    dtype = '"int32"' if run.dataset.source.is_sequences else None
    first = Call("keras.Input", shape=(*shape[1:], shape[0]), dtype=dtype)
    if all(isinstance(line, Call) for block in blocks for line in block):
        added = [[f"model.add({line})" for line in block] for block in blocks]
        return ["model = keras.Sequential()", f"model.add({first})", *looped(added), "return model"]
    chained = [[f"x = {line}(x)" if isinstance(line, Call) else line for line in block] for block in blocks]
    return [f"x = inputs = {first}", *looped(chained), "return keras.Model(inputs, x)"]


def looped(blocks: list[list[str]]) -> Iterator[str]:
    """Yield each block's statements, with a loop in place of three or more equal blocks."""
    for statements, equal in groupby(blocks):
        if (count := len(list(equal))) > 2:
            yield f"for _ in range({count}):"
            yield from map(indented, statements)
        else:
            yield from statements * count


def blocks_of(run: Run) -> list[list[Line]]:
    """Group the lines. The first group comes before any weights, and each later group is one weight layer."""

    def write(node: Node, export: Export, frozen: bool) -> list[Line]:
        lines = node.spec.keras(export._replace(options=options_of(node, run.settings, node is output)))
        for line in lines:
            if frozen and isinstance(line, Call) and line.arrays:
                line.options["trainable"] = False
        return lines

    blocks, output = [augmentation_of(run)], run.setup.architecture.layers[-1].first
    for node in run.setup.architecture.chain:
        if any(inner.matrices for inner in in_order([node])):
            blocks.append([])
        blocks[-1] += lines_of(run, [node], write)
    blocks[-1] += [Call("layers.Activation", f'"{name}"') for name in HEADS[run.setup.objective.head.label]]
    return [merge_activations(block) for block in blocks]


def merge_activations(lines: list[Line]) -> list[Line]:
    """Give an activation to the layer before it as an argument, if that layer takes one."""
    merged = lines[:1]
    for line in lines[1:]:
        match merged[-1], line:
            case Call(options={"activation": None}) as last, Call(function="layers.Activation", arguments=[name]):
                last.options["activation"] = name
            case _:
                merged.append(line)
    return merged


def augmentation_of(run: Run) -> list[Line]:
    data, layers = run.settings.data, list[Line]()
    if data.augment_shift:
        shares = (f"{min(data.augment_shift, side)} / {side}" for side in run.setup.architecture.input_shape[1:])
        layers.append(Call("layers.RandomTranslation", *shares, fill_mode='"constant"', interpolation='"nearest"'))
    if data.augment_flip:
        layers.append(Call("layers.RandomFlip", '"horizontal"'))
    if (spread := data.augment_noise) > 1:  # GaussianNoise refuses a spread above 1
        noise = Call("layers.GaussianNoise", 1.0)
        layers += [Call("layers.Rescaling", f"1 / {spread}"), noise, Call("layers.Rescaling", spread)]
    elif spread:
        layers.append(Call("layers.GaussianNoise", spread))
    return layers


def options_of(node: Node, settings: Settings, is_output: bool) -> dict[str, object]:
    """Return the arguments that draw a layer's parameters and penalise its weights."""
    if not node.matrices:
        return {}
    init, gain, train = settings.model.init, settings.model.init_gain, settings.train
    gain *= settings.model.output_gain if is_output else 1
    bias = node.parameters["bias"].array.start or 0 if "bias" in node.parameters else 0
    matrices, biases = ["kernel"], Call("keras.initializers.Constant", bias) if bias else None
    match node.spec, init:
        case TableSpec(), _:
            matrices, init = ["embeddings"], "normal"
        case RecurrentSpec(units=units), _:
            matrices = ["kernel", "recurrent"]
            init, gain = ("uniform", round(gain / sqrt(units), 7)) if init == "pytorch" else (init, gain)
        case ProjectionSpec(units=units, inputs=inputs), "pytorch":
            init = "xavier_uniform" if units > inputs else init
        case _, "pytorch":
            reach = 1 / sqrt(node.matrices[0].array.shape[0])
            biases = Call("keras.initializers.RandomUniform", f"{bias - reach:.4g}", f"{bias + reach:.4g}")
    penalties = {name: value for name, value in (("l1", train.l1), ("l2", train.l2)) if value}
    regulariser = Call(f"keras.regularizers.{''.join(penalties).upper()}", **penalties) if penalties else None
    return {
        **{f"{matrix}_initializer": initialiser_of(init, gain) for matrix in matrices},
        "bias_initializer": biases,
        **{f"{matrix}_regularizer": regulariser for matrix in matrices},
    }


def initialiser_of(name: str, gain: float) -> str:
    if name == "zeros" or not gain * gain:
        return '"zeros"'
    if name in SCALED:
        word, scale, mode, pattern = SCALED[name]
        scaled = f'keras.initializers.VarianceScaling({scale * gain * gain:.7g}, "{mode}", "{pattern}")'
        return f'"{word}"' if word and gain == 1 else scaled
    others = {
        "orthogonal": f"Orthogonal(gain={gain})",
        "normal": f"RandomNormal(stddev={gain})",
        "uniform": f"RandomUniform({-gain}, {gain})",
        "constant": f"Constant({gain})",
    }
    return "keras.initializers." + counterpart(others, name, "Keras")


def optimiser_of(train: Train) -> dict[str, str | None]:
    """Write the call that makes the optimiser. If the script must correct Keras's step, name that class too."""
    adam = {"beta_1": train.beta1, "beta_2": train.beta2, "epsilon": train.epsilon}
    optimisers: dict[str, tuple[str, dict[str, object]]] = {
        "sgd": ("SGD", {}),
        "momentum": ("SGD", {"momentum": train.momentum}),
        "nesterov": ("SGD", {"momentum": train.momentum, "nesterov": True}),
        "adagrad": ("Adagrad", {"initial_accumulator_value": 0.0, "epsilon": train.epsilon}),
        "rmsprop": ("RMSprop", {"rho": train.rho, "epsilon": train.epsilon}),
        "adam": ("Adam", {**adam}),
        "adamw": ("AdamW", {**adam, "weight_decay": train.weight_decay}),
    }
    name, own = counterpart(optimisers, train.optimizer, "Keras")
    shared = {"weight_decay": train.weight_decay or None, "global_clipnorm": train.clip_norm or None}
    options = {key: value for key, value in shared.items() if value} | own
    # Keras adds ε in other places, and its momentum differs once the rate changes.
    differs = "epsilon" in own or (own.get("momentum") and (train.warmup or train.schedule != "constant"))
    call = Call(name if differs else f"keras.optimizers.{name}", learning_rate=rate_of(train), **options)
    return {"optimizer": str(call), "corrected": name if differs else None}


def rate_of(train: Train) -> Line:
    start, schedules = (train.lr, train.decay_steps), "keras.optimizers.schedules"
    rates: dict[str, Line] = {
        "constant": f"lambda step: {train.lr}" if train.warmup else str(train.lr),
        "step": Call(f"{schedules}.ExponentialDecay", *start, train.decay_factor, staircase=True),
        "cosine": Call(f"{schedules}.CosineDecay", *start),
    }
    rate = counterpart(rates, train.schedule, "Keras")
    return Call("WarmUp", train.warmup, rate) if train.warmup else rate
