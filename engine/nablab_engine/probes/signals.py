"""The signal on its way through the hidden layers: what it is, and what the initialiser should make it."""

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.nn.activations import Activation
from nablab_engine.nn.buffers import Networks, evaluation_rows
from nablab_engine.nn.initialisers import INITIALISERS
from nablab_engine.nn.layer import Signal
from nablab_engine.nn.network import Network, Vectors, activation_of
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.run import Run

MOST_ROWS, FEWEST_ROWS, MOST_VALUES = 256, 8, 400_000
# Points and weights that average a function over a standard normal variable.
NORMAL_POINTS = np.linspace(-5, 5, 101)
NORMAL_WEIGHTS = np.exp(-(NORMAL_POINTS**2) / 2) / np.exp(-(NORMAL_POINTS**2) / 2).sum()


@steady_arithmetic()
def watch(run: Run) -> Network:
    """A network that holds the signals of some training rows, always the same ones.

    Batch norm uses these rows' own statistics, as it does in training. Nothing is dropped.
    """
    blueprint, state, x = run.setup.blueprint, run.state, run.machine.evaluator.sample.x
    fewest = min(FEWEST_ROWS, max(evaluation_rows(blueprint), min(run.setup.batch_size, 2)))
    rows = min(max(MOST_VALUES // blueprint.values, fewest), MOST_ROWS, len(x))
    model = run.settings.model.model_copy(update={"dropout": 0.0})
    vectors = Vectors(state.weights, np.empty_like(state.weights), state.statistics.copy())
    network = Networks(blueprint, model, vectors, dropout=np.random.default_rng(0))[rows]
    # An irrational stride cannot fall into step with classes that take turns.
    network.forward(x[np.argsort(np.arange(len(x)) * np.sqrt(2) % 1)[:rows]])
    return network


@steady_arithmetic()
def spreads(network: Network) -> Floats:
    """The standard deviation of all that each hidden layer hands on."""
    return np.array([stage.y.value.std(dtype=np.float64) for stage in network.stages[:-1]])


@steady_arithmetic()
def predicted_spreads(run: Run, network: Network) -> Floats | None:
    """What `spreads` would be for freshly drawn weights, if every layer were very wide.

    A unit's sum is then normal, with variance fan-in × Var(w) × the mean square of its inputs. That
    needs independent weights and no pooling, so other networks get no prediction.
    """
    model = run.settings.model
    if model.conv or model.weights or model.init == "constant":
        return None
    x = network.stages[0].x.value.astype(np.float64)
    mean, square = x.mean(axis=0), np.mean(x * x, axis=0)  # for each example
    found = []
    for number, plan in enumerate(run.setup.blueprint.layers[:-1], 1):
        drawn = INITIALISERS[model.init].variance(plan.fan_in, plan.fan_out, plan.units)
        variance, bias = plan.fan_in * model.init_gain**2 * drawn * square, model.bias
        if model.norm != "none":
            variance, bias = variance / (variance if model.norm == "layer" else variance.mean()), 0
        a = applied(activation_of(model, number), bias + np.sqrt(variance)[:, None] * NORMAL_POINTS).a
        a_mean, a_square = a @ NORMAL_WEIGHTS, (a * a) @ NORMAL_WEIGHTS
        if (scale := model.residual) and number > 1 and plan.fan_in == plan.units:
            a_mean, a_square = mean + scale * a_mean, square + 2 * scale * mean * a_mean + scale**2 * a_square
        mean, square = a_mean, a_square
        found.append(np.sqrt(np.maximum(square.mean() - mean.mean() ** 2, 0)))
    return np.array(found)


def applied(kind: type[Activation], z: Floats) -> Activation:
    """An activation, just after its forward pass over a matrix of sums."""
    signal = Signal(z.shape[:1], z.shape[1], z.dtype)
    signal.value[...] = z
    activation = kind(signal)
    activation.forward()
    return activation
