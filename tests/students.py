"""Students who do an assignment in a workspace, and some who cheat. It also runs under Pyodide."""

import io
from contextlib import suppress
from dataclasses import replace
from random import Random

import numpy as np

from nablab.lessons.hand_in import Cover, write_hand_in, write_trail
from nablab.lessons.replaying import trail_of
from nablab.protocol.registry import parse
from nablab.workspace.commands import Command
from nablab.workspace.files.handing_in import take_work
from nablab.workspace.storage import Storage
from nablab.workspace.workspace import Workspace
from nablab_engine import InputError, Run
from nablab_engine.training.trainer import Trainer

# Dropout, batch norm and high rates are what make a replay chaotic.
AT_THE_START = {
    "data.standardize": [True],
    "data.augment_noise": [0.05],
    "model.activation": ["relu", "relu", "tanh", "leaky_relu", "sigmoid"],
    "model.init": ["he", "he", "xavier", "constant"],
    "model.norm": ["batch", "batch", "layer"],
    "model.input_norm": [True],
    "model.dropout": [0.1, 0.3],
    "train.optimizer": ["adam", "adam", "momentum", "rmsprop"],
    "train.lr": [0.003, 0.01, 0.03, 0.1, 0.3, 1],
    "train.l2": [1e-3],
    "train.patience": [3, 10],
    "train.schedule": ["cosine"],
}
ON_THE_WAY = [
    *({"set": {"train.lr": rate}} for rate in (0.001, 0.03, 0.5)),
    {"set": {"model.dropout": 0.2}},
    {"set": {"train.l1": 1e-3}},
    {"set": {"train.optimizer": "adam"}},
    *({"action": action} for action in ("redraw", "revive", "restore_best", "restore_best")),
]


class Desk:
    """A student's workspace, with an assignment started in it."""

    def __init__(self, assignment, name, folder):
        self.assignment, self.name = assignment, name
        self.workspace = Workspace("tab", Storage(folder))
        self.start()

    def start(self, **fields):
        return self.send("start_assignment", assignment=self.assignment.portable(), student=self.name, **fields)

    @property
    def run(self):
        return self.workspace.run

    def send(self, kind, /, **fields):
        result = parse(Command, kind, fields).apply(self.workspace)
        while self.workspace.is_catching_up:
            self.workspace.advance(1)
        return result

    def work(self, solution):
        """Do as a student might: try some settings, perhaps the solution's, and change and rewind on the way."""
        random, budget = Random(self.name), self.assignment.steps
        tried = {key: random.choice(values) for key, values in AT_THE_START.items() if random.random() < 0.4}
        for key, value in ((solution if random.random() < 0.6 else {}) | tried).items():
            with suppress(InputError):  # it may be locked
                self.send("reset", values={key: value})
        for step in random.sample(range(budget), random.randrange(4)):
            self.send("seek", step=step)
            with suppress(InputError):
                self.send("act", change=random.choice(ON_THE_WAY))
        self.send("seek", step=budget if random.random() < 0.8 else random.randrange(budget))
        if random.random() < 0.3:
            self.send("act", change={"action": "restore_best"})
        return self

    def hand_in(self, *answers):
        cover, snapshot, checkpoints = take_work(self.workspace, answers)
        write_hand_in(file := io.BytesIO(), cover, snapshot.open(), checkpoints)
        return file.getvalue()


class Forger:
    """Each method makes a hand-in from an honest recipe by one kind of cheating. Its checksums are right."""

    def __init__(self, assignment, name, recipe):
        self.cover, self.steps = Cover(assignment=assignment.title, student=name), assignment.steps
        self.recipe = recipe
        self.honest = Run(recipe).seek(self.steps)

    def _file(self, run, trail=None):
        write_trail(file := io.BytesIO(), self.cover, run, trail or trail_of(run, run.checkpoints))
        return file.getvalue()

    def _trained(self, values=None, times=1):
        return Run(self.recipe.updated(values or {})).seek(times * self.steps)

    def _pasted(self, state, keeps_trail=True):
        *earlier, last = trail_of(self.honest, self.honest.checkpoints)
        last = replace(last, weights=state.weights, statistics=state.statistics)
        return self._file(self.honest, [*earlier * keeps_trail, last])

    def _relabelled(self, other, times=1):
        """Every state has another run's numbers, under the honest run's recipe and counters."""
        trail = []
        for state in trail_of(self.honest, self.honest.checkpoints):
            true = other.seek(times * state.step).state.copy()
            moments = true.moments if true.moments.shape == state.moments.shape else state.moments
            trail.append(replace(state, weights=true.weights, statistics=true.statistics, moments=moments))
        return self._file(self.honest, trail)

    @property
    def _other_seed(self):
        return {"seed": self.recipe.seed ^ 1}

    @property
    def _other_batch(self):
        return {"train.batch_size": 2 * self.recipe.train.batch_size}

    def pasted_from_a_longer_run(self):
        return self._pasted(self._trained(times=3).state)

    def pasted_from_a_friend(self):
        return self._pasted(self._trained(self._other_seed).state)

    def pasted_with_no_trail(self):
        return self._pasted(self._trained(self._other_seed).state, keeps_trail=False)

    def pasted_after_20_steps_on_the_validation_rows(self):
        run = self.honest.fork()
        dataset = run.dataset
        dataset.train, train = dataset.validation, dataset.train
        try:
            constant = run.settings.updated({"train.schedule": "constant"})
            with np.errstate(all="ignore"):
                Trainer(replace(run.setup, settings=constant), state := replace(run.state, cursor=0)).finite_steps(
                    20
                )
        finally:
            dataset.train = train
        return self._pasted(state)

    def pasted_into_a_save_and_handed_in_from_the_page(self):
        better = self._trained(times=3).state
        state = replace(self.honest.state, weights=better.weights, statistics=better.statistics)
        return self._file(self.honest.fork().resume(state, self.honest.history, self.honest.checkpoints))

    def typed_weight(self):
        return self._file(self.honest.fork().act("weight", layer=1, unit=1, value=0.5))

    def broken_lock(self):
        return self._file(self._trained(self._other_batch))

    def broken_lock_hidden(self):
        return self._relabelled(Run(self.recipe.updated(self._other_batch)))

    def anothers_seed(self):
        return self._file(self._trained(self._other_seed))

    def anothers_seed_hidden(self):
        return self._relabelled(Run(self.recipe.updated(self._other_seed)))

    def over_budget(self):
        return self._file(self._trained(times=2))

    def over_budget_hidden(self):
        return self._relabelled(Run(self.recipe), times=2)


CHEATS = [name for name in vars(Forger) if not name.startswith("_")]
