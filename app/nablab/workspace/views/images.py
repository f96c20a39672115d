"""Pictures of image data: the network's mistakes, what it is given, and what it has learnt to look for."""

from typing import NotRequired, TypedDict

import numpy as np
from pydantic import Field

from nablab.workspace.views import SettingsView, View
from nablab_engine import Run
from nablab_engine.arrays import Floats, Integers
from nablab_engine.data.dataset import Dataset
from nablab_engine.data.images.preparation import resized
from nablab_engine.probes.images import feature_maps, first_filters, require_images, worst_first

LARGEST_SIDE = 64
MOST_SCORED = 2000  # a larger validation set is scored on this many images, evenly spaced
PREDICTIONS = 36
MOST_TILES = 32
EXAMPLES = 6


class Sheet(TypedDict):
    """Several pictures of one size."""

    levels: Integers  # bytes by (picture, row, column, channel)
    size: tuple[int, ...]  # the height and width before any shrinking
    signed: bool  # a level of 128 stands for zero
    low: NotRequired[float]
    high: NotRequired[float]


class Verdicts(TypedDict):
    pictures: Sheet
    positions: Integers
    files: list[str] | None
    true: Floats | Integers
    predicted: Floats | Integers
    chance: Floats | None
    judged: int
    wrong: int


class PreparedImages(TypedDict):
    original: Sheet
    prepared: Sheet
    augmented: Sheet | None


class LayerMaps(TypedDict):
    layers: list[Sheet]
    image: Sheet


class Predictions(View):
    """Validation images with the network's answers, the worst first."""

    def look(self, run: Run) -> Verdicts:
        require_images(run)
        dataset, total = run.dataset, len(run.dataset.validation)
        found = worst_first(run, np.linspace(0, total - 1, min(total, MOST_SCORED)).astype(int))
        shown, names = found.positions[:PREDICTIONS], dataset.source.file_names
        return {
            "pictures": validation_photos(dataset, shown),
            "positions": shown,
            "files": [names[row] for row in dataset.validation.rows[shown]] if names else None,
            "true": found.true[:PREDICTIONS],
            "predicted": found.predicted[:PREDICTIONS],
            "chance": None if found.chance is None else found.chance[:PREDICTIONS],
            "judged": len(found.positions),
            "wrong": int(np.count_nonzero(found.true != found.predicted)),
        }


class Preparation(SettingsView):
    """A few training images: as they came, as the network gets them, and as one step's augmentation leaves them."""

    page: int = Field(default=0, ge=0, le=10**6)

    def look(self, run: Run) -> PreparedImages:
        dataset, train = run.dataset, run.dataset.train
        # The examples come from all over the split, because files are often sorted by class.
        positions = (np.arange(EXAMPLES) * len(train) // EXAMPLES + self.page) % len(train)
        shape = (EXAMPLES, *dataset.image_encoder.shape)
        prepared, augmented = train.x[positions].reshape(shape), dataset.batch(positions, self.page).reshape(shape)
        return {
            "original": photos(dataset.source.inputs[train.rows[positions]]),
            "prepared": heat(prepared),
            "augmented": heat(augmented) if dataset.is_augmented else None,
        }


class Filters(View):
    def look(self, run: Run) -> Sheet:
        return heat(first_filters(run)[:MOST_TILES], each=True)


class FeatureMaps(View):
    position: int = 0  # in the validation split

    def look(self, run: Run) -> LayerMaps:
        layers = [heat(maps[:MOST_TILES, None], each=True) for maps in feature_maps(run, self.position)]
        return {"layers": layers, "image": validation_photos(run.dataset, np.array([self.position]))}


def validation_photos(dataset: Dataset, positions: Integers) -> Sheet:
    """The images are framed and shifted as for the network, but not filtered, so that a person can read them."""
    return photos(dataset.as_in_validation(dataset.source.inputs[dataset.validation.rows[positions]]))


def photos(images: Floats) -> Sheet:
    """Pack pixels from 0 to 255, without scaling them."""
    return {"levels": as_levels(images), "size": images.shape[2:], "signed": False}


def heat(values: Floats, each: bool = False) -> Sheet:
    """Scale values from 0 to their peak, or from −peak to peak if some are negative. An overflow is drawn as 0.

    Unless each picture has its own peak, the most extreme few pixels are clipped, so as not to dim the rest.
    """
    values = np.nan_to_num(values.astype(np.float64), posinf=0, neginf=0)
    sizes, low, high = np.abs(values), values.min(), values.max()
    peak = sizes.max(axis=(1, 2, 3), keepdims=True) if each else np.quantile(sizes, 0.998) or sizes.max()
    shares = (values / np.where(peak, peak, 1)).clip(-1, 1)
    levels = shares * 127 + 128 if low < 0 else shares * 255
    return photos(levels) | {"signed": low < 0, "low": low, "high": high}


def as_levels(images: Floats) -> np.ndarray:
    """Return bytes by (picture, row, column, channel). A picture that is larger than a tile is shrunk."""
    height, width = images.shape[2:]
    if (scale := LARGEST_SIDE / max(height, width)) < 1:
        images = resized(images, max(round(height * scale), 1), max(round(width * scale), 1))
    return np.rint(images).astype(np.uint8).transpose(0, 2, 3, 1)
