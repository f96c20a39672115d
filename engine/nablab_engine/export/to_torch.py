"""This module writes a run's layers and optimiser as PyTorch source, and its weights as a state dict."""

from typing import Any

from nablab_engine.arrays import Floats
from nablab_engine.export.lines import lines_of
from nablab_engine.nn.architecture import Node
from nablab_engine.nn.losses import ClippedCrossEntropy
from nablab_engine.nn.source import Call, counterpart, sequential
from nablab_engine.nn.spec import Export
from nablab_engine.recipe import Train
from nablab_engine.training.run import Run

INITIALISERS = {
    "he": 'kaiming_normal_({}, nonlinearity="relu")',
    "xavier": "xavier_normal_({})",
    "lecun": 'kaiming_normal_({}, nonlinearity="linear")',
    "he_uniform": 'kaiming_uniform_({}, nonlinearity="relu")',
    "xavier_uniform": "xavier_uniform_({})",
    "orthogonal": "orthogonal_({})",
    "normal": "normal_({})",
    "uniform": "uniform_({}, -1, 1)",
    "constant": "ones_({})",
    "zeros": "zeros_({})",
    "pytorch": "",
}
HEADS = {
    "linear": "z",
    "sigmoid": "z.sigmoid()",
    "softmax": "z.softmax(-1)",
    "softmax twice": "z.softmax(-1).softmax(-1)",
    "ReLU": "z.relu()",
    "tanh": "z.tanh()",
}
DISTANCES = {
    "mse": 'F.mse_loss(head(z), y, reduction="none").mean(1)',
    "half_mse": 'F.mse_loss(head(z), y, reduction="none").mean(1) / 2',
    "mae": 'F.l1_loss(head(z), y, reduction="none").mean(1)',
    "huber": 'F.huber_loss(head(z), y, reduction="none", delta=1.0).mean(1)',
}


def sources(run: Run) -> dict[str, Any]:
    """Return the parts of the script that depend on the settings."""
    objective, train = run.setup.objective, run.settings.train
    shares = {
        "constant": "1",
        "step": f"{train.decay_factor} ** (step // {train.decay_steps})",
        "cosine": f"(1 + np.cos(np.pi * min(step / {train.decay_steps}, 1))) / 2",
    }
    model, written = model_of(run)
    return {
        "model": str(model),
        "definitions": sorted({call.definition for _, call in written if call.definition}),
        "weight_layers": sorted(
            {call.function for node, call in written if node.matrices and "bias" in call.arrays}
        ),
        "initialise": counterpart(INITIALISERS, run.settings.model.init, "PyTorch"),
        "head": HEADS[objective.head.label],
        "loss": counterpart(DISTANCES | {"cross_entropy": cross_entropy_of(run)}, objective.loss_name, "PyTorch"),
        "optimizer": optimiser_of(train),
        "share": counterpart(shares, train.schedule, "PyTorch"),
    }


def cross_entropy_of(run: Run) -> str:
    is_clipped = isinstance(run.setup.objective.loss, ClippedCrossEntropy)
    if run.dataset.outputs > 1:
        return f'F.cross_entropy({"clipped(z).log()" if is_clipped else "z"}, y, reduction="none")'
    start = "F.binary_cross_entropy(clipped(z)" if is_clipped else "F.binary_cross_entropy_with_logits(z"
    return f'{start}, y, reduction="none")[:, 0]'


def weights(run: Run) -> dict[str, Floats]:
    return model_of(run)[0].arrays


def model_of(run: Run) -> tuple[Call, list[tuple[Node, Call]]]:
    """Return the whole model, and every module in it beside the node that wrote it."""
    written: list[tuple[Node, Call]] = []

    def write(node: Node, export: Export, frozen: bool) -> list[Call]:
        calls = node.spec.torch(export)
        written.extend((node, call) for call in calls)
        return [
            Call(f"{call}.requires_grad_", False).holding(**call.arrays) if frozen and call.arrays else call
            for call in calls
        ]

    container = "SequenceModel" if run.dataset.source.is_sequences else "nn.Sequential"
    return sequential(container, lines_of(run, run.setup.architecture.chain, write)), written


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
    return str(Call(f"torch.optim.{name}", "model.parameters()", lr=train.lr, **options))
