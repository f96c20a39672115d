"""A file of the kind that `--parts` takes. Each part but mish and pinball repeats a built-in one."""

import numpy as np

from nablab_engine import register_activation, register_initialiser, register_loss, register_optimiser


def softplus(z):
    return np.logaddexp(0, z)


def mish_slope(z):
    gate = np.tanh(softplus(z))
    return gate + z * (1 - gate**2) * np.exp(-softplus(-z))


def adam(g, rate, t, m, v, beta1=0.9, beta2=0.999):
    m, v = beta1 * m + (1 - beta1) * g, beta2 * v + (1 - beta2) * g**2
    return rate * m / (1 - beta1**t) / (np.sqrt(v / (1 - beta2**t)) + 1e-8), m, v


def entropy(p, y):
    return -y * np.log(p) - (1 - y) * np.log(1 - p)


register_activation("mish", lambda z: z * np.tanh(softplus(z)), mish_slope)
register_activation("my_tanh", np.tanh, lambda z: 1 - np.tanh(z) ** 2)
register_loss("my_mse", lambda p, y: (p - y) ** 2, lambda p, y: 2 * (p - y))
register_loss("my_entropy", entropy, lambda p, y: (p - y) / (p * (1 - p)), chances=True)
register_loss("pinball", lambda p, y: np.maximum(0.9 * (y - p), 0.1 * (p - y)), lambda p, y: (p > y) - 0.9)
register_initialiser("my_he", lambda rng, shape: rng.standard_normal(shape) * np.sqrt(2 / shape[0]))
register_optimiser("my_adam", adam)
