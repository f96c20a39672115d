"""Watching PyTorch: the readings are those that PyTorch itself gives, and the script notices nothing."""

import gc
import io
import runpy
import traceback
import warnings
import weakref
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from nablab.watch.monitor.recording import read_recording, recording_of, report_of
from nablab.watch.recorder.copies import Copies
from nablab_engine import InputError
from tests.watching import kinds, watching

torch = pytest.importorskip("torch")
nn, F = torch.nn, torch.nn.functional
SCRIPTS = Path(__file__).parents[2] / "benchmarks" / "watched"


class Task:
    def __init__(self, rate=0.1, inputs=4, optimiser="SGD", **options):
        torch.manual_seed(0)
        self.model = nn.Sequential(nn.Linear(inputs, 16), nn.ReLU(), nn.Linear(16, 8), nn.Tanh(), nn.Linear(8, 2))
        self.optimiser = getattr(torch.optim, optimiser)(self.model.parameters(), rate, **options)
        self.x = torch.randn(160, inputs)
        self.y = (self.x[:, 0] > self.x[:, 1]).long()

    def loss(self, rows=slice(None)):
        return F.cross_entropy(self.model(self.x[rows]), self.y[rows])

    def train(self, steps):
        for _ in range(steps):
            self.optimiser.zero_grad()
            self.loss().backward()
            self.optimiser.step()

    @property
    def weights(self):
        return [layer.weight.detach().clone() for layer in self.model[::2]]

    def true_norms(self):
        return [
            each.norm().item() for each in torch.autograd.grad(self.loss(), [m.weight for m in self.model[::2]])
        ]


def norms(training):
    return [layer.grad_norm for layer in training.measure().layers]


def test_the_readings_are_those_of_the_step_by_module_name():
    task = Task()
    with torch.no_grad():
        task.model[0].bias[:3], task.model[2].bias[:2] = -50, 50
    expected, loss, before = task.true_norms(), task.loss().item(), task.weights
    with watching() as training:
        task.train(1)
    now = training.measure()
    assert [layer.name for layer in training.layers] == ["0", "2", "4"]
    assert (norms(training), now.train.loss, now.rate) == (pytest.approx(expected), pytest.approx(loss), 0.1)
    ratios = [((new - old).norm() / old.norm()).item() for old, new in zip(before, task.weights, strict=True)]
    assert [layer.update_ratio for layer in now.layers] == pytest.approx(ratios, 1e-4)
    assert [(layer.dead, layer.saturated) for layer in now.layers] == [(3, 0), (0, 2), (0, 0)]
    assert training.chance == pytest.approx(
        F.cross_entropy(task.y.bincount().log().expand(160, 2), task.y).item(), 1e-4
    )


@pytest.mark.parametrize("fused", [False, True])
def test_accumulated_and_scaled_gradients_are_read_whole_and_unscaled(fused):
    task = Task(fused=fused)
    expected, loss = task.true_norms(), task.loss().item()
    with watching() as training:
        scaler = torch.amp.GradScaler("cpu")
        training.attachment.introduce([task.model], [task.optimiser])
        for rows in torch.arange(160).split(40):
            scaler.scale(task.loss(rows) / 4).backward()
        scaler.step(task.optimiser)
        scaler.update()
    assert (training.step, training.loss, norms(training)) == (
        1,
        pytest.approx(loss),
        pytest.approx(expected, 1e-4),
    )


def test_a_closure_is_one_step_with_its_first_loss_and_gradient():
    with watching() as training:
        task = Task(1, optimiser="LBFGS")
        expected, loss = task.true_norms(), task.loss().item()

        def closure():
            task.optimiser.zero_grad()
            (loss := task.loss()).backward()
            return loss

        task.optimiser.step(closure)
    assert (training.step, training.loss, norms(training)) == (1, pytest.approx(loss), pytest.approx(expected))


