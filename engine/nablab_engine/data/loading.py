"""Finding the rows that a recipe names."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from nablab_engine.arrays import Floats
from nablab_engine.data.catalogue import DATA_SETS
from nablab_engine.data.dataset import Dataset
from nablab_engine.data.images.encoding import ImageEncoder
from nablab_engine.data.source import Source
from nablab_engine.errors import InputError

if TYPE_CHECKING:
    from nablab_engine.recipe import Data

GivenData = Source


def source_for(data: "Data", seed: int, given: GivenData | None) -> Source:
    """The rows that the caller gave, or else those that the settings name."""
    return given if given is not None else load_source(data, seed)


def load_source(data: "Data", seed: int) -> Source:
    """Generate or read the rows."""
    if data.digest:
        raise InputError("this run was made on your own data: give the same file as data.file")
    source = DATA_SETS[data.name].make(data, seed)
    if data.task not in (None, source.task):
        raise InputError(f"data.task: {data.name} is a {source.task} task; got {data.task}")
    return source


def resolve(data: "Data", source: Source) -> "Data":
    """The settings with every guess filled in, so that a later guess cannot alter a link or a save."""
    standardize = not source.is_images if data.standardize is None else data.standardize
    return data.check({**dict(data), **source.resolved, "standardize": standardize, "digest": source.digest})


def encode_new(dataset: Dataset, rows: ArrayLike) -> Floats:
    """Rows from a caller, checked and made into the network's inputs."""
    if isinstance(dataset.encoder, ImageEncoder):
        return dataset.encoder.encode_new(rows)
    expected = dataset.source.inputs.shape[1:]
    try:
        values = np.asarray(rows, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"rows should be numbers: {error}") from None
    if values.shape[1:] != expected:
        raise InputError(f"rows should have the shape (n, {', '.join(map(str, expected))}); got {values.shape}")
    return dataset.encoder.encode(values)
