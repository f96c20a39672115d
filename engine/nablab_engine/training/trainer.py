"""The training step: forward, loss, backward, update."""

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.nn.buffers import Networks
from nablab_engine.nn.network import Network, Vectors
from nablab_engine.randomness import Stream
from nablab_engine.training.batches import Batches
from nablab_engine.training.setup import Setup
from nablab_engine.training.state import Divergence, Quantity, State
from nablab_engine.training.update import Updater


class Trainer:
    """Moves one state forward under fixed settings. It holds buffers, and nothing that must be saved."""

    def __init__(self, setup: Setup, state: State) -> None:
        self.setup, self.state = setup, state
        self.gradient = np.zeros_like(state.weights)
        self.batches = Batches(len(setup.dataset.train), setup.batch_size, setup.settings.seed)
        self.updater = Updater(setup, state)
        self._masks = Stream(setup.settings.seed, "dropout")
        vectors = Vectors(state.weights, self.gradient, state.statistics)
        # The stream has one generator, which each step moves to its own position.
        self._networks = Networks(setup.blueprint, setup.settings.model, vectors, self._masks.at())
        self._last_size = 0

    @property
    def network(self) -> Network:
        """The one that took the last step. That step's values stay in it until another network is built."""
        return self._networks[self._last_size]

    def steps(self, count: int) -> Floats:
        """Take some steps, and return the loss of each one's batch."""
        state, dataset, objective = self.state, self.setup.dataset, self.setup.objective
        rows, sizes = self.batches.take(state, count)
        y = dataset.train.y[rows]
        targets = objective.targets(y)
        # Each example's share of its batch's loss.
        shares = (objective.importance(y) / np.repeat(sizes, sizes)).astype(targets.dtype)[None]
        outputs = np.empty_like(targets)

        start, drops = 0, self.setup.settings.model.dropout
        for size in sizes:
            batch = slice(start, start := start + size)
            network = z = grad = None  # a large network is let go before one of another size is built
            network = self._networks[size]
            if drops:
                self._masks.at(state.step)
            z = network.forward(dataset.batch(rows[batch], state.step))
            outputs[:, batch] = z
            grad = network.output.grad
            np.multiply(objective.loss.gradient(z, targets[:, batch], grad), shares[:, batch], grad)
            network.backward()
            self.updater.update(self.gradient)

        # Learning needs only the loss's gradient, so its value can wait and be found for all steps at once.
        ends = np.cumsum(sizes)
        losses = np.add.reduceat(objective.losses(outputs, y), ends - sizes) / sizes
        assert network
        self._last_size = size
        self._networks.keep(size, network)  # another run may have pushed it out at a yield point
        return losses

    def finite_steps(self, count: int) -> Floats:
        """Like `steps`, but halt before the first that overflows, and note it in the state."""
        state, before = self.state, self.state.copy()
        losses = self.steps(count)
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
        """The layer and quantity that failed, in the order that the last step computed them."""
        stages = list(enumerate(self.network.stages, 1))
        computed: list[tuple[int, Quantity, Floats]] = []
        for number, stage in stages:
            computed += [(number, "activations", stage.sums.value), (number, "activations", stage.y.value)]
            if stage.plan.norm:
                computed.append((number, "activations", stage.plan.norm.running.of(self.state.statistics)))
        computed.append((len(stages), "loss", loss))
        computed += [(number, "gradient", stage.plan.slot.of(self.gradient)) for number, stage in stages[::-1]]
        computed += [(number, "weights", stage.plan.slot.of(self.state.weights)) for number, stage in stages]
        return next(((number, what) for number, what, values in computed if not finite(values)), (1, "weights"))


def finite(values: Floats) -> bool:
    return bool(np.isfinite(values).all())
