"""Pictures without SciPy and Pillow, as in a browser. Both libraries serve here as the reference."""

import asyncio
import base64
import io
import sys
from types import SimpleNamespace

import numpy as np
import PIL
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import ndimage
from scipy.io import savemat

from nablab_engine import InputError, Run, load, save
from nablab_engine.data.images.browser import is_cut_off, with_decoder
from nablab_engine.data.images.decoding import PillowPicture
from nablab_engine.data.images.new_pictures import pictures_in
from nablab_engine.data.images.pictures import Converter
from nablab_engine.data.images.preparation import filtered, resized_bytes
from nablab_engine.data.images.reading import read_images
from nablab_engine.data.images.summary import contact_sheet
from tests.pictures import noise, picture, pictures, turned, zipped

KERNEL = np.random.default_rng(0).normal(size=(3, 3))
IN_SCIPY = {
    "kernel": lambda image: ndimage.correlate(image, KERNEL),
    "sobel_x": lambda image: ndimage.correlate(image, np.outer([1, 2, 1], [-1, 0, 1])),
    "gaussian": lambda image: ndimage.gaussian_filter(image, 1),
    "gaussian_gradient": lambda image: np.hypot(
        *(ndimage.gaussian_filter(image, 1, by) for by in ((0, 1), (1, 0)))
    ),
}


@pytest.mark.parametrize("name", IN_SCIPY)
@pytest.mark.parametrize("shape", [(50, 1, 28, 28), (2, 3, 1, 3)])
def test_a_filter_gives_the_bits_that_scipy_gave(name, shape):
    images = noise(1, shape).astype(np.float32) / 255
    images[0] = 0.3  # Rounding errors here would be magnified by `standardize`.
    expected = [[IN_SCIPY[name](channel) for channel in image] for image in images]
    assert_array_equal(filtered(images, name, KERNEL), np.array(expected), strict=True)


def test_resizing_gives_the_bits_that_pillow_gave():
    random = np.random.default_rng(0)
    # Before version 13, Pillow took the axes in another order for some sizes, and so rounded differently.
    allowed = 0 if int(PIL.__version__.split(".")[0]) >= 13 else 1
    for number, most in enumerate([(20, 12, 12, 12)] * 300 + [(700, 700, 200, 200)] * 30):
        *old, height, width = random.integers(1, most).tolist()
        image = noise(number, old)
        expected = np.asarray(Image.fromarray(image).resize((width, height), Image.Resampling.BILINEAR), int)
        assert np.abs(resized_bytes(image[None], height, width)[0] - expected).max() <= allowed


@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_transparency_and_grey_give_the_bits_that_pillow_gave(mode):
    pixels = noise(0, (256, 256, 4))
    pixels[..., 0], pixels[..., 3] = np.indices((256, 256))  # every pair of a colour and an alpha
    image = Image.fromarray(pixels)
    expected = np.atleast_3d(Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert(mode))
    converted = Converter((len(mode), 256, 256)).from_picture(PillowPicture(image))
    assert_array_equal(converted.transpose(1, 2, 0), expected)


@pytest.fixture
def in_browser(monkeypatch):
    """Calls a function where Pillow and SciPy cannot be imported. The decoder adds `error` to each JPEG."""

    def in_browser(function, *arguments, error=0):
        async def decode(content, draft_side):
            try:
                with monkeypatch.context() as patch:
                    patch.setitem(sys.modules, "PIL", PIL)
                    pixels = np.array(Image.open(io.BytesIO(content)).convert("RGBA"), int)
            except OSError:
                return None
            pixels += error * bool(draft_side) * np.array([1, 1, 1, 0])
            data = SimpleNamespace(to_bytes=pixels.clip(0, 255).astype(np.uint8).tobytes)
            height, width, _ = pixels.shape
            return SimpleNamespace(width=width, height=height, columns=width, pixels=data)

        with monkeypatch.context() as patch:
            for name in ("PIL", "scipy", "scipy.io", "h5py"):
                patch.setitem(sys.modules, name, None)
            return asyncio.run(with_decoder(decode, lambda *_: None, function, *arguments))

    return in_browser


