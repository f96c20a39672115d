"""Picture files, and zips of them, for tests."""

import io
import zipfile

import numpy as np
from PIL import Image


def zipped(path, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def as_macos_zips(path, files):
    """With names in UTF-8, and without the flag that says so."""
    stand_ins = {name: f"<{number}>".ljust(len(name.encode()), "#") for number, name in enumerate(files)}
    content = zipped(path, {stand_ins[name]: each for name, each in files.items()}).read_bytes()
    for name, stand_in in stand_ins.items():
        content = content.replace(stand_in.encode(), name.encode())
    path.write_bytes(content)
    return path


def picture(image, kind="PNG", **options):
    image = image if isinstance(image, Image.Image) else Image.fromarray(image)
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def turned():
    """EXIF data that turns a picture by a quarter."""
    exif = Image.Exif()
    exif[0x0112] = 6
    return exif


def noise(number, shape=(8, 8)):
    """Pixels that depend only on the number."""
    return np.random.default_rng(number).integers(0, 256, shape, np.uint8)


def pictures(names, shape=(8, 8)):
    """A different PNG under each name."""
    return {name: picture(noise(number, shape)) for number, name in enumerate(names)}
