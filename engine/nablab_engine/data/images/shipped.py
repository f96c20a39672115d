"""The image sets that come with nablab. scripts/make_images.py makes their files."""

from functools import cache
from pathlib import Path

import numpy as np

from nablab_engine.data.settings import DataSettings
from nablab_engine.data.source import Source

FOLDER = Path(__file__).parent


def digits(data: DataSettings, seed: int) -> Source:
    return load("digits", "Optical Recognition of Handwritten Digits: Alpaydin and Kaynak, 1998. CC BY 4.0.")


def fashion(data: DataSettings, seed: int) -> Source:
    return load("fashion", "Fashion-MNIST, its 10,000 test images: Zalando SE, 2017. MIT licence.")


@cache
def load(name: str, credit: str) -> Source:
    with np.load(FOLDER / f"{name}.npz") as arrays:
        return Source(
            inputs=arrays["images"][:, None],
            targets=arrays["labels"].astype(np.float64),
            task="multiclass",
            target="label",
            classes=arrays["classes"].tolist(),
            notes=[credit],
        )
