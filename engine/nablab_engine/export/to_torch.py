"""A run in PyTorch's words: the source of its modules and optimiser, and its weights as a state dict."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from nablab_engine.arrays import Floats
from nablab_engine.export.blocks import Block, blocks_of, call, counterpart, indented
from nablab_engine.nn.activations import LeakyReLU
from nablab_engine.nn.blueprint import KERNEL, NormPlan
from nablab_engine.nn.norms import EPSILON, MOMENTUM
from nablab_engine.recipe import Train
from nablab_engine.training.run import Run
from nablab_engine.training.state import State

ACTIVATIONS = {
    "relu": "nn.ReLU()",
    "leaky_relu": f"nn.LeakyReLU(negative_slope={LeakyReLU.LEAK})",
    "elu": "nn.ELU(alpha=1.0)",
    "gelu": 'nn.GELU(approximate="tanh")',
    "silu": "nn.SiLU()",
    "tanh": "nn.Tanh()",
    "sigmoid": "nn.Sigmoid()",
    "linear": "nn.Identity()",
}
INITIALISERS = {
    "he": 'kaiming_normal_(layer.weight, nonlinearity="relu")',
    "xavier": "xavier_normal_(layer.weight)",
    "lecun": 'kaiming_normal_(layer.weight, nonlinearity="linear")',
    "he_uniform": 'kaiming_uniform_(layer.weight, nonlinearity="relu")',
    "xavier_uniform": "xavier_uniform_(layer.weight)",
    "orthogonal": "orthogonal_(layer.weight)",
    "normal": "normal_(layer.weight)",
    "uniform": "uniform_(layer.weight, -1, 1)",
    "constant": "ones_(layer.weight)",
    "zeros": "zeros_(layer.weight)",
}
HEADS = {"linear": "z", "sigmoid": "z.sigmoid()", "softmax": "z.softmax(1)", "tanh": "z.tanh()"}
DISTANCES = {
    "mse": 'F.mse_loss(head(z), y, reduction="none").mean(1)',
    "half_mse": 'F.mse_loss(head(z), y, reduction="none").mean(1) / 2',
    "mae": 'F.l1_loss(head(z), y, reduction="none").mean(1)',
    "huber": 'F.huber_loss(head(z), y, reduction="none", delta=1.0).mean(1)',
}
POOLS = {"max": "MaxPool2d", "average": "AvgPool2d"}


@dataclass(frozen=True)
class Module:
    source: str
    arrays: dict[str, Floats] = field(default_factory=dict)


def sources(run: Run) -> dict[str, Any]:
    """The parts of the script that depend on the settings."""
    objective, train = run.setup.objective, run.settings.train
    entropy = 'F.binary_cross_entropy_with_logits(z, y, reduction="none")[:, 0]'
    if run.dataset.task == "multiclass":
        entropy = 'F.cross_entropy(z, y, reduction="none")'
    shares = {
        "constant": "1",
        "step": f"{train.decay_factor} ** (step // {train.decay_steps})",
        "cosine": f"(1 + np.cos(np.pi * min(step / {train.decay_steps}, 1))) / 2",
    }
    return {
        "model": container("nn.Sequential", list(modules_of(run))).source,
        "initialise": counterpart(INITIALISERS, run.settings.model.init, "PyTorch"),
        "head": HEADS[objective.head.label],
        "loss": counterpart(DISTANCES | {"cross_entropy": entropy}, objective.loss_name, "PyTorch"),
        "optimizer": optimiser_of(train),
        "share": counterpart(shares, train.schedule, "PyTorch"),
    }


def weights(run: Run) -> dict[str, Floats]:
    return container("nn.Sequential", list(modules_of(run))).arrays


def container(name: str, modules: list[Module], *options: str) -> Module:
    """A Sequential, which names its modules' arrays by their positions."""
    lines = [*(module.source for module in modules), *options]
    arrays = {f"{at}.{key}": array for at, module in enumerate(modules) for key, array in module.arrays.items()}
    return Module(f"{name}(\n" + "".join(f"{indented(line)},\n" for line in lines) + ")", arrays)


def modules_of(run: Run) -> Iterator[Module]:
    blueprint = run.setup.blueprint
    if blueprint.input_norm:
        yield norm_of("batch", blueprint.input_norm, len(blueprint.input_shape) > 1, run.state)
    for block in blocks_of(run):
        if block.flattens:
            yield Module("nn.Flatten()")
        modules = list(within(block, run.state))
        yield from [container("Residual", modules, f"scale={block.residual}")] if block.residual else modules


def within(block: Block, state: State) -> Iterator[Module]:
    plan, matrix = block.plan, block.plan.weights(state.weights).T
    freeze = ".requires_grad_(False)" if block.frozen else ""
    if plan.is_conv:
        source = call("nn.Conv2d", block.given[0], plan.units, KERNEL, padding=KERNEL // 2)
        matrix = matrix.reshape(plan.units, -1, KERNEL, KERNEL)
    else:
        source = call("nn.Linear", plan.fan_in, plan.units)
    yield Module(source + freeze, {"weight": matrix, "bias": plan.biases(state.weights)})
    if plan.norm:
        norm = norm_of(block.norm, plan.norm, plan.is_conv, state)
        yield Module(norm.source + freeze, norm.arrays)
    if block.activation:
        yield Module(counterpart(ACTIVATIONS, block.activation, "PyTorch"))
    if block.pool != "none":
        yield Module(f"nn.{POOLS[block.pool]}(2)")
    if block.global_pool != "none":
        yield from map(Module, (f"nn.Adaptive{POOLS[block.global_pool]}(1)", "nn.Flatten()"))
    if block.dropout:
        yield Module(call("nn.Dropout", block.dropout))


def norm_of(kind: str, plan: NormPlan, on_images: bool, state: State) -> Module:
    (gamma, beta), (mean, variance) = plan.parameters.of(state.weights), plan.running.of(state.statistics)
    arrays = {"weight": gamma, "bias": beta}
    if kind == "batch":
        source = call(f"nn.BatchNorm{2 if on_images else 1}d", len(gamma), eps=EPSILON, momentum=MOMENTUM)
        return Module(source, arrays | {"running_mean": mean, "running_var": variance})
    if on_images:
        return Module(call("nn.GroupNorm", 1, len(gamma), eps=EPSILON), arrays)
    return Module(call("nn.LayerNorm", len(gamma), eps=EPSILON), arrays)


def optimiser_of(train: Train) -> str:
    adam = {"betas": (train.beta1, train.beta2), "eps": train.epsilon}
    optimisers: dict[str, tuple[str, dict[str, object]]] = {
        "sgd": ("SGD", {}),
        "momentum": ("SGD", {"momentum": train.momentum}),
        "nesterov": ("SGD", {"momentum": train.momentum, "nesterov": train.momentum > 0}),
        "adagrad": ("Adagrad", {"eps": train.epsilon}),
        "rmsprop": ("RMSprop", {"alpha": train.rho, "eps": train.epsilon}),
        "adam": ("Adam", adam),
        "adamw": ("AdamW", adam | {"weight_decay": 0}),  # the script decays the weights itself, and not the biases
    }
    name, options = counterpart(optimisers, train.optimizer, "PyTorch")
    return call(f"torch.optim.{name}", "model.parameters()", lr=train.lr, **options)
