"""A stored link names its file and reads it again, so the first rules must always give the same rows."""

import zlib

import numpy as np
import pytest

from nablab_engine.data.images.reading import read_images
from tests.pictures import as_macos_zips, noise, picture, pictures, zipped


def each_in(*folders):
    return pictures(f"{folder}/{number}.png" for folder in folders for number in range(3))


ZIPS = {
    "unlabelled folder": each_in("train/cat", "train/dog", "predict"),
    "letter case": each_in("train/cat", "train/dog", "val/Cat", "val/Dog", "test/unknown"),
    "no validation": pictures(f"train/{'ab'[row % 2]}/{row}.png" for row in range(30))
    | {"test/A/1.png": picture(noise(99))},
    "splits in classes": each_in("cat/train", "cat/test", "dog/train", "dog/test"),
    "mac names": each_in("Käse", "Kz", "猫"),
    "other formats": each_in("a", "b") | {"a/4.bmp": picture(noise(9), "BMP"), "b/4.jpg": picture(noise(8), "GIF")},
    "twelve bits": {
        f"{number % 2}/{number}.png": picture(noise(number).astype(np.uint16) * 16) for number in range(6)
    },
    "table": pictures(f"{'ab'[row // 3]}/{row}.png" for row in range(6))
    | {"labels.csv": "file,label\n" + "".join(f"{row}.png,{row % 2}\n" for row in range(6))},
}
# The classes, targets, splits, pixel range and a checksum of the pixels, as nablab gave them under those rules.
EXPECTED = {
    "unlabelled folder": (["predict", "train"], "000111111", "", (0.0, 255.0), 2400641778),
    "letter case": (
        ["Cat", "Dog", "cat", "dog", "unknown"],
        "222333000111444",
        "000000111111222",
        (0.0, 255.0),
        1612986823,
    ),
    "no validation": (
        ["A", "a", "b"],
        "1111111111111112222222222222220",
        "0000001000000001000000010000002",
        (0.0, 255.0),
        1723867058,
    ),
    "splits in classes": (["cat", "dog"], "000000111111", "", (0.0, 255.0), 1161282530),
    "mac names": (["Kz", "K├ñse", "τî½"], "000111222", "", (0.0, 255.0), 1784148672),
    "other formats": (["a", "b"], "000111", "", (0.0, 255.0), 903887354),
    "twelve bits": (["0", "1"], "000111", "", (0.0, 15.0), 991911403),
    "table": (["a", "b"], "000111", "", (0.0, 255.0), 903887354),
}


def facts_of(source):
    targets, splits = (
        "".join(str(int(value)) for value in each)
        for each in (source.targets, [] if source.splits is None else source.splits)
    )
    return source.classes, targets, splits, source.pixel_range, zlib.crc32(source.inputs.tobytes())


@pytest.mark.parametrize("name", ZIPS)
def test_the_first_rules_read_a_zip_as_they_always_did(tmp_path, name):
    path = (as_macos_zips if name == "mac names" else zipped)(tmp_path / "upload", ZIPS[name])
    assert facts_of(read_images(path, rules=1)) == EXPECTED[name]
    assert facts_of(read_images(path)) != EXPECTED[name]
