"""Reading image sets as people save them."""

import base64
import gzip
import io
import struct
import tarfile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from nablab_engine import Run, limits
from nablab_engine.data.images.arrays import images_source
from nablab_engine.data.images.reading import is_image_file, read_images
from nablab_engine.data.images.summary import contact_sheet, summarise
from tests import hdf5 as h5py
from tests.engine.image_files import COLOUR, GREY, LABELS, folders, hdf5, mat, npz, refused
from tests.pictures import picture, zipped


@pytest.fixture
def path(tmp_path):
    return tmp_path / "upload"


@pytest.mark.parametrize("write", [npz, hdf5, mat])
@pytest.mark.parametrize(
    ("images", "labels", "expected"),
    [
        (GREY, LABELS, GREY[:, None]),
        (GREY[..., None] / 255, np.eye(3)[LABELS], GREY[:, None]),
        (GREY.transpose(1, 2, 0), LABELS.astype(float)[None], GREY[:, None]),
        (COLOUR.astype(np.float32), LABELS[:, None], COLOUR.transpose(0, 3, 1, 2)),
        (COLOUR.transpose(0, 3, 1, 2) / 127.5 - 1, LABELS, COLOUR.transpose(0, 3, 1, 2)),
        (COLOUR.transpose(1, 2, 3, 0).astype(np.uint16) * 257, LABELS, COLOUR.transpose(0, 3, 1, 2)),
    ],
)
def test_every_layout_range_and_kind_of_label_gives_the_same_source(path, write, images, labels, expected):
    assert is_image_file(write(path, X=images, y=labels))
    source = read_images(path)
    assert_array_equal(source.inputs, expected)
    assert_array_equal(source.targets, LABELS)
    assert (source.task, source.classes, source.splits) == ("multiclass", ["0", "1", "2"], None)


@pytest.mark.parametrize(
    "pattern", ["{x}_{split}", "{split}{X}", "{split}_{word}", "{split}/{word}", "{split}_set_{x}", "{X}{split}"]
)
def test_a_files_own_splits_are_used(path, pattern):
    arrays = {
        pattern.format(x=x, X=x.upper(), word=word, split=split): values[rows]
        for x, word, values in [("x", "images", GREY), ("y", "labels", LABELS)]
        for split, rows in [("test", slice(50, 60)), ("train", slice(0, 30)), ("valid", slice(30, 50))]
    }
    source = read_images(hdf5(path, **arrays, class_names=["cat", "chèvre", "dog"], mean_image=COLOUR[0]))
    dataset = Run({}, source).dataset
    assert_array_equal(dataset.validation.x, (GREY[30:50] / np.float32(255)).reshape(20, -1))
    assert summarise(source)["splits"] == {"training": 30, "validation": 20, "test": 10}
    assert source.classes == ["cat", "chèvre", "dog"]


def test_overlapping_splits_are_merged_and_said_so(path):
    parts = {"train": slice(0, 42), "test": slice(42, 60), "val": slice(0, 60)}
    images = {f"X_{name}": GREY[rows].astype(np.float32) for name, rows in parts.items()}
    source = read_images(hdf5(path, **images, **{f"y_{name}": LABELS[rows] for name, rows in parts.items()}))
    assert_array_equal(source.inputs[:, 0], GREY)
    assert source.splits is None
    assert any("42 in validation and training, 18 in test and validation" in note for note in source.notes)


def test_validation_comes_out_of_training_and_never_out_of_test(path):
    source = read_images(npz(path, x_train=GREY[:50], y_train=LABELS[:50], x_test=GREY[50:], y_test=LABELS[50:]))
    assert summarise(source)["splits"] == {"training": 45, "validation": 5, "test": 10}
    assert (source.splits[50:] == 2).all()


