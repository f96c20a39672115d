"""Fine-tuning in a workspace, and the views of the start and of the two modes."""

import numpy as np
import pytest

from nablab.hosting.store import Store
from nablab.protocol.wire import pack
from nablab.workspace.commands.editing import Set, Undo
from nablab.workspace.commands.fine_tuning import FineTune
from nablab.workspace.commands.linking import OpenLink, WriteLink
from nablab.workspace.outline import outline
from nablab.workspace.recovery import RestorableRun, Saver, restore_point, restore_runs
from nablab.workspace.workspace import Workspace
from nablab_engine import InputError, Run
from nablab_engine.recipe.settings import WRONG_MODES
from nablab_engine.training.pretraining import body_of
from tests.app.test_views import RECIPES, look, record
from tests.engine.runs import bits

MOONS = {"data.name": "moons"}
VIEWS = ["diagram", "mode_scores", "batch_norm", "first_loss", "activation_gradients"]


@pytest.fixture
def workspace(tmp_path):
    return Workspace("workspace", Store(tmp_path).storage("someone"))


def trained(workspace, recipe, rows=None, steps=5):
    run = Run(recipe, rows)
    if rows:
        workspace.storage.keep_source(run.recipe.data, run.dataset.source)
    workspace.replace(run.advance(steps))
    workspace.untouched = False
    return run


def table(columns, seed):
    x = np.random.default_rng(seed).normal(size=(60, columns))
    return x, (x[:, 0] > 0).astype(int)


def body(run):
    return body_of(run.setup, run.state).weights.tobytes()


@pytest.mark.parametrize(
    ("recipe", "values"),
    [
        ({"model": {"norm": "batch"}, "train": {"loss": "cross_entropy"}}, {"data.name": "sine"}),
        (
            {"data": {"name": "blobs", "classes": 5}, "train": {"frozen": [3]}},
            {"data.name": "blobs", "data.classes": 3},
        ),
        ({"data": {"name": "digits", "pad": 1}, "model": {"conv": [2], "hidden": [3]}}, {"data.name": "fashion"}),
        ({"data": {"name": "reverse", "samples": 100, "length": 4}}, {"data.name": "sort", "data.samples": 100}),
    ],
    ids=["to a number", "fewer classes", "pictures", "sequences"],
)
def test_the_body_goes_on_beside_a_twin_that_differs_in_nothing_else(workspace, recipe, values):
    old = trained(workspace, recipe)
    FineTune(values=values, freeze=True).apply(workspace)
    run, twin = (open_run.run for open_run in workspace.charted)
    shown = outline(workspace)
    assert {key for key, value in run.settings.flat().items() if twin.settings.get(key) != value} == {
        "model.pretrained",
        "train.frozen",
    }
    assert body(run.advance(5)) == body(old) != body(twin)
    assert run.gradients()[-1].any()
    assert len(pack("outline", **shown)) < 12_000  # it holds no weights
    Undo().apply(workspace)
    assert workspace.run is old


def test_no_new_validation_row_was_an_old_training_row(workspace):
    old = trained(workspace, {"data": {"standardize": False}})
    FineTune(values={"data.split": [0.05, 0.95, 0]}).apply(workspace)
    assert not set(map(tuple, old.dataset.train.x)) & set(map(tuple, workspace.run.dataset.validation.x))


def test_it_goes_from_one_file_to_another(workspace):
    new, number = trained(workspace, {}, table(3, 1)), workspace.active.id
    old = trained(workspace, {"model": {"hidden": [4]}}, table(3, 2))
    FineTune(data_of=number).apply(workspace)
    assert (workspace.run.settings.data.digest, body(workspace.run)) == (new.settings.data.digest, body(old))


@pytest.mark.parametrize(
    ("recipe", "steps", "values", "words"),
    [
        ({}, 0, MOONS, "not been trained"),
        (RECIPES["overflow"], 5, MOONS, "diverged"),
        ({"model": {"hidden": []}}, 5, MOONS, "no hidden layer"),
        ({}, 5, {"data.name": "wine"}, "read 2 inputs, and the data has 11"),
        ({"data": {"name": "wine"}}, 5, {"data.split": [0.5, 0.5, 0]}, "already learnt from these rows"),
        ({"data": {"name": "recall", "samples": 100}}, 1, {"data.name": "reverse"}, "other symbols"),
    ],
)
def test_what_cannot_be_fine_tuned_is_refused_and_changes_nothing(workspace, recipe, steps, values, words):
    trained(workspace, recipe, steps=steps)
    before = list(workspace.open_runs)
    with pytest.raises(InputError, match=words):
        FineTune(values=values).apply(workspace)
    assert workspace.open_runs == before


@pytest.mark.parametrize("values", [{"model.hidden": [32, 8]}, {"data.name": "xor"}, {"data.features": ["x1"]}])
def test_the_body_stays_through_a_restart_while_it_fits_and_its_loss_is_told(workspace, values):
    old = trained(workspace, {})
    FineTune(values=MOONS, freeze=True).apply(workspace)
    assert Set(values={"data.split": [0.1, 0.9, 0], "seed": 9}).apply(workspace) == []
    assert body(workspace.run) == body(old)
    (note,) = Set(values=values).apply(workspace)
    assert "Pretrained layers" in note
    assert (workspace.run.settings.model.pretrained, workspace.run.settings.train.frozen) == (None, ())


def test_a_link_holds_the_body_and_the_twin(workspace, tmp_path):
    trained(workspace, {})
    FineTune(values=MOONS).apply(workspace)
    link, other = WriteLink().apply(workspace).fragment, Workspace("other", Store(tmp_path).storage("another"))
    OpenLink(link=link).apply(other)
    assert [bits(each.run) for each in other.charted] == [bits(each.run) for each in workspace.charted]
    assert len(link) < 7_000


def test_a_body_too_large_for_a_link_survives_a_restart_of_the_server(workspace):
    trained(workspace, {"model": {"hidden": [220, 220]}}, steps=1)
    FineTune(values=MOONS).apply(workspace)
    with pytest.raises(InputError, match="too large for a link"):
        WriteLink().apply(workspace)
    Saver(workspace).save_due()
    runs = [RestorableRun(**fields) for fields in restore_point(workspace)["runs"]]
    restored, problem = restore_runs(Workspace("workspace", workspace.storage), runs)
    assert (bits(restored[workspace.active.id].run), problem) == (bits(workspace.run), None)


@pytest.mark.parametrize("name", [*RECIPES, "sequences"])
def test_the_views_of_the_start_and_of_the_modes_leave_the_run_as_it_was(name):
    recipe = RECIPES.get(name, {"data": {"name": "recall", "samples": 60}, "model": {"dropout": 0.2}})
    watched, unwatched = (Run(recipe).change(dict.fromkeys(WRONG_MODES, True)) for _ in range(2))
    for _ in range(3):
        for view in VIEWS[name == "sequences" :]:
            pack("view", data=look(watched, view))
        watched.advance(3)
    assert record(watched) == record(unwatched.advance(9))
