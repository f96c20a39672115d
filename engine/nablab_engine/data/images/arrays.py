"""From arrays of images and labels, laid out as people keep them, to a source."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nablab_engine.data.images.preparation import Images
from nablab_engine.errors import InputError


def numbers(values: ArrayLike, what: str) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"the {what} should all be of one size") from None
    if array.dtype.kind not in "buif":
        raise InputError(f"the {what} should be numbers; got values of type {array.dtype}")
    return array


def channels_first(images: Images, count: int) -> Images | None:
    """A view as (count, channels, height, width) of Keras's, PyTorch's or MATLAB's layout, if it is one."""
    if images.ndim == 3:
        views = [images[:, None], images.transpose(2, 0, 1)[:, None]]
    elif images.ndim == 4:
        views = [images.transpose(0, 3, 1, 2), images, images.transpose(3, 2, 0, 1)]
    else:
        views = []
    return next((view for view in views if len(view) == count and view.shape[1] in (1, 3)), None)