def test_a_set_reads_the_same_with_the_browsers_decoder(tmp_path, in_browser):
    shapes = [(9, 9), (11, 7, 3), (9, 9, 4), (30, 20, 2)]
    files = {f"{'ab'[at % 2]}/{at}.png": picture(noise(at, shapes[at % 4])) for at in range(20)}
    path = zipped(tmp_path / "set.zip", files | {"a/cut.png": files["a/0.png"][:60], "b/text.png": b"no picture"})
    here, there = read_images(path), in_browser(read_images, path)
    assert_array_equal(there.inputs, here.inputs)
    assert (there.file_names, there.notes) == (here.file_names, here.notes)
    assert "Left out as damaged: 2, such as a/cut.png." in there.notes
    assert_array_equal(in_browser(pictures_in, path, here).images, pictures_in(path, here).images)

    sheet = Image.open(io.BytesIO(base64.b64decode(in_browser(contact_sheet, there).partition(",")[2])))
    _, _, height, width = here.inputs.shape
    assert_array_equal(np.asarray(sheet)[:height, :width, :3].transpose(2, 0, 1), here.inputs[0])


@pytest.mark.parametrize("folders", [["a", "b"], ["train/a", "train/b", "test/a", "test/b"]])
def test_the_split_does_not_depend_on_how_a_jpeg_decoder_rounds(tmp_path, in_browser, folders):
    files = {f"{folders[at % len(folders)]}/{at}.jpg": picture(noise(at), "JPEG") for at in range(120)}
    path = zipped(
        tmp_path / "set.zip",
        files | {f"{folders[0]}/copy{at}.jpg": files[f"{folders[0]}/0.jpg"] for at in range(9)},
    )

    def runs(**data):
        recipe = {"data": {"file": str(path), **data}}
        return Run(recipe), in_browser(Run, recipe, error=1)

    here, there = runs()
    assert not np.array_equal(here.dataset.source.inputs, there.dataset.source.inputs)
    assert_array_equal(there.dataset.validation.rows, here.dataset.validation.rows)
    copies = {row for row, name in enumerate(here.dataset.source.file_names) if "copy" in name}
    assert len(copies.intersection(here.dataset.train.rows.tolist())) in (0, len(copies))
    save(there, tmp_path / "run.nablab")
    assert_array_equal(load(tmp_path / "run.nablab").dataset.validation.rows, here.dataset.validation.rows)

    # Earlier links must keep their split, which follows the pixels.
    here, there = runs(rules=2)
    assert any("split otherwise" in note for note in set(there.dataset.notes) - set(here.dataset.notes))
    assert not np.array_equal(there.dataset.validation.rows, here.dataset.validation.rows)


@pytest.mark.parametrize(
    "content",
    [
        picture(noise(0), "TIFF"),
        picture(noise(0), "PPM"),
        picture(noise(0).astype(np.uint16)),
        picture(noise(0), "WEBP", exif=turned()),
    ],
    ids=["tiff", "pgm", "16 bits", "turned webp"],
)
def test_a_picture_that_a_browser_would_misread_refuses_the_whole_set(tmp_path, in_browser, content):
    path = zipped(tmp_path / "set.zip", pictures(["a/1.png", "b/2.png"]) | {"a/3.png": content})
    with pytest.raises(InputError, match="need the installed nablab"):
        in_browser(read_images, path)


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_a_file_that_is_cut_off_is_known_without_decoding_it(kind):
    thumbnail = {"comment": picture(noise(1), "JPEG")} if kind == "JPEG" else {}
    whole = picture(noise(0, (40, 40)), kind, **thumbnail)
    assert not is_cut_off(whole, kind)
    assert not is_cut_off(whole + b"\xff\xda and a phone's video", kind)
    assert all(is_cut_off(whole[:end], kind) for end in range(8, len(whole) - 12))


def test_hdf5_and_matlab_files_say_that_they_need_the_installed_nablab(tmp_path, in_browser):
    savemat(tmp_path / "set.mat", {"X": noise(0, (6, 8, 8)), "y": np.arange(6) % 2})
    (tmp_path / "set.h5").write_bytes(b"\x89HDF\r\n\x1a\n" + bytes(100))
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="need the installed nablab"):
            in_browser(read_images, path)
