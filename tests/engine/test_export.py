"""Exported scripts, run in real Keras and PyTorch."""

import ast
import csv
import importlib
import io
import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from nablab.cli import main
from nablab_engine import InputError, Recipe, Run, save
from nablab_engine.data.features import FEATURES
from nablab_engine.export import curves_csv, export_model, keras_code
from nablab_engine.nn.activations import ACTIVATIONS
from nablab_engine.nn.initialisers import INITIALISERS
from nablab_engine.nn.losses import LOSSES
from nablab_engine.nn.optimisers import OPTIMISERS
from nablab_engine.nn.schedules import SCHEDULES
from tests.engine.exports import forget_scripts
from tests.engine.runs import SMALL, bits

TOLERANCE = 1e-5
TRICKY = '=1+1 "); import os #<b>'
ALL_ACTIVATIONS = {"model.hidden": [6] * len(ACTIVATIONS), "model.activations": dict(enumerate(ACTIVATIONS, 1))}
DIGITS = {"data.name": "digits", "data.split": [0.1, 0.05, 0.85], "model.hidden": [6]}


def run_of(settings, data=None):
    return Run(Recipe().updated({"data.samples": 60, "model.hidden": [5, 5], **settings}), data)


def members_of(run, **options):
    file = io.BytesIO()
    export_model(run, file, **options)
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def unpack(run, folder, **options):
    for name, content in members_of(run, **options).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)


@pytest.fixture(params=["keras", "torch"])
def framework(request, monkeypatch, tmp_path):
    monkeypatch.setenv("KERAS_BACKEND", "jax")
    monkeypatch.setenv("KERAS_HOME", str(tmp_path))
    pytest.importorskip("jax" if request.param == "keras" else "torch")
    return pytest.importorskip(request.param).__name__


@pytest.fixture
def script_for(framework, tmp_path, monkeypatch):
    """Imports a run's script into this process, which saves loading the framework each time."""
    monkeypatch.syspath_prepend(tmp_path)

    def script(run, **options):
        unpack(run, tmp_path, **options)
        importlib.invalidate_caches()
        return importlib.import_module(f"{framework}_model")

    yield script
    forget_scripts()


@pytest.fixture
def table_run(tmp_path):
    file = io.StringIO()
    rows = [
        (
            n / 7 if n % 9 else "NA",
            ("Red", TRICKY, "")[n % 3],
            f"2024-03-{1 + n * 5 % 28:02}",
            n % 4,
            5000 + n * 13.37,
        )
        for n in range(60)
    ]
    csv.writer(file).writerows([("size", TRICKY, "day", "grade", "price"), *rows])
    (tmp_path / "table.csv").write_text(file.getvalue())
    return run_of({"data.file": str(tmp_path / "table.csv"), "data.kinds": {"grade": "category"}}).advance(20)


def assert_predicts_alike(script, model, run, rows, tolerance=TOLERANCE):
    expected, spread = run.predict(rows), run.dataset.target_spread
    assert np.ptp(expected, axis=0).max() > 100 * tolerance * spread, "a constant network would prove nothing"
    np.testing.assert_allclose(script.predict(model, rows), expected, rtol=0, atol=tolerance * spread)


def some_rows(run):
    source = run.dataset.source
    black, white = source.pixel_range
    return (
        source.inputs[:20].transpose(0, 2, 3, 1) * ((white - black) / 255)
        if source.is_images
        else source.inputs[:20]
    )


NETWORKS = {
    **{
        f"every activation, norm {norm}, residual {residual}": ALL_ACTIVATIONS
        | {"model.norm": norm, "model.residual": residual, "model.dropout": 0.1, "train.lr": 0.003}
        for norm, residual in [("none", 0), ("none", 1), ("batch", 0), ("batch", 0.3), ("layer", 0), ("layer", 1)]
    },
    "a loop of layers": {"model.hidden": [6] * 5, "model.activation": "leaky_relu", "model.input_norm": True},
    "no hidden layer, softmax": {"model.hidden": [], "data.classes": 3, "data.scaling": "minmax"},
    "every feature, tanh output": {"data.features": list(FEATURES), "data.input_scale": 3, "model.output": "tanh"},
    "dense on images": DIGITS | {"data.standardize": True, "data.crop": [1, 8, 0, 6], "model.input_norm": True},
    "convolutions, flattened": DIGITS
    | {"model.conv": [3, 4], "model.norm": "batch", "data.resize": [11, 9], "data.filter": "sobel_x"},
    "convolutions, pooled into a residual": DIGITS
    | {"model.conv": [6], "model.pool": "average", "model.global_pool": "max", "model.residual": 0.5},
    "convolutions with layer norm": DIGITS
    | {"model.conv": [3], "model.pool": "none", "model.global_pool": "average", "model.norm": "layer"}
    | {"data.pad": 1, "data.pixels": "centred", "model.dropout": 0.2, "model.activation": "gelu"},
}


