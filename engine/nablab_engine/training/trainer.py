"""The training step: forward, loss, backward, update."""

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.data.source import PADDING
from nablab_engine.errors import PartError
from nablab_engine.nn.buffers import Networks
from nablab_engine.nn.network import Network, Vectors
from nablab_engine.randomness import Stream
from nablab_engine.training.batches import Batches
from nablab_engine.training.setup import Setup
from nablab_engine.training.state import Divergence, Quantity, State
from nablab_engine.training.update import Updater


class Trainer:
    """It moves one state forward under fixed settings. It holds buffers, and nothing that must be saved."""

    def __init__(self, setup: Setup, state: State) -> None:
        self.setup, self.state = setup, state
        self.gradient = np.zeros_like(state.weights)
        self.batches = Batches(len(setup.dataset.train), setup.batch_size, setup.settings.seed)
        self.updater = Updater(setup, state)
        self._loss = setup.objective.loss
        # The stream has one generator, which each step moves to its own position.
        self._random = Stream(setup.settings.seed, "dropout")
        vectors = Vectors(state.weights, self.gradient, state.statistics)
        self._networks = Networks(setup.architecture, vectors, training=True, random=self._random.at())
        self._last_size = 0

    def step(self, network: Network, x: Floats, y: Floats, shares: Floats) -> Floats:
        """Learn from one batch. `shares` says how much each column counts, which is usually 1 / batch size."""
        z, z_grad = network.forward(x), network.output.grad  # predict
        np.multiply(self._loss.gradient(z, y, out=z_grad), shares, out=z_grad)  # ∂L/∂z
        network.backward()  # ∂L/∂w, by the chain rule
        self.updater.update(self.gradient)  # w ← w − step
        return z

    @property
    def network(self) -> Network:
        """The network that took the last step. That step's values stay in it until another network is built."""
        return self._networks[self._last_size]

    def steps(self, count: int) -> Floats:
        """Cut the next rows into batches, take a step on each, and return each batch's loss."""
        state, dataset, objective = self.state, self.setup.dataset, self.setup.objective
        rows, sizes = self.batches.take(state, count)
        y, positions = dataset.train.targets[rows].ravel(), self.setup.architecture.positions
        counts = widths = np.array(sizes) * positions
        starts, is_real = widths.cumsum() - widths, np.True_
        if positions > 1:  # a sequence has a target at each position, but its padding counts for nothing
            counts = np.add.reduceat(is_real := y != PADDING, starts, dtype=int)
        targets = objective.targets(y)
        shares = (objective.importance(y) * is_real / counts.repeat(widths)).astype(targets.dtype)[None]
        outputs = np.empty_like(targets)

        start, is_random = 0, self.setup.architecture.is_random
        for size in sizes:
            batch = slice(start, start := start + size)
            columns = batch if positions == 1 else slice(batch.start * positions, start * positions)
            network = None  # a large network must be freed before one of another size is built
            network = self._networks[size]
            if is_random:
                self._random.at(state.step)
            x = dataset.batch(rows[batch], state.step)
            outputs[:, columns] = self.step(network, x, targets[:, columns], shares[:, columns])

        # Learning needs only the loss's gradient, so its value can wait and be found for all steps at once.
        losses = np.add.reduceat(objective.losses(outputs, y) * is_real, starts) / counts
        assert network
        self._last_size = size
        self._networks.keep(size, network)  # another run may have pushed it out at a yield point
        return losses

    def finite_steps(self, count: int) -> Floats:
        """Like `steps`, but halt before the first that overflows, and note it in the state."""
        state, before = self.state, self.state.copy()
        try:
            losses = self.steps(count)
        except PartError:
            state.become(before)  # a user's own code may have failed in the middle of a step
            raise
        if finite(losses) and finite(state.weights) and finite(state.statistics):
            return losses
        # Checking every step would slow them all. Overflow is rare, so go back and search for it.
        if count == 1:
            before.divergence = Divergence(state.step, *self._first_overflow(losses))
            state.become(before)
            return losses[:0]
        state.become(before)
        first = self.finite_steps(count // 2)
        return first if state.divergence else np.concatenate([first, self.finite_steps(count - count // 2)])

    def _first_overflow(self, loss: Floats) -> tuple[int, Quantity]:
        """Find the first layer and quantity that overflowed, in the order that the last step computed them."""
        stages, statistics = list(enumerate(self.network.stages, 1)), self.state.statistics
        computed: list[tuple[int, Quantity, Floats]] = []
        for number, stage in stages:
            computed += [(number, "activations", stage.sums.value), (number, "activations", stage.y.value)]
            computed += [(number, "activations", statistics[n.statistics_span]) for n in stage.block.nodes]
        computed.append((len(stages), "loss", loss))
        computed += [(number, "gradient", self.gradient[stage.block.first.span]) for number, stage in stages[::-1]]
        computed += [(number, "weights", self.state.weights[stage.block.first.span]) for number, stage in stages]
        return next(((number, what) for number, what, values in computed if not finite(values)), (1, "weights"))


def finite(values: Floats) -> bool:
    return bool(np.isfinite(values).all())