def test_shared_weights_count_once_and_frozen_layers_are_left_out():
    model = nn.Sequential(nn.Linear(4, 4).requires_grad_(False), nn.Linear(4, 4), nn.ReLU(), nn.Linear(4, 4))
    model[3].weight = model[1].weight
    with watching() as training:
        optimiser = torch.optim.SGD(model.parameters(), 0.1)
        model(torch.randn(8, 4)).square().mean().backward()
        optimiser.step()
    assert [(row["name"], row["grad_norm"]) for row in training.modules()] == [
        ("1", pytest.approx(model[1].weight.grad.norm()))
    ]
    assert "The charts leave out the layers that are frozen." in training.news.notes


def run_script(path):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        variables = runpy.run_path(str(path), run_name="__main__")
    models = [value for value in variables.values() if isinstance(value, nn.Module)]
    state = [torch.get_rng_state(), *(tensor for model in models for tensor in model.state_dict().values())]
    return [tensor.numpy().tobytes() for tensor in state], [(str(w.message), w.filename, w.lineno) for w in caught]


@pytest.mark.parametrize(
    ("name", "kind", "where"),
    [
        ("building/softmax_twice", "output_mismatch", "softmax_twice.py:13"),
        ("building/log_softmax_along_batch", "output_mismatch", "log_softmax_along_batch.py:21"),
        ("building/broadcast_in_mse", "shape_mismatch", "broadcast_in_mse.py:12"),
        ("building/broadcast_by_hand", "shape_mismatch", "broadcast_by_hand.py:10"),
        ("building/no_zero_grad", "stale_gradients", "no_zero_grad.py:15"),
        ("building/no_step", "not_updating", "0"),
        ("building/detached_features", "not_updating", "rnn"),
        ("building/stays_in_eval_mode", "wrong_mode", "stays_in_eval_mode.py:13"),
        ("building/evaluated_with_dropout", "wrong_mode", "evaluated_with_dropout.py:14"),
        ("building/sorted_by_class", "unshuffled", "sorted_by_class.py:14"),
        ("building/missing_value", "bad_values", "missing_value.py:15"),
        ("building/ten_steps", "too_few_steps", None),
        ("healthy/gan", None, None),
        ("healthy/residual_with_checkpoints", None, None),
        ("healthy/tensors_by_hand", None, None),
    ],
)
def test_a_script_gets_its_finding_and_the_same_bits_output_and_warnings(name, kind, where, capsys):
    plain = run_script(SCRIPTS / f"{name}.py"), capsys.readouterr()
    with watching() as training:
        training.link.orders.append({"order": "plane", "value": True})
        assert (run_script(SCRIPTS / f"{name}.py"), capsys.readouterr()) == plain
    assert [(each.kind, each.where) for each in training.findings[:1]] == ([(kind, where)] if kind else [])


def test_a_finding_outlives_a_model_that_was_local_to_a_function():
    with watching() as training:
        run_script(SCRIPTS / "building" / "layers_in_a_list.py")
    assert kinds(training) == ["not_updating"]
    assert "are in no optimiser: Linear" in training.findings[0].message


def test_a_cure_is_tried_on_a_copy_and_told_apart_from_advice():
    (plain := Task(1e-6)).train(121)
    random = torch.get_rng_state()
    with watching() as training:
        task = Task(1e-6)
        task.train(120)
        training.order("try", None)
        task.train(1)
        assert "Tried on a copy" in training.findings[0].message
        assert all(map(torch.equal, [*task.weights, torch.get_rng_state()], [*plain.weights, random]))
    assert kinds(training) == ["lr_too_low"]
    assert "Tried on a copy: a rate of 0.09" in training.findings[0].message
    assert "Advice" not in training.findings[0].message


def test_the_first_nan_is_named_by_its_module_and_step():
    with watching() as training:
        task = Task()
        task.train(37)
        task.model[3] = nn.Threshold(1e9, float("inf"))
        task.train(30)
    (overflow,) = (finding for finding in training.findings if finding.kind == "diverged")
    assert (overflow.step, overflow.where, training.status) == (38, "2", "diverged")


