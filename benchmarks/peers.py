"""The same training step in PyTorch, JAX and Keras, with cross-entropy. JAX and Keras use only ReLU.

Each function takes a run's set-up and returns a function that trains for about a given number of
steps and says how many it took. PyTorch and JAX are given the easier job: their batches are cut and
converted beforehand, and they neither shuffle, validate nor keep a loss.
"""

from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from typing import Any

import numpy as np

from nablab_engine.nn.activations import ACTIVATIONS
from nablab_engine.training.setup import Setup
from nablab_engine.training.weights import first_state

Train = Callable[[int], int]


def whole_batches(setup: Setup, channels_last: bool = False) -> tuple[Any, Any]:
    """The training rows by (batch, example, ...)."""
    train, size = setup.dataset.train, setup.batch_size
    rows = len(train) // size * size
    shape = setup.architecture.input_shape if setup.settings.model.conv else train.x.shape[1:]
    x = np.array(train.x[:rows], np.float32).reshape(-1, size, *shape)
    y = train.targets[:rows].reshape(-1, size, *train.targets.shape[1:])
    if setup.dataset.source.is_sequences:
        return x.astype(np.int64) + 1, y.astype(np.int64)  # PyTorch's embedding takes 0 for padding
    x = np.moveaxis(x, 2, -1).copy() if channels_last else x
    return x, y.astype(np.int64) if setup.dataset.outputs > 1 else y[..., None].astype(np.float32)


def pytorch_model(setup: Setup) -> Any:
    from torch import nn

    if setup.dataset.source.is_sequences:
        from benchmarks.sequence_models import SequenceModel

        return SequenceModel(setup)
    model, layers = setup.settings.model, []
    norm = {"batch": nn.BatchNorm1d, "layer": nn.LayerNorm}.get(model.norm)
    names = {"linear": "Identity", "leaky_relu": "LeakyReLU"}
    activation = getattr(nn, names.get(model.activation) or ACTIVATIONS[model.activation].label)
    for block in setup.architecture.layers:
        if block.spec.makes_maps:
            layers += [nn.Conv2d(block.fan_in // 9, block.units, 3, padding=1), activation(), nn.MaxPool2d(2)]
            continue
        if layers and isinstance(layers[-1], nn.MaxPool2d):
            layers.append(nn.Flatten())
        layers.append(nn.Linear(block.fan_in, block.units))
        if block is not setup.architecture.layers[-1]:
            layers += [norm(block.units)] if norm else []
            layers += [activation(), nn.Dropout(model.dropout)] if model.dropout else [activation()]
    for layer in layers:
        if isinstance(layer, nn.Linear | nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight)
    return nn.Sequential(*layers)


def pytorch_eager(setup: Setup) -> Train:
    import torch
    from torch import nn

    torch.set_num_threads(1)
    model, settings = pytorch_model(setup), setup.settings.train
    optimiser = {
        "sgd": torch.optim.SGD,
        "momentum": partial(torch.optim.SGD, momentum=0.9),
        "nesterov": partial(torch.optim.SGD, momentum=0.9, nesterov=True),
        "adagrad": partial(torch.optim.Adagrad, fused=True),
        "rmsprop": torch.optim.RMSprop,
        "adam": partial(torch.optim.Adam, fused=True),
        "adamw": partial(torch.optim.AdamW, fused=True, weight_decay=0),
    }[settings.optimizer](model.parameters(), settings.lr)
    loss = nn.CrossEntropyLoss(ignore_index=-1) if setup.dataset.outputs > 1 else nn.BCEWithLogitsLoss()
    inputs, targets = map(torch.from_numpy, whole_batches(setup))
    batches = cycle(zip(inputs, targets.flatten(1) if setup.dataset.outputs > 1 else targets, strict=True))

    def train(steps: int) -> int:
        for x, y in islice(batches, steps):
            optimiser.zero_grad()
            loss(model(x), y).backward()
            if settings.clip_norm:
                nn.utils.clip_grad_norm_(model.parameters(), settings.clip_norm)
            optimiser.step()
        return steps

    return train


def jax_step(setup: Setup) -> tuple[Callable[..., Any], Any]:
    """The function from a state and a batch to the next state, and the first state."""
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_cpu_enable_async_dispatch", False)  # a second thread only slows one core
    settings, blocks, flat = setup.settings.train, setup.architecture.layers, first_state(setup).weights

    def loss(layers: Any, x: Any, y: Any) -> Any:
        for block, (w, b) in zip(blocks, layers, strict=True):
            if block.spec.makes_maps:
                order = ("NHWC", "HWIO", "NHWC")
                z = jax.lax.conv_general_dilated(
                    x, w.reshape(3, 3, -1, block.units), (1, 1), "SAME", None, None, order
                )
                x = jax.lax.reduce_window(
                    jax.nn.relu(z + b), -jnp.inf, jax.lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID"
                )
            else:
                z = x.reshape(len(x), -1) @ w + b
                x = jax.nn.relu(z)
        if setup.dataset.outputs == 1:
            return jnp.mean(jax.nn.softplus(z) - y * z)
        return -jnp.take_along_axis(jax.nn.log_softmax(z), y[:, None], 1).mean()

    def sgd(state: Any, x: Any, y: Any) -> Any:
        return (jax.tree.map(lambda w, g: w - settings.lr * g, state[0], jax.grad(loss)(state[0], x, y)),)

    def adam(state: Any, x: Any, y: Any) -> Any:
        layers, m, v, t = state
        gradient, t = jax.grad(loss)(layers, x, y), t + 1
        m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, gradient)
        v = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, v, gradient)
        rate = settings.lr * jnp.sqrt(1 - 0.999**t) / (1 - 0.9**t)
        return jax.tree.map(lambda w, m, v: w - rate * m / (jnp.sqrt(v) + 1e-8), layers, m, v), m, v, t

    state: Any = ([(jnp.array(block.weights(flat)), jnp.array(block.biases(flat))) for block in blocks],)
    if settings.optimizer == "adam":
        state += (*jax.tree.map(jnp.zeros_like, state * 2), jnp.float32(0))
    return adam if settings.optimizer == "adam" else sgd, state


