"""These probes look inside a sequence model: its gradients, attention, gates, embeddings and samples."""

from dataclasses import dataclass, replace

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.data.sequences.text import NEW_LINE
from nablab_engine.data.source import PADDING
from nablab_engine.errors import InputError
from nablab_engine.nn.attention import Attention
from nablab_engine.nn.network import Network
from nablab_engine.nn.recurrent import Recurrent
from nablab_engine.randomness import Stream
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.inspection import Inspectable
from nablab_engine.training.weights import draw_weights, first_state
from nablab_engine.yielding import yield_point

GRADIENT_ROWS = 32


@dataclass(frozen=True)
class RecurrentValues:
    """Each array has a row for each unit and a column for each position."""

    gates: dict[str, Floats]  # 0 is shut and 1 is open; a plain RNN has none
    states: Floats


@steady_arithmetic()
def gradient_by_position(run: Inspectable) -> Floats:
    """Measure how much the loss of a sequence's last prediction depends on each symbol that was read.

    This is the norm of that loss's gradient at the symbol's embedding, as a root mean square over some training
    rows. The rows are lined up at their ends, so entry −1 is the last symbol and entry −2 is the one before it.
    """
    (length,), objective, sample = run.dataset.sequence_encoder.shape, run.setup.objective, run.evaluator.sample
    rows = np.linspace(0, len(sample) - 1, min(len(sample), GRADIENT_ROWS)).astype(int)
    x, targets = sample.x[rows], sample.targets[rows].reshape(len(rows), -1)
    is_last = np.arange(targets.shape[1]) == np.count_nonzero(targets != PADDING, axis=1)[:, None] - 1

    squares, done = [], 0
    for network in run.evaluator.passes(x):
        z, chunk = network.output, slice(done, done := done + network.input.value.shape[1])
        gradient = objective.loss.gradient(z.value, objective.targets(targets[chunk].ravel()), out=z.grad)
        z.grad[...] = np.where(is_last[chunk].ravel(), gradient, 0)
        network.backward()
        # In float32, the square of 1e-25 would be 0.
        squares.append(np.square(network.stages[0].sums.grad, dtype=np.float64).sum(axis=0).reshape(-1, length))

    real = x != PADDING
    distances = (real.sum(axis=1, keepdims=True) - 1 - np.arange(length))[real]
    return np.sqrt(np.bincount(distances, np.concatenate(squares)[real]) / np.bincount(distances))[::-1]


def starting_gradient_by_position(run: Inspectable) -> Floats:
    """Measure the same under the present settings, with the weights as they were when they were last drawn."""
    weights = draw_weights(run.setup, "weights", run.state.draws)
    return gradient_by_position(Inspectable(run.setup, replace(first_state(run.setup), weights=weights)))


@steady_arithmetic()
def forward(run: Inspectable, text: str) -> tuple[Network, int]:
    """Return a network that holds the values for one text, and the number of positions that the text fills."""
    x = run.dataset.sequence_encoder.encode_texts([text])
    return next(run.evaluator.passes(x)), int(np.count_nonzero(x != PADDING))


def attention_maps(run: Inspectable, text: str) -> list[Floats]:
    """Return each block's attention as (head, query, key). Any attention to the padding is left out."""
    network, length = forward(run, text)
    layers = [layer for layer in network.layers.values() if isinstance(layer, Attention)]
    return [layer.maps[:, 0, :length, :length].copy() for layer in layers]


def recurrent_values(run: Inspectable, text: str) -> list[RecurrentValues]:
    """Return each recurrent layer's gates and states, as it reads a text."""
    network, length = forward(run, text)

    def values_of(layer: Recurrent) -> RecurrentValues:
        named = zip(layer.gate_names, layer.gates[:length, ..., 0].transpose(1, 2, 0), strict=True)
        gates = {name: values.copy() for name, values in named if name != "candidate"}
        return RecurrentValues(gates, layer.states[:length, :, 0].T.copy())

    return [values_of(layer) for layer in network.layers.values() if isinstance(layer, Recurrent)]


@steady_arithmetic()
def embedding_map(run: Inspectable) -> tuple[Floats, float]:
    """Project the embeddings on their first two principal components. Also return the share of variance kept."""
    count = len(run.dataset.sequence_encoder.symbols)
    table = run.setup.architecture.layers[0].weights(run.state.weights).astype(np.float64)
    centred = np.pad(table - table.mean(axis=0), [(0, 0), (0, 1)])  # an embedding may have only one dimension
    directions, spreads, _ = np.linalg.svd(centred, full_matrices=False)
    points = directions[:, :2] * spreads[:2]
    # The components can flip or swap between two steps. Turning the map towards a fixed circle holds it still.
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    u, _, v = np.linalg.svd(points.T @ np.column_stack([np.cos(angles), np.sin(angles)]))
    return points @ u @ v, float(np.square(spreads[:2]).sum() / np.square(spreads).sum()) if spreads.any() else 1.0


@steady_arithmetic()
def samples(
    run: Inspectable, count: int, temperature: float = 1, start: str = "", length: int = 100, draw: int = 0
) -> list[str]:
    """Continue `start` in several ways, by up to `length` symbols. A line stops after its new line, or when full.

    Each symbol is drawn from softmax(logits / temperature). The random numbers depend on `draw` and not on the
    step, so two steps give different samples only where their probabilities differ.
    """
    encoder, random = run.dataset.sequence_encoder, Stream(run.settings.seed, "samples").at(draw)
    if not encoder.continues:
        raise InputError("this network does not predict the next symbol, so it cannot write")
    x = encoder.encode_texts([start] * count)
    filled, room = int(np.count_nonzero(x[0] != PADDING)), x.shape[1]
    drawn = np.empty((count, 0), int)
    for _ in range(min(length, room - filled + 1) if encoder.by_lines else length):
        chances = run.evaluator.by_position(x)[:, filled - 1].astype(np.float64)
        if not np.isfinite(chances).all():
            raise InputError("the outputs overflow, so there is nothing to draw from")
        # The largest of log p + Gumbel noise is a draw from p. Scaling the noise sets the temperature.
        symbols = np.argmax(np.log(chances) + temperature * random.gumbel(size=chances.shape), axis=1)
        drawn = np.column_stack([drawn, symbols])
        if encoder.by_lines and (drawn == 0).any(axis=1).all():
            break
        if filled == room:  # the oldest symbol makes way
            x, filled = np.roll(x, -1, axis=1), filled - 1
        x[:, filled], filled = symbols, filled + 1
        yield_point()
    texts = [encoder.text_of(row) for row in drawn]
    return ["".join(text.partition(NEW_LINE)[:2]) for text in texts] if encoder.by_lines else texts


def are_trained_on(run: Inspectable, lines: list[str]) -> list[bool]:
    """Say of each line whether it is a training row. A line that does not end in a new line is unfinished."""
    encoder, known = run.dataset.sequence_encoder, run.dataset.source.inputs[run.dataset.train.rows]

    def is_known(line: str) -> bool:
        row = encoder.encode_texts([line])[0]
        return bool((known[known[:, 1] == row[1]] == row).all(axis=1).any())

    return [line.endswith(NEW_LINE) and is_known(line[:-1]) for line in lines]
