"""A run in Keras's words: the source of its layers and optimiser, and its weights in Keras's layout."""

from math import prod
from typing import Any

from nablab_engine.arrays import Floats
from nablab_engine.export.blocks import Block, blocks_of, call, counterpart, looped
from nablab_engine.nn.activations import LeakyReLU
from nablab_engine.nn.blueprint import KERNEL, NormPlan
from nablab_engine.nn.norms import EPSILON, MOMENTUM
from nablab_engine.recipe import Settings, Train
from nablab_engine.training.run import Run

# These need a constant spelled out. Only a function, not a layer, can be told GELU's form.
GELU = "keras.activations.gelu(x, approximate=True)"
OWN_LAYER = {"leaky_relu": call("layers.LeakyReLU", negative_slope=LeakyReLU.LEAK), "gelu": GELU}
NAMED = ("relu", "elu", "silu", "tanh", "sigmoid", "softmax", *OWN_LAYER)
ACTIVATIONS = {"linear": None, **{name: f'"{name}"' for name in NAMED}}
# Keras's name, and its arguments to VarianceScaling.
SCALED = {
    "he": ("he_normal", 2, "fan_in", "untruncated_normal"),
    "xavier": ("glorot_normal", 1, "fan_avg", "untruncated_normal"),
    "lecun": ("lecun_normal", 1, "fan_in", "untruncated_normal"),
    "he_uniform": ("he_uniform", 2, "fan_in", "uniform"),
    "xavier_uniform": ("glorot_uniform", 1, "fan_avg", "uniform"),
}
LOSSES = {"mse": '"mse"', "half_mse": '"mse"', "mae": '"mae"', "huber": "keras.losses.Huber(delta=1.0)"}


def sources(run: Run) -> dict[str, Any]:
    """The parts of the script that depend on the settings."""
    objective, task = run.setup.objective, run.dataset.task
    entropy = '"binary_crossentropy"' if task == "binary" else '"categorical_crossentropy"'
    compiling = call(
        "model.compile",
        optimizer="optimizer",
        loss=counterpart(LOSSES | {"cross_entropy": entropy}, objective.loss_name, "Keras"),
        loss_weights=0.5 if objective.loss_name == "half_mse" else None,
        metrics='["accuracy"]' if objective.head.label in ("sigmoid", "softmax") else None,
    )
    return {"model": "\n".join(model_of(run)), "compile": compiling, **optimiser_of(run.settings.train)}


def model_of(run: Run) -> list[str]:
    """Sequential where it can be, and Functional where it must."""
    blocks, shape = blocks_of(run), run.setup.blueprint.input_shape
    first = call("keras.Input", shape=(*shape[1:], shape[0]))
    stacks = [(front_of(run), 0.0), *((layers_of(block, run), block.residual) for block in blocks)]
    if not any(residual or GELU in layers for layers, residual in stacks):
        added = [[f"model.add({layer})" for layer in layers] for layers, _ in stacks]
        return ["model = keras.Sequential()", f"model.add({first})", *looped(added), "return model"]
    chained = [functional(layers, residual) for layers, residual in stacks]
    return [f"x = inputs = {first}", *looped(chained), "return keras.Model(inputs, x)"]


def functional(layers: list[str], residual: float) -> list[str]:
    statements = [f"x = {layer}" if layer == GELU else f"x = {layer}(x)" for layer in layers]
    if not residual:
        return statements
    return [
        "shortcut = x",
        *statements,
        f"x = layers.Add()([shortcut, {'' if residual == 1 else f'{residual} * '}x])",
    ]


def front_of(run: Run) -> list[str]:
    """What comes before the first weights."""
    data, layers = run.settings.data, []
    if data.augment_shift:
        shares = (f"{min(data.augment_shift, side)} / {side}" for side in run.setup.blueprint.input_shape[1:])
        layers.append(call("layers.RandomTranslation", *shares, fill_mode='"constant"', interpolation='"nearest"'))
    if data.augment_flip:
        layers.append('layers.RandomFlip("horizontal")')
    if (spread := data.augment_noise) > 1:  # GaussianNoise refuses a spread above 1
        layers += [f"layers.Rescaling(1 / {spread})", "layers.GaussianNoise(1.0)", f"layers.Rescaling({spread})"]
    elif spread:
        layers.append(call("layers.GaussianNoise", spread))
    if run.settings.model.input_norm:
        layers.append(norm_of("batch", on_images=False, frozen=False))
    return layers


