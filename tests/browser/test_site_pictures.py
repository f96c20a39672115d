"""The browser edition decodes pictures itself. Pillow, in the installed nablab, is the reference."""

import csv
import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, PngImagePlugin
from playwright.sync_api import expect

from nablab_engine import Run, load
from nablab_engine.links import read_link
from tests.pictures import noise, picture, pictures, turned, zipped

pytestmark = pytest.mark.only("site")


def linear():
    """A gamma of 1, which a browser would apply and Pillow does not."""
    info = PngImagePlugin.PngInfo()
    info.add(b"gAMA", (100_000).to_bytes(4))
    return info


# Each kind of file, as its size, its mode, its format and the options that it is saved with.
EXACT = {
    "grey.png": ((20, 20), "L", "PNG", {}),
    "wide.png": ((300, 90), "RGB", "PNG", {}),
    "palette.gif": ((20, 20), "P", "GIF", {}),
    "plain.bmp": ((20, 20), "RGB", "BMP", {}),
    "lossless.webp": ((20, 20), "RGB", "WEBP", {"lossless": True}),
    "turned.png": ((30, 20), "RGB", "PNG", {"exif": turned()}),
    "linear.png": ((20, 20), "RGB", "PNG", {"pnginfo": linear()}),
    "alpha.png": ((20, 20), "RGBA", "PNG", {}),
}
ROUNDED = {
    "small.jpg": ((20, 20), "RGB", "JPEG", {}),
    "grey.jpg": ((20, 20), "L", "JPEG", {}),
    "photo.jpg": ((1400, 1050), "RGB", "JPEG", {"exif": turned()}),
    "lossy.webp": ((30, 20), "RGB", "WEBP", {}),
}


def picture_set(path):
    files = {}
    for number, (name, (size, mode, kind, options)) in enumerate([*(EXACT | ROUNDED).items()] * 4):
        image = Image.fromarray(noise(number, (5, 5, 4 if mode == "RGBA" else 3))).resize(size).convert(mode)
        files[f"{'ab'[number // 24]}/{number}-{name}"] = picture(image, kind, **options)
    for kind in ("PNG", "JPEG"):
        whole = picture(noise(0, (20, 20, 3)), kind)
        files[f"a/cut.{kind.lower()}"] = whole[: len(whole) * 9 // 10]
    return zipped(path, files | {"b/words.png": b"no picture"})


def choose(tab, button, path):
    with tab.page.expect_file_chooser() as chooser:
        tab.button(button).click()
    chooser.value.set_files(path)


def test_a_picture_set_passes_between_the_editions(tab, tmp_path):
    path = picture_set(tmp_path / "set.zip")
    tab.button("Your own data").click()
    expect(tab.page.get_by_role("dialog")).to_contain_text("never leaves this browser")
    bar = tab.page.get_by_role("dialog").get_by_label("Progress")
    bar.evaluate("""(bar) => {
        window.shares = [];
        new MutationObserver(() => shares.push(bar.value)).observe(bar, { attributes: true });
    }""")
    choose(tab, "Choose a file", path)
    expect(tab.page.get_by_role("dialog").locator("img")).to_be_visible()
    assert len({share for share in tab.page.evaluate("shares") if 0 < share < 1}) > 3
    tab.button("Train on this").click()
    tab.until("state.outline.settings['data.digest']")
    tab.go_to(20)
    expect(tab.page.locator(".mistakes canvas").first).to_be_visible()
    saved = tab.page.evaluate(
        "async () => [...new Uint8Array(await (await lab.fileOperation('save', {})).arrayBuffer())]"
    )
    theirs = load(io.BytesIO(bytes(saved)))

    recipe, _ = read_link(tab.read("state.outline.runs.at(-1).link"))
    ours = Run(recipe.updated({"data.file": str(path)}))
    here, there = ours.dataset.source, theirs.dataset.source
    assert (there.file_names, there.notes) == (here.file_names, here.notes)
    assert_array_equal(theirs.dataset.validation.rows, ours.dataset.validation.rows)
    errors = np.abs(there.inputs.astype(int) - here.inputs).max(axis=(1, 2, 3))
    worst = {
        kind: errors[[name.endswith(f"-{kind}") for name in here.file_names]].max() for kind in EXACT | ROUNDED
    }
    assert {kind: error for kind, error in worst.items() if error > 4 * (kind in ROUNDED)} == {}

    tab.show("Data")
    with tab.page.expect_download() as download:
        choose(tab, "Predict on a file…", zipped(tmp_path / "new.zip", pictures(["1.png", "2.png"], (33, 17, 3))))
    chances = [
        float(row[-1]) for row in list(csv.reader(download.value.path().read_text("utf-8-sig").splitlines()))[1:]
    ]
    assert_allclose(chances, theirs.predict(tmp_path / "new.zip").ravel(), atol=1e-4)
