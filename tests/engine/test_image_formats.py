"""Pictures of every format, depth and size, and tables of pixels."""

import struct
import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from nablab_engine import InputError
from nablab_engine.data.images.pixel_tables import pixel_source
from nablab_engine.data.images.reading import is_image_file, read_images
from nablab_engine.data.source import TEST
from nablab_engine.data.tables.grid import read_grid
from nablab_engine.recipe import Data
from tests.pictures import noise, picture, pictures, zipped

HEIC = b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(100)
RAMP = np.linspace(0, 1, 64).reshape(8, 8)
IMAGES = np.array([noise(number, (12, 12)) for number in range(20)])
IMAGES[:, 0] = 0  # a blank border, which a table would leave out
LABELS = np.arange(20) % 3


@pytest.fixture
def path(tmp_path):
    return tmp_path / "upload"


def test_every_usual_format_gives_the_same_pixels(path):
    kinds = {"png": "PNG", "webp": "WEBP", "BMP": "BMP", "tif": "TIFF", "gif": "GIF", "pgm": "PPM", "jpg": "WEBP"}
    files = {
        f"{pet}/1.{end}": picture(noise(0), kind, lossless=True) for pet in "ab" for end, kind in kinds.items()
    }
    source = read_images(zipped(path, files))
    assert_array_equal(source.inputs, np.broadcast_to(noise(0), (14, 1, 8, 8)))


def colour_png(values):
    """Pillow cannot write 16 bits of colour."""
    height, width, _ = values.shape
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in values)
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 16, 2, 0, 0, 0),
        b"IDAT" + zlib.compress(rows),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


DEEP = {
    "png": lambda values: picture(values.astype(np.uint16)),
    "tiff": lambda values: picture(values.astype(np.uint16), "TIFF"),
    "float.tiff": lambda values: picture(values.astype(np.float32), "TIFF"),
    "colour.png": lambda values: colour_png(np.dstack([values] * 3)),
}


@pytest.mark.parametrize("bits", [8, 10, 12, 16])
@pytest.mark.parametrize("kind", DEEP)
def test_deep_pictures_keep_their_levels_and_their_brightness(path, kind, bits):
    files = {
        f"{name}/1.{kind}": DEEP[kind](np.rint(RAMP * share * (2**bits - 1)))
        for name, share in [("a", 1), ("b", 0.2)]
    }
    assert_allclose(read_images(zipped(path, files)).inputs[:, 0], [RAMP * 255, RAMP * 51], atol=2)


def test_a_photograph_of_two_hundred_megapixels_is_read(path):
    # A JPEG whose data ends early is grey from there on, so a small one can declare any size.
    small = picture(np.full((16, 16), 128, np.uint8), "JPEG")
    frame = b"\xff\xc0\x00\x0b\x08"
    huge, vast = (
        small.replace(frame + struct.pack(">HH", 16, 16), frame + struct.pack(">HH", *size))
        for size in [(12_240, 16_320), (60_000, 60_000)]
    )
    pillows_limit = Image.MAX_IMAGE_PIXELS
    source = read_images(zipped(path, pictures(["a/1.png", "b/1.png"]) | {"b/huge.jpg": huge, "b/vast.jpg": vast}))
    assert_array_equal(source.inputs[2], np.full((1, 8, 8), 128))
    assert source.notes[-1] == "Left out as too large to read safely: 1, such as b/vast.jpg."
    assert pillows_limit == Image.MAX_IMAGE_PIXELS


def test_pictures_count_at_the_size_that_they_are_shrunk_to(path, monkeypatch):
    monkeypatch.setattr("nablab_engine.limits.IMAGE_BYTES", 4_000_000)
    screens = {f"{colour}/1.png": picture(Image.new("RGBA", (1920, 1080), colour)) for colour in ("red", "blue")}
    assert read_images(zipped(path, screens)).inputs.shape == (2, 3, 36, 64)


def test_heic_is_named_wherever_it_is_met(path):
    path.write_bytes(HEIC)
    assert is_image_file(path)
    with pytest.raises(InputError, match="HEIC"):
        read_images(path)
    usable = pictures(["a/1.png", "b/1.png"])
    for files in ({"a/1.HEIC": HEIC, "b/1.heic": HEIC}, {"1.heic": HEIC}, usable | {"c/1.jpg": HEIC}):
        assert is_image_file(zipped(path, files))
        with pytest.raises(InputError, match=r"1\.\w+ is in HEIC format"):
            read_images(path)
    assert read_images(zipped(path, usable | {"b/2.heic": HEIC})).notes[0].startswith("Left out as in HEIC format")


def table_source(columns, header=True, **settings):
    rows = [list(columns)] * header + list(zip(*columns.values(), strict=True))
    data = Data(**settings)
    return pixel_source(read_grid("\n".join(",".join(map(str, row)) for row in rows).encode(), data), data)


def pixels(pattern):
    return {
        pattern.format(at=at, nth=at + 1, row=at // 12 + 1, column=at % 12 + 1): values
        for at, values in enumerate(IMAGES.reshape(20, -1).T)
    }


@pytest.mark.parametrize(
    ("columns", "header"),
    [
        ({"label": LABELS} | pixels("pixel{at}"), True),
        (pixels("Pixel {nth}") | {"digit": LABELS}, True),
        ({"label": LABELS} | pixels("{row}x{column}"), True),
        (pixels("pixel_{row}_{column}") | {"target": LABELS}, True),
        ({"id": range(20), "digit": LABELS} | dict(sorted(pixels("px{at}").items())), True),
        (pixels("{at}") | {"label": LABELS}, True),
        ({"label": LABELS} | pixels("{at}"), False),
        (pixels("{at}") | {"label": LABELS}, False),
    ],
)
def test_pixel_columns_are_images(columns, header):
    source = table_source(columns, header)
    assert_array_equal(source.inputs[:, 0], IMAGES)
    assert_array_equal(source.targets, LABELS)


def test_a_table_of_pixels_may_give_the_splits_and_lack_a_cell():
    columns = {"label": ["", *LABELS[1:]], "Usage": ["Training"] * 16 + ["PublicTest"] * 4} | pixels("pixel{at}")
    source = table_source(columns)
    assert_array_equal(source.inputs[:, 0], IMAGES[1:])
    assert np.count_nonzero(source.splits == TEST) == 4
    assert "Left out for lack of a label or a pixel: 1, such as line 2." in source.notes


def test_other_tables_stay_tables():
    label = {"label": LABELS}
    assert table_source(label | pixels("gene{at}")) is None
    assert table_source(label | pixels("pixel{at}") | {"pixel144": LABELS}) is None
    assert table_source(label | {name: values % 5 for name, values in pixels("{at}").items()}, False) is None
    assert table_source(label | {name: values / 7 for name, values in pixels("{at}").items()}, False) is None
    assert table_source(label | pixels("pixel{at}"), kinds={"pixel0": "number"}) is None