def layers_of(block: Block, run: Run) -> list[str]:
    plan, activation = block.plan, block.activation or run.setup.objective.head.label
    name = counterpart(ACTIVATIONS, activation, "Keras")
    within = block.norm == "none" and activation not in OWN_LAYER
    options = {"activation": name if within else None, **options_of(block, run.settings)}
    layers = ["layers.Flatten()"] if block.flattens else []
    if plan.is_conv:
        layers.append(call("layers.Conv2D", plan.units, KERNEL, padding='"same"', **options))
    else:
        layers.append(call("layers.Dense", plan.units, **options))
    if block.norm != "none":
        layers.append(norm_of(block.norm, plan.is_conv, block.frozen))
    if name and not within:
        layers.append(OWN_LAYER.get(activation, f"layers.Activation({name})"))
    if block.pool != "none":
        layers.append(f"layers.{block.pool.title()}Pooling2D(2)")
    if block.global_pool != "none":
        layers.append(f"layers.Global{block.global_pool.title()}Pooling2D()")
    if block.dropout:
        layers.append(call("layers.Dropout", block.dropout))
    return layers


def options_of(block: Block, settings: Settings) -> dict[str, object]:
    model, train = settings.model, settings.train
    bias = model.bias if block.activation else model.output_bias
    penalties = {name: value for name, value in (("l1", train.l1), ("l2", train.l2)) if value}
    regulariser = call(f"keras.regularizers.{''.join(penalties).upper()}", **penalties)
    return {
        "kernel_initializer": initialiser_of(model.init, model.init_gain),
        "bias_initializer": call("keras.initializers.Constant", bias) if bias else None,
        "kernel_regularizer": regulariser if penalties else None,
        "trainable": False if block.frozen else None,
    }


def initialiser_of(name: str, gain: float) -> str:
    if name == "zeros" or not gain * gain:
        return '"zeros"'
    if name in SCALED:
        word, scale, mode, pattern = SCALED[name]
        scaled = f'keras.initializers.VarianceScaling({scale * gain * gain:.7g}, "{mode}", "{pattern}")'
        return f'"{word}"' if gain == 1 else scaled
    others = {
        "orthogonal": f"Orthogonal(gain={gain})",
        "normal": f"RandomNormal(stddev={gain})",
        "uniform": f"RandomUniform({-gain}, {gain})",
        "constant": f"Constant({gain})",
    }
    return "keras.initializers." + counterpart(others, name, "Keras")


def norm_of(kind: str, on_images: bool, frozen: bool) -> str:
    options = {"epsilon": EPSILON, "trainable": False if frozen else None}
    if kind == "batch":
        return call("layers.BatchNormalization", momentum=1 - MOMENTUM, **options)
    if on_images:
        return call("layers.GroupNormalization", groups=1, **options)
    return call("layers.LayerNormalization", **options)


def optimiser_of(train: Train) -> dict[str, str | None]:
    """The call that makes the optimiser, and the class of Keras's whose step the script corrects, if any."""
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
    return {
        "optimizer": call(name if differs else f"keras.optimizers.{name}", learning_rate=rate_of(train), **options),
        "corrected": name if differs else None,
    }


def rate_of(train: Train) -> str:
    start, schedules = (train.lr, train.decay_steps), "keras.optimizers.schedules"
    rates = {
        "constant": f"lambda step: {train.lr}" if train.warmup else str(train.lr),
        "step": call(f"{schedules}.ExponentialDecay", *start, train.decay_factor, staircase=True),
        "cosine": call(f"{schedules}.CosineDecay", *start),
    }
    rate = counterpart(rates, train.schedule, "Keras")
    return call("WarmUp", train.warmup, rate) if train.warmup else rate


def weights(run: Run) -> list[Floats]:
    """In the order that `set_weights` takes. Keras keeps channels last, in kernels and when it flattens."""
    flat, input_norm = run.state.weights, run.setup.blueprint.input_norm

    def of_norm(norm: NormPlan, running: bool) -> list[Floats]:
        return [*norm.parameters.of(flat), *(norm.running.of(run.state.statistics) if running else ())]

    arrays = of_norm(input_norm, running=True) if input_norm else []
    for block in blocks_of(run):
        plan, kernel = block.plan, block.plan.weights(flat)
        if plan.is_conv:
            kernel = kernel.reshape(-1, KERNEL, KERNEL, plan.units).transpose(1, 2, 0, 3)
        elif block.flattens:
            kernel = kernel.reshape(-1, prod(block.given[1:]), plan.units).swapaxes(0, 1).reshape(kernel.shape)
        arrays += [kernel, plan.biases(flat), *(of_norm(plan.norm, block.norm == "batch") if plan.norm else ())]
    return arrays