@pytest.mark.parametrize("settings", NETWORKS.values(), ids=NETWORKS)
def test_predictions_match(script_for, settings):
    run = run_of(settings).advance(30)
    script = script_for(run)
    assert_predicts_alike(script, script.load_model(), run, some_rows(run))


def test_a_colour_network_matches(script_for):
    images = np.random.default_rng(0).random((40, 6, 5, 3))
    run = run_of({"model.conv": [2], "model.input_norm": True}, (images, np.arange(40) % 3)).advance(30)
    script = script_for(run)
    assert_predicts_alike(script, script.load_model(), run, images)


def test_a_table_s_gaps_categories_dates_and_units_match(script_for, table_run):
    script = script_for(table_run)
    rows = [[1.5, " RED", "2024-03-09", 1.0], [None, TRICKY, "", "3"], ["?", "new", "2024-03-20", None]]
    assert_predicts_alike(script, script.load_model(), table_run, rows)
    by_name = [dict(zip(table_run.dataset.source.columns, row, strict=True)) for row in rows]
    assert_predicts_alike(script, script.load_model(), table_run, by_name)
    script.main([])
    with pytest.raises(SystemExit, match="--rows"):
        script.main(["--train"])


CHOICES = {"model.activation": ACTIVATIONS, "model.init": INITIALISERS, "train.loss": LOSSES}
CHOICES |= {"train.optimizer": OPTIMISERS, "train.schedule": SCHEDULES}


@pytest.mark.parametrize(("key", "name"), [(key, name) for key, table in CHOICES.items() for name in table])
def test_every_choice_has_its_line_in_to_keras_and_to_torch(key, name):
    """This needs neither framework, so a forgotten line shows wherever the tests run."""
    members = members_of(run_of({key: name}))
    assert all(ast.parse(members[script]).body for script in ("keras_model.py", "torch_model.py"))


TRAINING = {
    "sgd": {"train.l2": 0.05, "train.clip_norm": 0.3, "train.lr": 0.5, "train.balance_classes": True}
    | {"data.imbalance": 0.5},
    # Keras keeps the rate inside the velocity, so these two agree only at a constant rate.
    "momentum": {"train.momentum": 0.7, "model.output": "tanh"},
    "nesterov": {"data.name": "sine", "train.loss": "huber"},
    "adagrad": {"data.classes": 3, "train.loss": "mse", "train.frozen": [1]}
    | {"train.schedule": "step", "train.decay_steps": 2, "train.warmup": 2},
    "rmsprop": {"data.name": "sine", "train.loss": "mae", "train.warmup": 3, "train.lr": 0.01},
    "adam": {"data.classes": 4, "train.class_weights": [1, 2, 3, 0.5], "train.beta1": 0.8, "train.patience": 9},
    "adamw": {"train.weight_decay": 0.5, "model.bias": 0.5, "model.norm": "layer"}
    | {"train.schedule": "cosine", "train.decay_steps": 5},
}


@pytest.mark.parametrize("optimiser", OPTIMISERS)
def test_training_takes_the_steps_that_nablab_takes(script_for, optimiser):
    """On full batches no random number is drawn, so from the same weights all three must agree."""
    common = {"train.optimizer": optimiser, "train.batch_size": 1000, "train.lr": 0.05, "model.activation": "tanh"}
    run = run_of(common | TRAINING[optimiser])
    script, rows = script_for(run), some_rows(run)
    model, before = script.load_model(), run.predict(rows)
    script.train(model, *script.processing.load_data(), epochs=6)
    run.advance(6)
    if run.settings.train.patience:
        run.act("restore_best")
    assert np.abs(run.predict(rows) - before).max() > 0.01
    assert_predicts_alike(script, model, run, rows, tolerance=1e-4)


@pytest.mark.parametrize("gain", [1, 0.5])
@pytest.mark.parametrize("init", INITIALISERS)
def test_fresh_weights_have_the_size_that_nablab_s_have(script_for, init, gain):
    run = run_of({"model.hidden": [120, 60], "model.init": init, "model.init_gain": gain, "model.bias": 0.25})
    model, layer = script_for(run).build_model(), run.setup.architecture.layers[1]
    arrays = (
        model.get_weights()
        if hasattr(model, "get_weights")
        else [each.numpy() for each in model.state_dict().values()]
    )
    expected = np.square(layer.weights(run.state.weights)).mean()
    assert np.square(arrays[2]).mean() == pytest.approx(expected, rel=0.1)
    if INITIALISERS[init].is_pytorch:  # it also draws the biases, within 1 / √fan-in of their setting
        assert 0.8 < np.abs(arrays[3] - 0.25).max() * 120**0.5 <= 1
        assert 0 < np.abs(arrays[5]).max() * 60**0.5 <= 1
    else:
        assert (set(arrays[3]), set(arrays[5])) == ({0.25}, {0})


