"""Layers, losses, optimisers and penalties against the same things built from PyTorch's own parts."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from nablab_engine import Run
from nablab_engine.nn.dropout import Dropout
from nablab_engine.nn.norms import NormSpec
from nablab_engine.nn.optimisers import OPTIMISERS
from nablab_engine.training.batches import Batches
from tests.engine.networks import MODELS, Specimen

torch = pytest.importorskip("torch")
F, optim, schedulers = torch.nn.functional, torch.optim, torch.optim.lr_scheduler
torch.set_num_threads(1)  # more only spin, on tensors this small

ACTIVATIONS = {
    "linear": torch.nn.Identity(),
    "gelu": partial(F.gelu, approximate="tanh"),
    **{name: getattr(F, name) for name in ("relu", "leaky_relu", "elu", "silu", "tanh", "sigmoid")},
}
POOLS = {"max": F.max_pool2d, "average": F.avg_pool2d}
DISTANCES = {
    "mse": F.mse_loss,
    "half_mse": lambda p, y, reduction: F.mse_loss(p, y, reduction=reduction) / 2,
    "mae": F.l1_loss,
    "huber": F.huber_loss,
}
PEER_OPTIMISERS = {
    "sgd": lambda train: optim.SGD,
    "momentum": lambda train: partial(optim.SGD, momentum=train.momentum),
    "nesterov": lambda train: partial(optim.SGD, momentum=train.momentum, nesterov=True),
    "adagrad": lambda train: partial(optim.Adagrad, eps=train.epsilon),
    "rmsprop": lambda train: partial(optim.RMSprop, alpha=train.rho, eps=train.epsilon),
    "adam": lambda train: partial(optim.Adam, betas=(train.beta1, train.beta2), eps=train.epsilon),
    "adamw": lambda train: partial(optim.AdamW, betas=(train.beta1, train.beta2), eps=train.epsilon),
}


def norms(nodes):
    return [node for node in nodes if isinstance(node.spec, NormSpec)]


class Twin:
    """The network in PyTorch. Its tensors are views of its own copies of the flat vectors."""

    def __init__(self, architecture, model, weights, statistics):
        self.architecture, self.model = architecture, model
        self.flat, self.statistics = weights.copy(), statistics.copy()
        self.weights = [self.tensor(layer.weights(self.flat)) for layer in architecture.layers]
        self.biases = [self.tensor(layer.biases(self.flat)) for layer in architecture.layers]
        self.norms = {norm: self.tensor(self.flat[norm.span].reshape(2, -1)) for norm in norms(architecture.nodes)}

    @staticmethod
    def tensor(view):
        return torch.from_numpy(view).requires_grad_()

    def gradient(self):
        flat = np.empty_like(self.flat)
        for layer, weights, biases in zip(self.architecture.layers, self.weights, self.biases, strict=True):
            layer.weights(flat)[...], layer.biases(flat)[...] = weights.grad.numpy(), biases.grad.numpy()
        for norm, parameters in self.norms.items():
            flat[norm.span] = parameters.grad.numpy().ravel()
        return flat

    def batch_norm(self, x, norm, training):
        # PyTorch refuses to train on one value; nablab uses the running statistics for it.
        running = [torch.from_numpy(slot.of(self.statistics)) for slot in norm.statistics.values()]
        return F.batch_norm(x, *running, *self.norms[norm], training=training and x.numel() > x.shape[1])

    def forward(self, x, trained=None):
        """In training mode, with the units dropped that the network `trained` has just dropped."""
        model, training = self.model, trained is not None
        masks = iter(
            [layer.mask.T for layer in trained.layers.values() if isinstance(layer, Dropout)] if training else []
        )
        x = torch.tensor(x).reshape(-1, *self.architecture.input_shape)
        if model.input_norm:
            x = self.batch_norm(x, self.architecture.nodes[0], training)
        for number, (layer, w, b) in enumerate(
            zip(self.architecture.layers, self.weights, self.biases, strict=True), 1
        ):
            if is_conv := number <= len(model.conv):
                h = F.conv2d(x, w.T.reshape(layer.units, -1, 3, 3), b, padding="same")
            else:
                h = F.linear(x.flatten(1), w.T, b)
            if number == len(self.weights):
                return h
            if model.norm == "batch":
                h = self.batch_norm(h, norms(layer.nodes)[0], training)
            if model.norm == "layer":
                gamma, beta = self.norms[norms(layer.nodes)[0]]
                h = F.group_norm(h, 1, gamma, beta) if is_conv else F.layer_norm(h, layer.shape, gamma, beta)
            h = ACTIVATIONS[model.activations.get(number, model.activation)](h)
            if is_conv and model.pool != "none":
                h = POOLS[model.pool](h, 2)
            if number == len(model.conv) and model.global_pool != "none":
                h = POOLS[model.global_pool](h, h.shape[2:]).flatten(1)
            if training and model.dropout:
                h = h * torch.tensor(next(masks) > 0).reshape(h.shape) / (1 - model.dropout)
            x = x + model.residual * h if model.residual and number > 1 and x.shape == h.shape else h
        raise AssertionError("every network ends in an output layer")


def assert_same_pass(net, training):
    twin = Twin(net.architecture, net.model, net.weights, net.statistics)
    z = net.forward()
    expected = twin.forward(net.x, net.network if training else None)
    arriving = net.rng.normal(size=z.shape)
    expected.backward(torch.tensor(arriving.T))
    assert_allclose(z.T, expected.detach(), rtol=1e-9, atol=1e-11)
    assert_allclose(net.backward(arriving), twin.gradient(), rtol=1e-9, atol=1e-11)
    assert_allclose(net.statistics, twin.statistics, rtol=1e-9)


@pytest.mark.parametrize(("training", "batch"), [(True, 6), (False, 6), (True, 1)])
@pytest.mark.parametrize("name", MODELS)
def test_every_layer(name, training, batch):
    assert_same_pass(Specimen(MODELS[name], training, batch), training)


@pytest.mark.parametrize("input_norm", [False, True])
def test_a_dense_network_on_many_pixels(input_norm):
    net = Specimen({"hidden": (4,), "input_norm": input_norm}, shape=(2, 16, 16))
    assert_same_pass(net, training=True)


@pytest.mark.parametrize("name", ["max pool", "global max pool"])
def test_tied_pixels_are_pooled_alike(name):
    net = Specimen(MODELS[name], shape=(1, 18, 18))
    # The first layer sees only the centre of each patch, so equal pixels tie though their surroundings differ.
    for layer in net.architecture.layers[:2]:
        kernels = layer.weights(net.weights).reshape(-1, 9, layer.units)
        kernels[:, np.arange(9) != 4] = 0
        kernels[1:] = 0
    net.x = np.sign(net.x)
    assert_same_pass(net, training=True)


def example_losses(run, z, y):
    """PyTorch's loss of each example, with its class's weight."""
    task, name, train = run.dataset.task, run.settings.train.loss, run.settings.train
    y = torch.tensor(y)
    if task == "regression":
        return DISTANCES[name](z[:, 0], y, reduction="none")
    weights = torch.tensor(train.class_weights or [1.0] * len(run.dataset.classes), dtype=z.dtype)
    if train.balance_classes:
        from sklearn.utils.class_weight import compute_class_weight

        labels = run.dataset.train.y
        weights = torch.tensor(compute_class_weight("balanced", classes=np.unique(labels), y=labels))
    if task == "multiclass" and name == "auto":
        return F.cross_entropy(z, y.long(), weights, reduction="none")
    if task == "multiclass":
        losses = DISTANCES[name](z.softmax(1), F.one_hot(y.long(), len(weights)).double(), reduction="none").mean(1)
    elif run.settings.model.output == "tanh":
        losses = DISTANCES[name](z[:, 0].tanh(), 2 * y - 1, reduction="none")
    elif name == "auto":
        losses = F.binary_cross_entropy_with_logits(z[:, 0], y, reduction="none")
    else:
        losses = DISTANCES[name](z[:, 0].sigmoid(), y, reduction="none")
    return losses * weights[y.long()]


def assert_same_training(settings, schedule=None, chaotic=False):
    """100 steps side by side. Unless PyTorch is given a schedule, the rate is cut half way."""
    recipe = {"data": {"name": "moons", "samples": 100}, "model": {"hidden": (6, 6), "activation": "tanh"}}
    run = Run(Run(recipe).recipe.updated({"train.batch_size": 16, **settings}), dtype=np.float64)
    train, rows, start = run.settings.train, run.dataset.train, run.state.copy()
    twin = Twin(run.setup.architecture, run.settings.model, start.weights, start.statistics)
    for number in train.frozen:
        layer = twin.architecture.layers[number - 1]
        for tensor in (twin.weights[number - 1], twin.biases[number - 1], twin.norms[norms(layer.nodes)[0]]):
            tensor.requires_grad_(False)
    others = [*twin.biases, *twin.norms.values()]
    groups = [{"params": twin.weights, "weight_decay": train.weight_decay}, {"params": others, "weight_decay": 0}]
    optimiser = PEER_OPTIMISERS[train.optimizer](train)(groups, lr=train.lr)
    scheduler = schedule(optimiser) if schedule else schedulers.MultiStepLR(optimiser, [50], 0.25)
    batches, losses = Batches(len(rows), train.batch_size, run.settings.seed), []

    for step in range(100):
        if step == 50 and not schedule:
            run.change({"train.lr": train.lr / 4})
        run.advance()
        batch, _ = batches.take(start, 1)
        loss = example_losses(run, twin.forward(rows.x[batch], run.loop.trainer.network), rows.y[batch]).mean()
        losses.append(loss.item())
        optimiser.zero_grad()
        (loss + train.l2 * sum(w.square().sum() for w in twin.weights)).backward()
        if train.clip_norm:
            torch.nn.utils.clip_grad_norm_(twin.weights + others, train.clip_norm)
        optimiser.step()
        for w in twin.weights:
            w.data.copy_(F.softshrink(w.data, scheduler.get_last_lr()[0] * train.l1))
        scheduler.step()
        if chaotic:  # one rounding would grow a billionfold, so hold each step to a tighter bound and line them up
            assert_allclose(run.state.weights, twin.flat, rtol=1e-10, atol=1e-10)
            twin.flat[...] = run.state.weights

    # PyTorch adds 1e-6 to the norm that it clips by.
    close = partial(assert_allclose, rtol=0, atol=1e-4 if train.clip_norm else 1e-7)
    assert np.abs(run.state.weights - start.weights).max() > 0.02
    close(run.state.weights, twin.flat)
    close(run.state.statistics, twin.statistics)
    close(run.history["batch_loss"].values, losses)
    held_out = run.dataset.validation
    close(run.measure().validation.loss, example_losses(run, twin.forward(held_out.x), held_out.y).mean().item())
    return run


@pytest.mark.parametrize("optimiser", OPTIMISERS)
class TestEveryOptimiser:
    def test_at_a_usual_rate(self, optimiser):
        assert_same_training({"train.optimizer": optimiser, "train.lr": 0.01})

    def test_at_a_rate_that_is_far_too_high(self, optimiser):
        assert_same_training({"train.optimizer": optimiser, "train.lr": 1}, chaotic=True)

    def test_with_its_own_settings(self, optimiser):
        own = {"optimizer": optimiser, "momentum": 0.5, "rho": 0.8, "beta1": 0.6, "beta2": 0.9, "epsilon": 0.01}
        assert_same_training({f"train.{key}": value for key, value in own.items()})


THREE = {"data.name": "blobs", "data.classes": 3}
SGD = {"train.optimizer": "sgd", "train.lr": 0.2}
SETTINGS = {
    "L2": {"train.l2": 0.01},
    "weight decay": {"train.optimizer": "adamw", "train.weight_decay": 0.5},
    "weight decay under SGD": {**SGD, "train.weight_decay": 0.05},
    "clipping": {**SGD, "train.clip_norm": 0.2},
    "clipping with L2": {**SGD, "train.clip_norm": 0.2, "train.l2": 0.01},
    "freezing": {**SGD, "train.frozen": (2,), "model.norm": "batch", "train.l2": 0.01, "train.clip_norm": 0.2},
    "two class weights": {"train.class_weights": (0.5, 4)},
    "three class weights": {**THREE, "train.class_weights": (0.5, 4, 1)},
    "balanced classes": {"data.imbalance": 0.7, "train.balance_classes": True},
    "tanh output": {"model.output": "tanh", "train.loss": "half_mse"},
    "a last batch of one": {**SGD, "model.norm": "batch", "model.input_norm": True, "train.batch_size": 79},
    "layer norm, dropout, residual": {"model.norm": "layer", "model.dropout": 0.2, "model.residual": 0.5},
    "one example a step": {"train.batch_size": 1},
    "the full set": {"train.batch_size": 1000},
    **{f"{loss} of a value": {"data.name": "sine", "train.loss": loss} for loss in DISTANCES},
    **{f"{loss} of two classes": {"train.loss": loss} for loss in DISTANCES},
    **{f"{loss} of three classes": {**THREE, "train.loss": loss} for loss in DISTANCES},
}


@pytest.mark.parametrize("name", SETTINGS)
def test_every_loss_and_penalty(name):
    run = assert_same_training(SETTINGS[name])
    assert len(run.dataset.train) == 80 or "last batch" not in name


def test_l1_is_a_soft_threshold_and_gives_exact_zeros():
    run = assert_same_training({**SGD, "train.l1": 0.03})
    assert (run.state.weights[run.setup.architecture.weight_mask()] == 0).mean() > 0.25


def warm_up_then_cosine(optimiser):
    phases = [schedulers.LinearLR(optimiser, 1 / 20, total_iters=19), schedulers.CosineAnnealingLR(optimiser, 80)]
    return schedulers.SequentialLR(optimiser, phases, [20])


@pytest.mark.parametrize(
    ("settings", "schedule"),
    [
        ({"schedule": "step", "decay_steps": 30}, partial(schedulers.StepLR, step_size=30)),
        ({"schedule": "cosine", "decay_steps": 100}, partial(schedulers.CosineAnnealingLR, T_max=100)),
        ({"schedule": "cosine", "decay_steps": 80, "warmup": 20}, warm_up_then_cosine),
    ],
    ids=["step", "cosine", "warm-up"],
)
def test_every_schedule(settings, schedule):
    assert_same_training({f"train.{key}": value for key, value in settings.items()}, schedule)
