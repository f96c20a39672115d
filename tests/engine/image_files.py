"""Small image sets in each kind of file."""

import numpy as np
import pytest
from scipy.io import savemat

from nablab_engine import InputError
from nablab_engine.data.images.reading import read_images
from tests import hdf5 as h5py
from tests.pictures import picture

COLOUR = np.random.default_rng(0).integers(0, 256, (60, 6, 8, 3), np.uint8)
GREY = COLOUR[..., 0]
LABELS = np.arange(60) % 3


def npz(path, **arrays):
    with path.open("wb") as file:
        np.savez_compressed(file, **arrays)
    return path


def hdf5(path, **arrays):
    with h5py.File(path, "w") as file:
        for name, array in arrays.items():
            file[name] = array
    return path


def mat(path, **arrays):
    savemat(path, arrays, appendmat=False, do_compression=True)
    return path


def folders(prefix="", rows=range(6)):
    return {f"{prefix}{('car', 'ship', 'train')[row % 3]}/{row:02}.png": picture(COLOUR[row]) for row in rows}


def refused(path, message):
    with pytest.raises(InputError, match=message):
        read_images(path)