def test_errors_saved_models_and_torchscript_are_as_without_it():
    def results():
        task, saved = Task(), io.BytesIO()
        task.train(3)
        with pytest.raises(RuntimeError) as caught:
            task.model(torch.zeros(2, 7))
        with warnings.catch_warnings(action="ignore"):
            scripted = torch.jit.script(nn.Sequential(nn.Dropout(0.0), nn.ReLU()))(task.x).tolist()
        torch.save(task.model, saved)
        return traceback.format_tb(caught.tb), sorted(vars(task.model)), b"nablab" in saved.getvalue(), scripted

    originals = nn.Module.__call__, F.cross_entropy, torch.autograd.backward
    plain = results()
    with watching():
        assert results() == plain
    assert (nn.Module.__call__, F.cross_entropy, torch.autograd.backward) == originals


@pytest.mark.long
@pytest.mark.parametrize("whole", [False, True])
def test_a_compiled_model_or_step_keeps_its_graphs_and_its_bits(whole):
    def train():
        torch.compiler.reset()
        task, graphs = Task(), []

        def backend(graph, inputs):
            graphs.append([node.op for node in graph.graph.nodes])
            return graph.forward

        if whole:
            for _ in range(6):
                torch.compile(task.train, backend=backend)(1)
        else:
            task.model.compile(backend=backend)
            task.loss = torch.compile(task.loss, backend=backend, fullgraph=True)
            task.train(6)
        return graphs, [each.tolist() for each in task.weights]

    with warnings.catch_warnings(action="ignore"):
        plain = train()
        with watching() as training:
            assert train() == plain
    assert plain[0]
    assert whole or (training.step, len(training.layers)) == (6, 3)


def test_a_script_can_still_enlarge_the_tensors_that_it_refills():
    task, x, y = Task(), torch.empty(0), torch.empty(0, dtype=torch.long)
    with watching(every_step=True) as training:
        for rows in range(8, 100, 8):
            x.resize_(rows, 4).copy_(task.x[:rows]), y.resize_(rows).copy_(task.y[:rows])
            task.optimiser.zero_grad()
            F.cross_entropy(task.model(x), y).backward()
            task.optimiser.step()
    assert training.step == 12


def test_it_keeps_no_model_alive():
    with watching():
        task = Task()
        task.train(10)
        weights = weakref.ref(task.model[0].weight)
        del task
        gc.collect()
        assert weights() is None


def test_its_own_faults_never_reach_the_script(monkeypatch):
    (plain := Task()).train(30)
    monkeypatch.setattr(import_module("nablab.watch.recorder.pytorch.graph").Graph, "flows", lambda *_: 1 / 0)
    with watching(has_faults=True) as training:
        (task := Task()).train(30)
    assert all(map(torch.equal, task.weights, plain.weights))
    assert any("stopped watching" in note for note in training.news.notes)


def test_between_looks_nothing_is_read_from_a_device(monkeypatch):
    """The processor stands in for an accelerator: each of these methods would wait for one."""
    for name in ("listener", "forward"):
        monkeypatch.setattr(import_module(f"nablab.watch.recorder.pytorch.{name}"), "is_at_hand", lambda _: False)
    monkeypatch.setattr(import_module("nablab.watch.recorder.recorder"), "LOOK_SECONDS", 1e9)
    (plain := Task()).train(99)
    with watching() as training:
        task, recorder, reads = Task(), training.attachment.recorder, {}
        for name in ("item", "tolist", "numpy", "cpu", "to", "__float__", "__int__", "__bool__"):

            def counted(*arguments, method=getattr(torch.Tensor, name), **options):  # noqa: B008
                reads[recorder.is_looking] = reads.get(recorder.is_looking, 0) + 1
                return method(*arguments, **options)

            monkeypatch.setattr(torch.Tensor, name, counted)
        task.train(100)
        assert list(reads) == [True]
        task.x[0] = np.nan
        task.train(30)
    assert [each.step for each in training.findings if each.kind == "diverged"] == [101]
    losses = training.history["batch_loss"].values
    assert (len(losses), losses[99]) == (130, plain.loss().item())
    assert len(training.history["grad_norm"]) < 30


