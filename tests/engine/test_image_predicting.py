"""New pictures are converted as the training pictures were."""

import ast
import io
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from nablab_engine import InputError, Run
from nablab_engine.data.images import decoding, preparation
from nablab_engine.data.images import pictures as standalone
from nablab_engine.data.images.new_pictures import pictures_in
from nablab_engine.data.images.pictures import Converter
from tests.pictures import noise, picture, zipped

NAMES = sorted(f"{'ab'[number % 2]}/{number:02}.png" for number in range(12))
PHOTOS = np.array([noise(number, (15, 20, 3)).repeat(10, axis=0).repeat(10, axis=1) for number in range(12)])
KINDS = {
    "colour": PHOTOS,
    "grey": PHOTOS[..., 0],
    "transparent": np.concatenate([PHOTOS, PHOTOS[::-1, :, :, :1]], axis=3),
    "twelve bits": PHOTOS[..., 0].astype(np.uint16) * 16,
    "dim": PHOTOS[..., 0] // 16,
}


def trained(path, originals):
    files = dict(zip(NAMES, map(picture, originals), strict=True))
    return Run({"data": {"file": str(zipped(path, files))}, "model": {"hidden": [4]}}), files


def own_predictions(run):
    predictions = run.evaluator.predict(run.dataset.encoder.encode(run.dataset.source.inputs))
    assert np.ptp(predictions) > 0.01
    return predictions


@pytest.mark.parametrize("kind", KINDS)
def test_the_training_pictures_give_their_own_inputs_in_every_form(tmp_path, kind):
    originals, folder = KINDS[kind], tmp_path / "folder"
    run, files = trained(tmp_path / "set.zip", originals)
    for name, content in (files | {"a/.hidden.png": b"", "a/notes.txt": b""}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    source, expected = run.dataset.source, own_predictions(run)
    assert source.inputs.shape[2:] == (48, 64)
    paths, images = [folder / name for name in NAMES], [Image.open(io.BytesIO(each)) for each in files.values()]
    for given in (tmp_path / "set.zip", folder, str(folder), paths, images, originals, list(originals)):
        assert_array_equal(Converter(source.inputs.shape[1:], source.pixel_range).convert(given), source.inputs)
        assert_allclose(run.predict(given), expected, atol=1e-6)
    assert_allclose(run.predict(paths[3]), expected[3:4], atol=1e-6)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("pictures") / "set.zip", PHOTOS)[0]


def test_arrays_may_have_any_size_layout_and_type(run):
    expected = own_predictions(run)
    assert_allclose(run.predict(PHOTOS.transpose(0, 3, 1, 2).astype(float)), expected, atol=1e-6)
    assert_allclose(run.predict(PHOTOS[0]), expected[:1], atol=1e-6)
    assert_allclose(run.predict([PHOTOS[0][::2, ::2], PHOTOS[1]]), expected[:2], atol=0.01)
    assert_allclose(run.predict(PHOTOS[..., 0]), run.predict(PHOTOS[..., [0, 0, 0]]), atol=1e-6)


def test_a_file_is_in_bytes_whatever_range_the_training_arrays_had(tmp_path):
    images = PHOTOS[:, ::10, ::10, 0]
    (tmp_path / "one.png").write_bytes(picture(images[0]))
    for black, white in [(0, 1), (-1, 1), (0, 16), (0, 4095)]:
        run = Run({}, (black + images / 255 * (white - black), np.arange(12) % 2))
        assert_allclose(run.predict(tmp_path / "one.png"), own_predictions(run)[:1], atol=1e-6)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (PHOTOS / 255, "would be all black, since the network was trained on pixels from 0 to 255"),
        (PHOTOS * 256.0, "runs from 0 to 65280, but the network was trained on pixels from 0 to 255"),
        (PHOTOS * np.nan, "runs from nan"),
        ([{"a": 1}], "should be numbers"),
        ("absent.png", "cannot read absent.png"),
    ],
)
def test_what_cannot_be_converted_is_refused(run, given, message):
    with pytest.raises(InputError, match=message):
        run.predict(given)


def test_a_damaged_picture_is_named_and_never_shifts_the_results(run, tmp_path):
    path = zipped(tmp_path / "new.zip", {"1.png": picture(PHOTOS[0]), "2.png": b"", "3.png": picture(PHOTOS[2])})
    images, names, notes = pictures_in(path, run.dataset.source)
    assert_array_equal(images, run.dataset.source.inputs[[0, 2]])
    assert (names, notes) == (["1.png", "3.png"], ["Left out as damaged: 1, such as 2.png."])
    with pytest.raises(InputError, match=r"damaged: 1, such as 2\.png"):
        run.predict(path)
    with pytest.raises(ValueError, match=r"2\.png is damaged"):
        Converter((3, 48, 64)).convert(path)


def test_files_of_arrays_and_of_pixel_columns(tmp_path):
    images = PHOTOS[:, :40:10, :40:10, 0]
    run, rows = Run({}, (images, np.arange(12) % 2)), images.reshape(12, -1)
    np.savez(tmp_path / "new.npz", X=images, y=np.arange(12))
    np.save(tmp_path / "new.npy", images)
    header = ",".join(f"pixel{at}" for at in range(16)[::-1])
    np.savetxt(tmp_path / "named.csv", rows[:, ::-1], "%d", ",", header=header, comments="")
    np.savetxt(tmp_path / "bare.csv", rows, "%d", ",")
    for given in (*tmp_path.iterdir(), rows):
        assert_allclose(run.predict(given), own_predictions(run), atol=1e-6)


def test_the_converter_needs_only_numpy_and_pillow():
    carried = (decoding, preparation, standalone)
    nodes = [node for module in carried for node in ast.walk(ast.parse(Path(module.__file__).read_text()))]
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    outside = set(modules) - {module.__name__ for module in carried}
    assert {module.split(".")[0] for module in outside} - sys.stdlib_module_names == {"numpy", "PIL"}
