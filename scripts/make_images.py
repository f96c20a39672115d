"""Make the shipped image sets from their public packages.

pip install scikit-learn && apt-get install dataset-fashion-mnist
python scripts/make_images.py /usr/share/datasets/fashion-mnist
"""

import argparse
import gzip
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

from nablab_engine.data.images.shipped import FOLDER

GARMENTS = ["T-shirt", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"]


def make_digits() -> None:
    digits = load_digits()
    # Each pixel counts the ink in a block of 4×4, so white is 16.
    images = np.rint(digits.images * 255 / 16).astype(np.uint8)
    labels = digits.target.astype(np.uint8)
    np.savez_compressed(FOLDER / "digits.npz", images=images, labels=labels, classes=list("0123456789"))


def make_fashion(folder: Path) -> None:
    def read(name: str, header: int) -> np.ndarray:
        return np.frombuffer(gzip.decompress((folder / name).read_bytes()), np.uint8, offset=header)

    images = read("t10k-images-idx3-ubyte.gz", header=16).reshape(-1, 28, 28)
    labels = read("t10k-labels-idx1-ubyte.gz", header=8)
    np.savez_compressed(FOLDER / "fashion.npz", images=images, labels=labels, classes=GARMENTS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("fashion", type=Path, help="the folder that holds Fashion-MNIST's t10k files")
    make_fashion(parser.parse_args().fashion)
    make_digits()