def test_matlabs_newer_format_has_its_axes_reversed(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["X"], file["y"] = COLOUR.transpose(1, 2, 3, 0).T, LABELS[None]
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    assert_array_equal(read_images(path).inputs, COLOUR.transpose(0, 3, 1, 2))


def test_the_official_svhn_layout_gives_the_same_digits_as_a_grey_copy(tmp_path):
    """The official files have the images on the last axis, and call the digit 0 the class 10."""
    images, digits = np.random.default_rng(0).integers(0, 256, (40, 32, 32, 3), np.uint8), np.arange(40) % 10
    labels = np.where(digits, digits, 10).astype(np.uint8)[:, None]
    colour = read_images(mat(tmp_path / "official", X=images.transpose(1, 2, 3, 0), y=labels))
    copies = np.stack([Image.fromarray(image).convert("L") for image in images])
    grey = read_images(npz(tmp_path / "copy", X=copies, y=digits))
    assert colour.classes == grey.classes == list("0123456789")
    assert any("the label 10 was read as the digit 0" in note for note in colour.notes)
    merged = Run({"data": {"grey": True, "pixels": "raw"}}, colour).dataset.encoder.encode(colour.inputs)
    assert_allclose(grey.inputs.reshape(40, -1), merged, atol=1)
    assert_array_equal(colour.targets, digits)


def test_fractions_are_values_to_predict_unless_the_task_says_otherwise():
    assert images_source(GREY, LABELS / 2).task == "regression"
    assert images_source(GREY, LABELS / 2, "multiclass").classes == ["0.0", "0.5", "1.0"]
    assert_array_equal(images_source(GREY, LABELS + 5, "regression").targets, LABELS + 5)
    assert images_source(GREY, LABELS > 0).task == "binary"


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": GREY}, r"and labels y; found X \(60, 6, 8\)"),
        ({"X": GREY.reshape(60, -1), "y": LABELS}, r"\(n, height, width\)"),
        ({"X": GREY, "y": LABELS[:59]}, r"59 labels need images .* got \(60, 6, 8\)"),
        ({"X": GREY, "a": LABELS, "b": LABELS}, "not clear which arrays"),
        ({"X": GREY, "y": LABELS * 0}, "every image has the label 0"),
        ({"X": GREY, "y": np.ones((60, 3))}, "single 1 among 0s; row 0"),
        ({"X": GREY, "y": np.where(LABELS, 1, np.nan)}, "labels are missing"),
        ({"X": np.where(GREY, 1, np.nan), "y": LABELS}, "pixels are missing"),
        ({"X": GREY, "y": LABELS.astype(object)}, "pickled"),
        ({"X": np.ones((2, 257, 4)), "y": [0, 1]}, "the limit is 256 pixels"),
        ({"X": GREY, "y": LABELS, "X_test": COLOUR, "y_test": LABELS}, "6×8 grey and 6×8 colour"),
    ],
)
def test_arrays_that_cannot_be_used_get_a_message_that_names_the_cause(path, arrays, message):
    refused(npz(path, **arrays), message)


@pytest.mark.parametrize("prefix", ["", "./", "photos/", "test run/train/", "photos\\"])
def test_a_zip_of_folders_as_people_make_it(path, prefix):
    litter = {f"__MACOSX/{prefix}car/._00.png": b"x", f"{prefix}car/.DS_Store": b"x", f"{prefix}empty/": b""}
    source = read_images(zipped(path, litter | folders(prefix)))
    assert (source.classes, source.notes) == (["car", "ship", "train"], [])
    assert_array_equal(source.inputs, COLOUR[[0, 3, 1, 4, 2, 5]].transpose(0, 3, 1, 2))
    assert_array_equal(source.targets, [0, 0, 1, 1, 2, 2])


def test_a_zip_with_split_folders_says_what_it_leaves_out(path):
    files = folders("set/Training/Training/", range(9)) | folders("set/val/", range(9, 12))
    files |= {"set/test/test/1.png": picture(GREY[0]), "cover.png": picture(GREY[0]), "set/README": b"hello"}
    files |= {"set/val/car/empty.jpg": b"", "set/val/car/cut.png": picture(COLOUR[0])[:80]}
    source = read_images(zipped(path, files))
    assert summarise(source)["splits"] == {"training": 9, "validation": 3, "test": 0}
    assert source.notes[:3] == [
        "Left out as not named as a picture: 1, such as set/README.",
        "Left out as unlabelled: 2, such as cover.png.",
        "Left out as damaged: 2, such as set/val/car/cut.png.",
    ]


def test_pictures_of_every_kind_look_as_a_viewer_shows_them(path):
    upright = np.repeat(np.linspace(0, 255, 16), 24).reshape(16, 24).astype(np.uint8)
    turned = Image.Exif()
    turned[0x0112] = 6
    files = {
        "a/plain.png": picture(upright),
        "a/deep.png": picture(upright.astype(np.uint16) * 257),
        "a/palette.png": picture(Image.fromarray(upright).convert("P")),
        "a/ink.png": picture(np.dstack([0 * upright, 255 - upright])),
        "b/turned.JPG": picture(np.rot90(upright), "JPEG", exif=turned, quality=100),
        "b/print.jpeg": picture(Image.fromarray(upright).convert("CMYK"), "JPEG", quality=100),
        "b/large.png": picture(upright.repeat(3, axis=0).repeat(3, axis=1)),
    }
    source = read_images(zipped(path, files))
    assert_allclose(source.inputs, np.broadcast_to(upright, (7, 1, 16, 24)), atol=3)
    assert source.notes == [
        "1 of the 7 pictures were resized to 16×24.",
        "Pixels run from 0 to 65535, which were read as black and white.",
    ]


def test_photographs_are_shrunk(path):
    files = {
        f"{colour}/1.jpg": picture(Image.new("RGB", (1200, 900), colour), "JPEG") for colour in ("red", "blue")
    }
    source = read_images(zipped(path, files))
    assert source.inputs.shape == (2, 3, 48, 64)
    assert_allclose(source.inputs[:, :, 0, 0], [[0, 0, 255], [255, 0, 0]], atol=2)


def test_a_zip_without_class_folders_is_refused(path):
    refused(
        zipped(path, {"1.png": picture(GREY[0])}),
        "no labels, or all the same one: put each in a folder for its class",
    )


def test_tables_are_not_taken_for_images(path):
    assert not is_image_file(zipped(path, {"[Content_Types].xml": b"", "xl/media/logo.png": picture(GREY[0])}))
    path.write_text("MATLAB,Python\n1,2\n")
    assert not is_image_file(path)


