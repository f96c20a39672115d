"""A workspace shows a training that is not a `Run`, through its real messages and frames."""

import itertools
import json

import numpy as np
import pytest

from nablab.protocol.registry import kinds_of
from nablab.workspace.commands import Command
from nablab.workspace.local import LocalConnection
from nablab.workspace.storage import Storage
from nablab.workspace.views import View
from nablab.workspace.workspace import Workspace
from nablab_engine import Run
from tests.other_training import DEAD, NAMES, OtherTraining, RewindableTraining, SteerableTraining
from tests.sockets import ACK, parts_of

HEALTH = ["readings", "activations", "gradient_sizes", "lives", "diagnosis"]


class Page:
    """It keeps the latest of each part of a frame, as the real page does."""

    def __init__(self, observed, folder, views=HEALTH):
        self.connection, self._ids = LocalConnection(Workspace("tab", Storage(folder), observed)), itertools.count()
        self.parts, self.views, self.curves = {}, {}, {}
        self.connection.receive(
            json.dumps({"type": "watch", "views": [f'["{v}",{{}}]' for v in views], "visible": True})
        )
        self.until(lambda: len(self.views) == len(views))

    def until(self, condition):
        while not condition():
            assert self.connection.wait is not None, "the workspace has nothing more to send"
            if frame := self.connection.poll():
                self.connection.receive(ACK)
            for part in parts_of(frame):
                assert "Fault" not in str(part.get("cause"))
                self.parts[part["kind"]] = part
                if part["kind"] == "view":
                    self.views[json.loads(part["key"])[0]] = part.get("data", part.get("error"))
                for rows in part.get("news", []):
                    known = self.curves.get(rows["name"], [])[: rows["start"]]
                    self.curves[rows["name"]] = known + rows["values"].tolist()

    def send(self, kind, **fields):
        """Return the error, or None if the command was obeyed."""
        self.connection.receive(json.dumps({"type": kind, "id": (number := next(self._ids)), **fields}))
        self.until(lambda: self.parts.get("answer", {}).get("id") == number)
        return self.parts["answer"].get("error")


def test_the_health_charts_follow_a_training_that_is_not_a_run(tmp_path):
    training = OtherTraining()
    page = Page(training, tmp_path)
    first_norms = [np.linalg.norm(gradient) for gradient in training.gradients()]
    training.train(40)
    page.until(lambda: page.views["readings"]["step"] == page.views["lives"]["last"] == 40)
    page.until(lambda: len(page.curves["grad_norm"]) == 41)

    assert [layer["name"] for layer in page.parts["outline"]["layers"]] == NAMES
    assert page.parts["outline"]["abilities"] == []
    assert page.parts["clock"]["step"] == 40
    norms = [np.linalg.norm(gradient) for gradient in training.gradients()]
    layers = page.views["readings"]["layers"]
    assert [layer["grad_norm"] for layer in layers] == pytest.approx(norms)
    assert page.curves["grad_norm"][0] == pytest.approx(first_norms)
    assert page.curves["grad_norm"][-1] == pytest.approx(norms)
    assert page.curves["train_loss"][-1] == pytest.approx(training.measure().train.loss)
    assert layers[0]["dead"] == page.curves["stuck"][-1][0] == DEAD
    assert page.views["lives"]["percent"][:8, -1].tolist() == [100] * DEAD + [0] * (8 - DEAD)
    assert page.views["diagnosis"] == []


def test_its_activations_and_gradients_are_counted_by_layer(tmp_path):
    training = OtherTraining()
    views = Page(training, tmp_path).views
    first = np.maximum(training.x @ training.weights[0] + training.biases[0], 0)
    assert views["activations"]["spreads"][0] == pytest.approx(first.std())
    assert views["activations"]["activations"]["zeros"][0] == pytest.approx(np.mean(first == 0))
    assert views["gradient_sizes"]["zeros"][0] == pytest.approx(DEAD / 8)


def test_the_doctor_reports_its_overflow(tmp_path):
    training = OtherTraining()
    page = Page(training, tmp_path)
    training.weights[-1] *= 1e200
    training.train(1)
    page.until(lambda: page.views["diagnosis"])
    assert [(finding["kind"], finding["step"]) for finding in page.views["diagnosis"]] == [("diverged", 1)]
    assert page.parts["clock"]["status"] == "diverged"


def test_whatever_needs_a_missing_ability_is_refused_with_the_reason(tmp_path):
    training = OtherTraining()
    others = [
        name
        for name, view in kinds_of(View).items()
        if view.needs == "recipe" and name not in ("by_hand", "neuron")
    ]
    page = Page(training, tmp_path, others)
    assert set(page.views.values()) == {"this training has no nablab recipe"}
    assert page.send("pause") == "this training cannot be paused or played from here"
    assert page.send("seek", step=5) == "this training cannot go to another step"
    assert page.send("open", recipe={}) == "this training has no nablab recipe"
    assert page.send("job", name="try_fixes") == "this training has no nablab recipe"
    assert page.send("relabel", run=1, name="Mine") is None
    assert training.step == 0
    assert not list(tmp_path.rglob("*.nablab"))


def test_a_training_that_can_be_steered_plays_and_steps_but_does_not_go_back(tmp_path):
    training = SteerableTraining()
    page = Page(training, tmp_path)
    assert [page.send("pause"), page.send("set_speed", speed="max")] == [None, None]
    page.send("play", until=(goal := training.step + 30))
    page.until(lambda: not page.parts["clock"]["playing"])
    assert [page.send("step_once"), page.send("arrive")] == [None, None]
    assert page.parts["clock"]["step"] == training.step == goal + 1
    assert page.send("step_once", back=True) == "this training cannot go to another step"


def test_a_training_that_can_seek_goes_back(tmp_path):
    training = RewindableTraining()
    page = Page(training, tmp_path)
    for step in (30, 12):
        assert [page.send("seek", step=step), page.send("arrive")] == [None, None]
    assert [page.send("step_once", back=True), page.send("arrive")] == [None, None]
    assert page.parts["clock"]["step"] == training.step == 11


def test_a_run_has_every_ability_that_a_view_or_a_command_needs():
    needed = {kind.needs for base in (View, Command) for kind in kinds_of(base).values()}
    assert needed - {None, "script"} <= Run.abilities
