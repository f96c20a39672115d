"""`.nablab` files: what they keep, and what is said of a bad one."""

import io
import json
import os
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nablab_engine import InputError, Run, load, save
from nablab_engine.saves import saved_recipe
from nablab_engine.saves.archive import write_archive
from tests.engine.runs import SMALL, bits, curves, reloaded, saved

LOG = [{"step": 100, "set": {"train.optimizer": "momentum"}}, {"step": 900, "action": "redraw"}]
RECIPE = SMALL | {"model": {"hidden": [4], "norm": "batch"}, "changes": LOG}


@pytest.fixture(scope="module")
def good():
    return saved(Run(RECIPE).seek(300))


@pytest.fixture
def own_run(tmp_path):
    rows = [f"{number},{'ab'[number % 2]},{number * number % 17}" for number in range(40)]
    (tmp_path / "private.csv").write_text("\n".join(["size,secret_kind,price", *[f"0.{row}.5" for row in rows]]))
    return Run({"data": {"file": str(tmp_path / "private.csv")}}).seek(20)


def members_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def rewritten(content, edit):
    """As another program might write it: changed, with checksums that match."""
    members = {
        name: json.loads(member) if name.endswith(".json") else np.load(io.BytesIO(member))
        for name, member in members_of(content).items()
        if name != "manifest.json"
    }
    edit(members)
    file = io.BytesIO()
    write_archive(file, members)
    return file.getvalue()


def refusal(content, **options):
    with pytest.raises(InputError) as error:
        load(io.BytesIO(content), **options)
    return str(error.value)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("step", [0, 100, 700])
def test_a_save_holds_state_curves_checkpoints_and_changes_to_come(step, dtype):
    run = Run(RECIPE, dtype=dtype).seek(step)
    again = reloaded(run)
    assert (again.recipe, bits(again), curves(again)) == (run.recipe, bits(run), curves(run))
    assert saved(again) == saved(run)
    assert bits(again.seek(1000)) == bits(run.seek(1000))


def test_a_run_saved_while_rewound_keeps_its_future_without_replaying_it(monkeypatch):
    run = Run(RECIPE).seek(1000)
    end, again = bits(run), reloaded(run.seek(50))
    monkeypatch.delattr("nablab_engine.training.loop.TrainingLoop.train")
    assert (again.step, again.furthest, curves(again)) == (50, 1000, curves(run))
    assert again.seek(768).step == 768
    assert bits(again.seek(1000)) == end


def test_own_rows_are_included_and_their_path_is_not(own_run, tmp_path):
    content = saved(own_run)
    (tmp_path / "private.csv").unlink()
    assert not any(b"private" in member for member in members_of(content).values())
    assert bits(load(io.BytesIO(content)).seek(60)) == bits(own_run.seek(60))


def test_a_save_without_rows_needs_the_same_data(own_run, tmp_path):
    content, source = saved(own_run, rows=False), own_run.dataset.source
    assert not [name for name in members_of(content) if name.startswith("data/")]
    assert saved_recipe(io.BytesIO(content)).data.digest == source.digest
    assert "your own data" in refusal(content)
    assert bits(load(io.BytesIO(content), source)) == bits(own_run)
    other = tmp_path / "other.csv"
    other.write_text((tmp_path / "private.csv").read_text().replace("0.39,", "0.41,"))
    assert "other data" in refusal(content, data=Run({"data": {"file": str(other)}}).dataset.source)


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "run.nablab"
    save(Run(SMALL).seek(5), path)
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(InputError, match=r"cannot write .*run.nablab: No space left"):
        save(Run(SMALL).seek(9), path)
    assert (load(path).step, list(tmp_path.iterdir())) == (5, [path])


def test_other_files_are_said_not_to_be_saves(tmp_path):
    np.savez(tmp_path / "arrays.npz", x=np.zeros(3))
    for content in (b"", b"steps = 3", (tmp_path / "arrays.npz").read_bytes(), zipped({"manifest.json": "[]"})):
        assert refusal(content) == "the file is not a saved nablab run"