def jax_jit(setup: Setup) -> Train:
    """One compiled call for each step."""
    import jax

    step, state = jax_step(setup)
    step = jax.jit(step, donate_argnums=0)
    batches = cycle([jax.device_put(batch) for batch in zip(*whole_batches(setup, True), strict=True)])

    def train(steps: int) -> int:
        nonlocal state
        for x, y in islice(batches, steps):
            state = step(state, x, y)
        jax.block_until_ready(state)
        return steps

    return train


def jax_scan(setup: Setup) -> Train:
    """One compiled call for each epoch."""
    import jax

    step, state = jax_step(setup)
    batches = jax.device_put(whole_batches(setup, True))

    @partial(jax.jit, donate_argnums=0)
    def epoch(state: Any, batches: Any) -> Any:
        return jax.lax.scan(lambda state, batch: (step(state, *batch), None), state, batches)[0]

    def train(steps: int) -> int:
        nonlocal state
        epochs = max(steps // len(batches[0]), 1)
        for _ in range(epochs):
            state = epoch(state, batches)
        jax.block_until_ready(state)
        return epochs * len(batches[0])

    return train


def keras_fit(setup: Setup, an_epoch_a_call: bool = False) -> Train:
    import keras
    from keras import layers, losses, optimizers

    x, y = (part.reshape(-1, *part.shape[2:]) for part in whole_batches(setup, True))
    settings, model = setup.settings, keras.Sequential([keras.Input(x.shape[1:])])
    for filters in settings.model.conv:
        model.add(layers.Conv2D(filters, 3, padding="same", activation="relu", kernel_initializer="he_normal"))
        model.add(layers.MaxPooling2D())
    model.add(layers.Flatten())
    for units in settings.model.hidden:
        model.add(layers.Dense(units, "relu", kernel_initializer="he_normal"))
    model.add(layers.Dense(setup.dataset.outputs))
    optimiser = optimizers.Adam if settings.train.optimizer == "adam" else optimizers.SGD
    loss = losses.SparseCategoricalCrossentropy if setup.dataset.outputs > 1 else losses.BinaryCrossentropy
    per_epoch = len(x) // setup.batch_size
    per_call = per_epoch if an_epoch_a_call else 1
    model.compile(optimiser(settings.train.lr), loss(from_logits=True), steps_per_execution=per_call)

    def train(steps: int) -> int:
        epochs = max(steps // per_epoch, 1)
        model.fit(x, y, setup.batch_size, epochs, verbose=0)
        return epochs * per_epoch

    return train


PEERS: dict[str, Callable[[Setup], Train]] = {
    "PyTorch eager": pytorch_eager,
    "JAX jit": jax_jit,
    "JAX `lax.scan`": jax_scan,
    "Keras `fit`": keras_fit,
    "Keras `steps_per_execution`": partial(keras_fit, an_epoch_a_call=True),
}
