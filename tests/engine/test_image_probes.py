"""Mistakes, filters and feature maps."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from nablab_engine import InputError, Run
from nablab_engine.probes.images import feature_maps, first_filters, worst_first

IMAGES = np.random.default_rng(0).integers(0, 256, (300, 6, 8, 3), np.uint8)


def trained(labels, **model):
    return Run({"model": model}, (IMAGES, labels)).advance(10)


@pytest.mark.parametrize("classes", [2, 5])
def test_the_surest_mistakes_come_first(classes):
    run = trained(np.arange(300) % classes)
    found = worst_first(run, np.arange(len(run.dataset.validation)))
    chances = run.predict(IMAGES[run.dataset.validation.rows[found.positions]])
    chances = np.column_stack([1 - chances, chances]) if classes == 2 else chances
    assert_array_equal(found.predicted, chances.argmax(axis=1))
    assert_allclose(found.chance, chances.max(axis=1), rtol=1e-5)

    wrong = np.count_nonzero(found.predicted != found.true)
    assert 1 - wrong / len(found.true) == pytest.approx(run.measure().validation.accuracy)
    odds = (found.chance / chances[np.arange(len(chances)), found.true.astype(int)])[:wrong]
    assert odds.min() > 1
    assert (np.diff(odds) <= 1e-5).all()


def test_for_values_the_largest_errors_come_first():
    found = worst_first(trained(np.linspace(0, 1, 300)), np.arange(20))
    assert (np.diff(np.abs(found.predicted - found.true)) < 0).all()


def test_a_feature_map_is_its_filter_slid_over_the_image():
    run = trained(np.arange(300) % 3, conv=[4, 2])
    image = run.dataset.validation.x[7].reshape(3, 6, 8)
    biases = run.setup.architecture.layers[0].biases(run.state.weights)
    sums = [ndimage.correlate(image, kernel, mode="constant")[1] for kernel in first_filters(run)]
    first, second = feature_maps(run, 7)
    assert_allclose(first, np.maximum(sums + biases[:, None, None], 0), atol=1e-5)
    assert second.shape == (2, 3, 4)
    with pytest.raises(InputError, match="30 validation images"):
        feature_maps(run, 30)


def test_a_dense_units_picture_lines_up_with_the_pixels():
    run = trained(np.arange(300) % 3, hidden=[])
    biases = run.setup.architecture.layers[0].biases(run.state.weights)
    sums = (first_filters(run) * IMAGES[0].transpose(2, 0, 1) / 255).sum(axis=(1, 2, 3)) + biases
    assert_allclose(run.predict(IMAGES[:1])[0], np.exp(sums) / np.exp(sums).sum(), rtol=1e-4)
    assert feature_maps(run, 0) == []