@pytest.mark.parametrize("augmentation", [{"shift": 1}, {"flip": True}, {"noise": 0.5}], ids=str)
def test_augmentation_reaches_the_training_batches_and_not_the_predictions(script_for, framework, augmentation):
    run = run_of(DIGITS | {f"data.augment_{name}": value for name, value in augmentation.items()})
    script, rows = script_for(run), some_rows(run)
    model, x = script.load_model(), script.processing.prepare(rows)
    assert_predicts_alike(script, model, run, rows)
    if framework == "torch":
        x = script.inputs_of(x)
    seen = model.layers[0](x, training=True) if framework == "keras" else script.augmented(x)
    assert seen.shape == x.shape
    assert abs(seen - x).max() > 0.5


def test_a_script_retrains_from_scratch(script_for, tmp_path, framework):
    run = run_of(DIGITS | {"model.hidden": [32], "train.l1": 1e-5, "data.augment_noise": 0.01, "steps": 60})
    script = script_for(run)
    script.main(["--train"])
    if framework == "keras":
        model = script.keras.saving.load_model(tmp_path / "retrained.keras")
    else:
        (model := script.build_model()).load_state_dict(script.torch.load(tmp_path / "retrained.pt"))
    right = script.predict(model, some_rows(run)).argmax(axis=1) == run.dataset.source.targets[:20]
    assert right.mean() >= 0.8


def test_the_self_check_catches_a_wrong_weight(script_for, tmp_path, framework):
    script = script_for(run_of({}).advance(30))
    weights = script.processing.read(f"{framework}_weights.npz")
    [*weights.values()][-1][0] += 0.01
    np.savez(tmp_path / f"{framework}_weights.npz", **weights)
    with pytest.raises(SystemExit, match="differ from nablab's"):
        script.main([])


def test_the_command_writes_scripts_that_check_themselves_from_any_folder(framework, tmp_path):
    run = run_of({"model.activation": "gelu", "model.residual": 0.5, "data.name": "penguins"}).advance(30)
    save(run, tmp_path / "run.nablab")
    assert main(["export", str(tmp_path / "run.nablab"), str(tmp_path / "model.zip")]) == 0
    with zipfile.ZipFile(tmp_path / "model.zip") as archive:
        archive.extractall(tmp_path / "model")
    words = [sys.executable, tmp_path / "model" / f"{framework}_model.py"]
    said = subprocess.run(words, capture_output=True, text=True, check=True, cwd=os.sep).stdout
    assert float(said.splitlines()[0].split()[-1].rstrip(".")) < TOLERANCE
    if framework == "keras":
        model = importlib.import_module("keras").saving.load_model(tmp_path / "model" / "model.keras")
        x = run.dataset.validation.x
        np.testing.assert_allclose(model.predict(x, verbose=0), run.evaluator.predict(x), atol=TOLERANCE)


def test_the_command_replaces_nothing_but_a_zip(tmp_path, capsys):
    save(Run(SMALL), path := tmp_path / "run.nablab")
    before = path.read_bytes()
    assert main(["export", str(path), str(path)]) == 2
    assert "is not a .zip file" in capsys.readouterr().err
    assert path.read_bytes() == before


def test_a_network_that_overflows_is_not_exported():
    with pytest.raises(InputError, match="outputs overflow"):
        members_of(run_of({"data.name": "sine", "model.init_gain": 1e30}))


def test_own_rows_go_in_only_by_choice_and_own_text_never_enters_code(table_run):
    before, members = bits(table_run), members_of(table_run)
    assert "data.npz" not in members
    assert "data.npz" in members_of(table_run, rows=True)
    assert [name for name, content in members.items() if b"import os #" in content] == ["model.json", "recipe.json"]
    assert not any(b"table.csv" in content for content in members.values())
    scripts = [ast.parse(content) for name, content in members.items() if name.endswith(".py")]
    imports = [
        ast.unparse(node) for tree in scripts for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)
    ]
    assert "nablab" not in " ".join(imports)
    assert bits(table_run) == before


def test_the_keras_code_is_what_a_course_teaches_and_is_in_the_script():
    run = run_of({"train.patience": 3})
    code = keras_code(run)
    assert all(word in code for word in ("keras.Sequential()", ".compile(", ".fit(", "EarlyStopping(patience=3"))
    assert code[code.index("def build_model") :] in members_of(run)["keras_model.py"].decode()
    assert "keras.Model(inputs, x)" in keras_code(run.change({"model.residual": 1}))


def test_curves_are_a_table_in_which_a_run_s_name_stays_text():
    run = Run(SMALL).advance(5).change({"train.lr": 0.1}).advance(5)
    rows = list(csv.DictReader(io.StringIO(curves_csv([(TRICKY, run), ("B", Run())]).decode("utf-8-sig"))))
    assert [(row["run"], int(row["step"])) for row in rows] == [*((f"'{TRICKY}", n) for n in range(11)), ("B", 0)]
    assert [float(row["batch_loss"]) for row in rows[1:11]] == run.history["batch_loss"].values.tolist()
    assert float(rows[10]["grad_norm_3"]) == run.measure().layers[2].grad_norm
    assert (rows[5]["changes"], rows[5]["rate"]) == ("train.lr=0.1", "0.1")