@pytest.mark.parametrize("kept", [0.01, 0.5, 0.999])
def test_a_cut_off_file_is_said_to_be(good, kept):
    assert "cut off" in refusal(good[: int(len(good) * kept)])


def test_a_newer_format_is_said_to_be(good):
    assert "format 3, from a newer nablab" in refusal(zipped(members_of(good) | {"manifest.json": '{"nablab": 3}'}))


def test_every_member_is_covered_by_a_checksum(good):
    members = members_of(good)
    assert load(io.BytesIO(zipped(members))).step == 300
    for name in members.keys() - {"manifest.json"}:
        altered = members[name][:-1] + bytes([members[name][-1] ^ 1])
        assert f"{name} does not match its checksum" in refusal(zipped(members | {name: altered}))
        assert f"{name} is missing" in refusal(zipped({key: members[key] for key in members if key != name}))


def test_sizes_are_checked_before_anything_is_unpacked(good):
    swollen = zipped(members_of(good) | {"states/weights.npy": bytes(5_000_000)})
    assert "the limit is 1 MB" in refusal(swollen, most_bytes=1_000_000)
    assert "states/weights.npy is larger than it can be" in refusal(swollen)
    assert "unusual method" in refusal(zipped(members_of(good), zipfile.ZIP_BZIP2))


def test_an_array_of_objects_is_never_unpickled(good, monkeypatch):
    real_save = np.save
    monkeypatch.setattr(np, "save", lambda file, array, allow_pickle: real_save(file, array))
    content = rewritten(good, lambda members: members.update({"states/weights.npy": np.array([None])}))
    assert "states/weights.npy cannot be read" in refusal(content)


def counters(**values):
    return lambda members: members["progress.json"]["states"][0].update(values)


def array(name, change):
    return lambda members: members.update({f"{name}.npy": change(members[f"{name}.npy"])})


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda members: members["recipe.json"]["data"].update(file="table.csv"), "cannot name a file"),
        (lambda members: members["recipe.json"]["model"].update(hidden=[5]), "weights do not fit its recipe"),
        (lambda members: members["recipe.json"]["changes"].clear(), "count of changes made does not fit"),
        (lambda members: members["progress.json"].update(furthest=[200, 1]), "from after its last step"),
        (counters(applied=0), "count of changes made does not fit"),
        (counters(cursor=48), "does not fit the run's data"),
        (counters(updates=-1), "updates: should be greater than or equal to 0"),
        (counters(drawn_at=200), "drawn_at does not fit"),
        (counters(divergence={"step": 301, "layer": 9, "quantity": "loss"}), "divergence does not fit"),
        (array("states/moments", lambda moments: moments[1:]), "moments do not fit"),
        (array("states/weights", lambda weights: weights.astype("int32")), "weights do not fit"),
        (array("states/weights", lambda weights: weights * np.nan), "weights are not all finite"),
        (array("steps/train_loss", lambda steps: steps[::-1]), "train_loss are out of order"),
        (array("values/grad_norm", lambda norms: norms[:, 1:]), "grad_norm does not fit"),
    ],
)
def test_a_file_that_its_recipe_could_not_have_made_is_refused(good, edit, message):
    assert message in refusal(rewritten(good, edit))


def test_saved_rows_are_checked(own_run):
    assert "not one to a row" in refusal(rewritten(saved(own_run), array("data/targets", lambda y: y[1:])))


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(st.integers(-2500, 2500), st.integers(0, 255)), min_size=1, max_size=3))
def test_changed_bytes_give_a_message_or_the_very_same_run(good, edits):
    content = bytearray(good)
    for position, value in edits:
        content[position] = value
    try:
        run = load(io.BytesIO(content))
    except InputError:
        return
    assert saved(run) == good
