"""These probes measure the signal in each hidden layer, and predict it from the initialiser's formula."""

from collections.abc import Sequence

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.nn.activations import applied
from nablab_engine.nn.dense import DenseSpec
from nablab_engine.nn.initialisers import INITIALISERS
from nablab_engine.probes.observed import Observed
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.measurements import LayerSignals
from nablab_engine.training.run import Run

# These points and weights average a function over a standard normal variable.
NORMAL_POINTS = np.linspace(-5, 5, 101)
NORMAL_WEIGHTS = np.exp(-(NORMAL_POINTS**2) / 2) / np.exp(-(NORMAL_POINTS**2) / 2).sum()


def watch(source: Observed) -> Sequence[LayerSignals]:
    """Return the values in each hidden layer. A `Run` always takes them from the same training rows."""
    return source.signals()


@steady_arithmetic()
def spreads(signals: Sequence[LayerSignals]) -> Floats:
    """Return the standard deviation of each hidden layer's outputs. A layer that a source cannot see gets 0."""
    return np.array([layer.outputs.std(dtype=np.float64) if layer.outputs.size else 0 for layer in signals])


@steady_arithmetic()
def predicted_spreads(run: Run, signals: Sequence[LayerSignals]) -> Floats | None:
    """Predict `spreads` for freshly drawn weights, as if every layer were very wide.

    A unit's sum is then normal, with variance fan-in × Var(w) × the mean square of its inputs. That
    needs dense layers with independent weights, so other networks get no prediction.
    """
    model, layers = run.settings.model, run.setup.architecture.layers
    initialiser, is_dense = INITIALISERS[model.init], all(isinstance(block.spec, DenseSpec) for block in layers)
    if model.weights or model.pretrained or not (initialiser.is_predictable and is_dense):
        return None
    if not signals:
        return np.empty(0)
    x = signals[0].inputs.astype(np.float64)
    mean, square = x.mean(axis=0), np.mean(x * x, axis=0)  # for each example
    found = []
    for number, block in enumerate(layers[:-1], 1):
        drawn = initialiser.variance(block.fan_in, block.fan_out, block.units)
        variance, bias = block.fan_in * model.init_gain**2 * drawn * square, model.bias
        if model.norm != "none":
            variance, bias = variance / (variance if model.norm == "layer" else variance.mean()), 0
        a = applied(model.activation_of(number), bias + np.sqrt(variance)[:, None] * NORMAL_POINTS).a
        a_mean, a_square = a @ NORMAL_WEIGHTS, (a * a) @ NORMAL_WEIGHTS
        if (scale := model.residual) and number > 1 and block.fan_in == block.units:
            a_mean, a_square = mean + scale * a_mean, square + 2 * scale * mean * a_mean + scale**2 * a_square
        mean, square = a_mean, a_square
        found.append(np.sqrt(np.maximum(square.mean() - mean.mean() ** 2, 0)))
    return np.array(found)