def test_the_contact_sheet_shows_the_classes_in_turn():
    url = contact_sheet(images_source(GREY, np.sort(LABELS)))
    sheet = np.asarray(Image.open(io.BytesIO(base64.b64decode(url.removeprefix("data:image/png;base64,")))))
    assert_array_equal(sheet[:6, 10:18, 0], GREY[20])


def test_a_matlab_file_may_hold_other_things_too(path):
    notes = {"history": np.zeros((1000, 1000)), "author": "Ada"}
    source = read_images(mat(path, notes=notes, X=GREY, cells=np.array([1, "a"], object), y=LABELS))
    assert_array_equal(source.inputs[:, 0], GREY)


def test_hdf5_names_may_be_utf8_of_a_fixed_length(path):
    names = np.array([name.encode() for name in ("Käse", "猫", "dog")], h5py.string_dtype("utf-8", 12))
    assert read_images(hdf5(path, X=GREY, y=LABELS, classes=names)).classes == ["Käse", "猫", "dog"]
    assert read_images(hdf5(path, X=GREY, y=names[LABELS])).classes == ["Käse", "dog", "猫"]


def idx(array):
    return (
        bytes([0, 0, 8, array.ndim]) + struct.pack(f">{array.ndim}I", *array.shape) + array.astype("u1").tobytes()
    )


@pytest.mark.parametrize(
    "forms",
    [
        ["{}-idx{}-ubyte"],
        ["mnist/{}-idx{}-ubyte.gz"],
        ["raw/{}-idx{}-ubyte", "raw/{}-idx{}-ubyte.gz"],
        ["{}.idx{}-ubyte", "{0}-idx{1}-ubyte/{0}-idx{1}-ubyte"],
    ],
)
def test_mnists_own_files_with_their_splits(path, forms):
    arrays = {
        "train-images": GREY[:50],
        "train-labels": LABELS[:50],
        "t10k-images": GREY[50:],
        "t10k-labels": LABELS[50:],
    }
    files = {
        form.format(name, array.ndim): gzip.compress(idx(array)) if form.endswith(".gz") else idx(array)
        for form in forms
        for name, array in arrays.items()
    }
    assert is_image_file(zipped(path, files))
    source = read_images(path)
    assert_array_equal(source.inputs[:, 0], GREY)
    assert_array_equal(source.targets, LABELS)
    assert summarise(source)["splits"] == {"training": 45, "validation": 5, "test": 10}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_one_idx_file_is_said_to_need_the_other(path, pack):
    path.write_bytes(pack(idx(GREY)))
    assert is_image_file(path)
    refused(path, "put both files in one zip")


@pytest.mark.parametrize(("write", "suffix"), [(npz, "npz"), (hdf5, "h5"), (mat, "mat")])
def test_files_of_arrays_in_a_zip(path, write, suffix):
    train, test = (write(path, X=GREY[rows], y=LABELS[rows]).read_bytes() for rows in (slice(50), slice(50, 60)))
    source = read_images(zipped(path, {f"test.{suffix}": test, f"train.{suffix}": train}))
    assert_array_equal(source.inputs[:, 0], GREY)
    assert summarise(source)["splits"]["test"] == 10


@pytest.mark.parametrize("header", ["", "Label\n"])
def test_an_array_of_images_with_a_table_of_labels(path, header):
    np.save(images := io.BytesIO(), GREY)
    labels = header + "\n".join(np.array(["car", "ship", "train"])[LABELS])
    source = read_images(zipped(path, {"images.npy": images.getvalue(), "Labels.csv": labels}))
    assert_array_equal(source.targets, LABELS)


def tar_of(files):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


def test_a_tar_and_a_zip_of_zips_are_read_as_a_zip_is(path):
    inner = zipped(path, folders("photos/")).read_bytes()
    expected = read_images(path).inputs
    for content in (tar_of(folders("./photos/")), zipped(path, {"train.zip": inner}).read_bytes()):
        path.write_bytes(content)
        assert is_image_file(path)
        assert_array_equal(read_images(path).inputs, expected)


def test_no_wrapping_unpacks_past_the_limit(path, monkeypatch):
    monkeypatch.setattr(limits, "IMAGE_BYTES", 2_000_000)
    large = idx(np.zeros((1500, 32, 32)))
    inner = zipped(path, {"a/1.png": large}).read_bytes()
    for files in (
        {"a.zip": inner, "b.zip": inner},
        {f"{name}-idx3-ubyte.gz": gzip.compress(large) for name in "ab"},
    ):
        refused(zipped(path, files), "the limit is 2 MB")
    path.write_bytes(tar_of({"a/1.png": large, "a/2.png": large}))
    refused(path, "the limit is 2 MB")


def test_a_packed_table_is_not_taken_for_images(path):
    assert not is_image_file(
        zipped(path, {"iris.csv": b"a,b", "__MACOSX/._iris.png": b"", "iris.png": picture(GREY[0])})
    )
    path.write_bytes(gzip.compress(b"a,b\n1,2\n"))
    assert not is_image_file(path)