def test_the_rate_is_scaled_in_accord_with_a_scheduler():
    def train(task, at_step_five):
        scheduler, rates = torch.optim.lr_scheduler.CosineAnnealingLR(task.optimiser, 12), []
        for step in range(10):
            at_step_five(step)
            task.train(1)
            scheduler.step()
            rates.append(task.optimiser.param_groups[0]["lr"])
        return rates

    by_hand = Task()
    for step in range(10):
        by_hand.optimiser.param_groups[0]["lr"] = 0.05 * (1 + np.cos(np.pi * step / 12)) * (0.25 if step > 4 else 1)
        by_hand.train(1)
    own_rates = train(Task(), lambda step: None)
    with watching() as training:
        task = Task()
        assert train(task, lambda step: step == 4 and training.order("rate", 0.25)) == own_rates
    torch.testing.assert_close(task.weights, by_hand.weights)


def test_going_back_restores_the_weights_and_the_optimiser_exactly():
    (plain := Task(0.01, optimiser="Adam")).train(24)
    with watching() as training:
        (task := Task(0.01, optimiser="Adam")).train(50)
        assert training.news.controls.copies[:4] == [0, 1, 4, 18]
        training.order("go_back", 18)
        task.train(1)
        assert (training.step, training.history["batch_loss"].steps[-1]) == (18, 18)
        task.train(6)
        with pytest.raises(InputError, match="no longer kept"):
            training.order("go_back", 50)
    assert all(map(torch.equal, task.weights, plain.weights))


def test_a_pause_holds_the_script_and_a_step_lets_it_take_one():
    with watching() as training:
        (task := Task()).train(20)
        waits, orders = [], [("pause", False), ("step", None), ("step", None)]
        training.on_wait = lambda: (waits.append(training.step), training.order(*orders.pop()))
        training.order("pause", True)
        task.train(10)
    assert (waits, training.step) == ([21, 22, 23], 30)


def test_the_copies_keep_within_their_budget_and_keep_the_first():
    copies = Copies(budget=450)
    for step in range(0, 1000, 10):
        assert copies.add(step, 100, lambda: len(copies))
    assert (len(copies), min(copies), max(copies), max(copies.values())) == (4, 0, 990, 3)
    with watching(memory_mb=0) as training:
        Task().train(3)
    assert training.news.controls.copies == []
    assert any("no going back" in note for note in training.news.notes)


def test_the_boundary_is_the_models_own_and_a_recording_holds_no_row(tmp_path):
    with watching(every_step=True) as training:
        training.link.orders.append({"order": "plane", "value": True})
        (task := Task(inputs=2)).train(12)
    plane = training.plane()
    (left, right), (bottom, top) = plane["ranges"]
    corners = task.model(torch.tensor([[left, top], [right, bottom]])).T.detach()
    np.testing.assert_allclose(plane["values"][:, [0, -1]], corners, rtol=1e-4, atol=1e-6)
    assert np.isin(task.x, plane["points"]).all()

    (file := tmp_path / "run.watched").write_bytes(recording_of(training))
    opened = read_recording(str(file))
    assert report_of(opened) == report_of(training)
    assert opened.plane() is None
    samples = [*opened.weights(), *opened.gradients(), *(layer.outputs[0] for layer in opened.signals())]
    assert not np.isin(task.x, np.concatenate(samples)).any()
    for live, kept in zip(training.signals(), opened.signals(), strict=True):
        assert kept.outputs[0].tolist() == sorted(live.outputs[0]) != live.outputs[0].tolist()
    assert opened.history.keys() == training.history.keys()
