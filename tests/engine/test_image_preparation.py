"""Preparing and augmenting images, against SciPy and Pillow."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage

from nablab_engine import InputError, Run
from nablab_engine.data.images.arrays import images_source

IMAGES = np.random.default_rng(0).integers(0, 256, (60, 10, 12, 3), np.uint8)
SOURCE = images_source(IMAGES, np.arange(60) % 3)
KERNEL = [[1, 2, 0], [-3, 0.5, 0], [0, 0, 4]]
BATCH = np.arange(40)


def run_with(**data):
    return Run({"data": data, "model": {"hidden": [4]}}, SOURCE)


def seen(**data):
    """The training images as the network gets them, and as they were, both with channels first."""
    dataset = run_with(**data).dataset
    return dataset.train.x.reshape(-1, *dataset.encoder.shape), SOURCE.inputs[dataset.train.rows].astype(float)


def each_plane(function, images):
    return np.array([[function(plane) for plane in image] for image in images])


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("none", lambda plane: plane),
        ("sobel_x", lambda plane: ndimage.sobel(plane, axis=1)),
        ("sobel_y", lambda plane: ndimage.sobel(plane, axis=0)),
        ("sobel", lambda plane: ndimage.generic_gradient_magnitude(plane, ndimage.sobel)),
        ("gaussian", lambda plane: ndimage.gaussian_filter(plane, 1)),
        ("gaussian_gradient", lambda plane: ndimage.gaussian_gradient_magnitude(plane, 1)),
        ("laplace", ndimage.laplace),
        ("kernel", lambda plane: ndimage.correlate(plane, np.array(KERNEL))),
    ],
)
def test_a_filter_matches_scipy_on_each_channel_of_each_image(name, reference):
    x, images = seen(filter=name, kernel=KERNEL)
    assert x.dtype == np.float32
    assert_allclose(x, each_plane(reference, images / 255), atol=2e-6)


@pytest.mark.parametrize("size", [(4, 5), (7, 12), (23, 30), (1, 1)])
def test_resizing_matches_pillow(size):
    def resized(plane):
        return np.asarray(Image.fromarray(plane.astype(np.float32)).resize(size[::-1], Image.Resampling.BILINEAR))

    x, images = seen(resize=size, pixels="raw")
    assert_allclose(x, each_plane(resized, images), atol=1e-3)


def test_grey_matches_pillow():
    x, images = seen(grey=True, pixels="raw")
    expected = [Image.fromarray(image.astype(np.uint8).transpose(1, 2, 0)).convert("L") for image in images]
    assert_allclose(x[:, 0], np.array(expected), atol=0.51)


def test_crop_then_pad_with_black():
    x, images = seen(crop=[1, 9, 2, 7], pad=2, pixels="centred")
    expected = np.pad(images[:, :, 1:9, 2:7], [(0, 0), (0, 0), (2, 2), (2, 2)])
    assert_allclose(x, expected / 127.5 - 1, atol=1e-6)


@pytest.mark.parametrize(("scaling", "scaler"), [("standard", "StandardScaler"), ("minmax", "MinMaxScaler")])
def test_each_pixel_is_scaled_by_the_training_images_as_in_scikit_learn(scaling, scaler):
    preprocessing = pytest.importorskip("sklearn.preprocessing")
    plain, scaled = run_with(pad=1).dataset, run_with(pad=1, standardize=True, scaling=scaling).dataset
    expected = getattr(preprocessing, scaler)().fit(plain.train.x).transform(plain.validation.x)
    assert_allclose(scaled.validation.x, expected, atol=1e-5)


def test_only_validation_is_shifted():
    plain, shifted = run_with().dataset, run_with(validation_shift=2).dataset
    expected = ndimage.shift(plain.validation.x.reshape(-1, 3, 10, 12), (0, 0, 0, 2), order=0)
    assert_array_equal(shifted.validation.x.reshape(expected.shape), expected)
    assert_array_equal(shifted.test.x, plain.test.x)


def test_random_shifts_cover_every_offset_and_no_other():
    dataset, (images, _) = run_with(augment_shift=1).dataset, seen()
    offsets = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1)]
    options = np.array([ndimage.shift(images[BATCH], (0, 0, *offset), order=0) for offset in offsets])
    matches = np.array(
        [(options.reshape(9, 40, -1) == dataset.batch(BATCH, step)).all(axis=2) for step in range(3)]
    )
    assert (matches.sum(axis=1) == 1).all()
    assert matches.any(axis=(0, 2)).all()


def test_an_image_is_mirrored_before_it_is_filtered_and_scaled():
    dataset = run_with(augment_flip=True, filter="sobel_x", standardize=True).dataset
    batch = dataset.batch(BATCH, 0)
    mirrored = (batch == dataset.encoder.encode(SOURCE.inputs[dataset.train.rows[BATCH]][..., ::-1])).all(axis=1)
    assert 10 < mirrored.sum() < 30
    assert_array_equal(batch[~mirrored], dataset.train.x[BATCH][~mirrored])


def test_noise_has_the_spread_asked_for():
    dataset = run_with(augment_noise=0.25).dataset
    assert np.std(dataset.batch(BATCH, 0) - dataset.train.x[BATCH]) == pytest.approx(0.25, rel=0.03)


def test_an_augmented_run_has_the_same_bits_however_it_is_sliced():
    settings = {"augment_shift": 2, "augment_flip": True, "augment_noise": 0.1}
    whole, sliced = run_with(**settings).advance(30), run_with(**settings)
    for step in (7, 20, 3, 30):
        sliced.seek(step).measure()
    assert_array_equal(sliced.state.weights, whole.state.weights)
    assert not np.array_equal(run_with().advance(30).state.weights, whole.state.weights)


def test_a_change_of_augmentation_keeps_the_encoded_images():
    run = run_with(filter="sobel")
    before = run.dataset.train.x
    assert run.change({"data.augment_shift": 2, "data.validation_shift": 1}).dataset.train.x is before


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"name": "spiral", "filter": "sobel"}, "data.filter: applies only to images"),
        ({"name": "moons", "augment_flip": True}, "data.augment_flip: applies only to images"),
        ({"name": "digits", "crop": [0, 9, 0, 8]}, "top < bottom ≤ 8"),
        ({"name": "digits", "crop": [0, 8, 4, 4]}, "left < right ≤ 8"),
        ({"name": "fashion", "resize": [256, 256]}, "data.resize: 10,000 images of 256×256 would take 2,621 MB"),
    ],
)
def test_settings_that_do_not_fit_the_data_are_refused(data, message):
    with pytest.raises(InputError, match=message):
        Run({"data": data})


def test_a_large_set_is_encoded_as_needed_and_trains_to_the_same_bits(monkeypatch):
    settings = {"filter": "gaussian", "resize": [7, 9], "standardize": True, "validation_shift": 1}
    kept = run_with(**settings).advance(20)
    monkeypatch.setattr("nablab_engine.data.encoded.KEPT_VALUES", 0)
    monkeypatch.setattr("nablab_engine.data.encoded.KEPT_ROWS", 0)
    large = Run(kept.recipe, replace(SOURCE, digest="0" * 64)).advance(20)
    assert large.dataset.train.x.nbytes == 0 < kept.dataset.train.x.nbytes
    assert large.measure(whole=True) == kept.measure(whole=True)
    assert_array_equal(large.state.weights, kept.state.weights)
    assert_array_equal(large.dataset.test.x, kept.dataset.test.x)


def test_new_images_are_predicted_in_any_layout_and_in_their_own_range():
    run = Run({"data": {"filter": "laplace"}}, images_source(IMAGES / 255, np.arange(60) % 3)).advance(5)
    rows = run.dataset.validation.rows
    expected = run.evaluator.predict(run.dataset.validation.x)
    assert_allclose(run.predict(IMAGES[rows] / 255), expected, atol=1e-5)
    assert_allclose(run.predict(IMAGES[rows].transpose(0, 3, 1, 2) / 255), expected, atol=1e-5)
    with pytest.raises(InputError, match=r"\(n, height, width\).* got \(10, 12\)"):
        run.predict(IMAGES[0, :, :, 0] / 255)


@pytest.mark.parametrize(
    ("name", "shape", "accuracy"), [("digits", (1, 8, 8), 0.95), ("fashion", (1, 28, 28), 0.78)]
)
def test_the_shipped_sets_train_with_default_settings(name, shape, accuracy):
    run = Run({"data": {"name": name}}).finish()
    assert (run.dataset.encoder.shape, len(run.dataset.classes)) == (shape, 10)
    assert run.measure().validation.accuracy > accuracy


def test_the_shipped_digits_are_scikit_learns():
    digits = pytest.importorskip("sklearn.datasets").load_digits()
    source = Run({"data": {"name": "digits"}}).dataset.source
    assert_allclose(source.inputs[:, 0] / 255 * 16, digits.images, atol=0.04)
    assert_array_equal(source.targets, digits.target)
