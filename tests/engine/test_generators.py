"""The generated data sets: their shapes, and how their rows are split."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from nablab_engine import InputError, Run
from nablab_engine.data.catalogue import DATA_SETS
from nablab_engine.data.generators import Generated

GENERATED = [name for name, entry in DATA_SETS.items() if isinstance(entry.make, Generated)]


def dataset(name, seed=0, **data):
    return Run({"seed": seed, "data": {"name": name, **data}, "model": {"hidden": []}}).dataset


def points(name, **data):
    source = dataset(name, **{"samples": 4000, "noise": 0, **data}).source
    return source.inputs, source.targets


@pytest.mark.parametrize("name", GENERATED)
def test_more_samples_or_noise_move_no_row_to_another_split(name):
    few, many, noisy = (dataset(name, **data).source for data in ({"samples": 203}, {}, {"noise": 0.5}))
    assert np.array_equal(few.inputs, many.inputs[:203])
    assert np.array_equal(few.targets, many.targets[:203])
    assert np.array_equal(few.splits, many.splits[:203])
    assert np.array_equal(noisy.splits, many.splits)
    assert not (np.array_equal(noisy.inputs, many.inputs) and np.array_equal(noisy.targets, many.targets))
    assert not np.array_equal(dataset(name, seed=1).source.inputs, many.inputs)


@pytest.mark.parametrize("name", GENERATED)
def test_every_class_is_split_in_the_same_shares(name):
    source = dataset(name, samples=997, noise=0, classes=3, split=[0.6, 0.3, 0.1]).source
    for rows in [source.targets == number for number in range(len(source.classes))] or [slice(None)]:
        counts = np.bincount(source.splits[rows])
        assert counts == pytest.approx(counts.sum() * np.array([0.6, 0.3, 0.1]), abs=1)


def test_imbalance_thins_the_last_class_and_moves_no_row():
    whole, thinned = dataset("gauss").source, dataset("gauss", imbalance=0.8).source
    assert np.bincount(thinned.targets.astype(int)) == pytest.approx([500, 100], abs=25)
    assert np.array_equal(thinned.splits, whole.splits[np.isin(whole.inputs[:, 0], thinned.inputs[:, 0])])


@pytest.mark.parametrize(("name", "turns", "radius"), [("spiral", 1.5, 2.4), ("playground_spiral", -1.75, 5)])
def test_spirals_have_two_opposite_arms(name, turns, radius):
    x, y = points(name)
    z = x @ [1, 1j]
    arms = [np.unwrap(np.angle(arm[np.argsort(abs(arm))])) / (2 * np.pi) for arm in (z[y == 0], z[y == 1])]
    assert [arm[-1] - arm[0] for arm in arms] == pytest.approx([turns, turns], abs=0.01)
    assert (arms[0][0] - arms[1][0]) % 1 == pytest.approx(0.5, abs=0.01)
    assert abs(z).max() == pytest.approx(radius, abs=0.01)


@pytest.mark.parametrize(("name", "radii"), [("circles", [0.9, 1.5, 2]), ("playground_circle", [2.5, 3.5, 5])])
def test_a_disc_lies_inside_a_ring(name, radii):
    x, y = points(name)
    r = np.hypot(*x.T)
    assert [r[y == 1].max(), r[y == 0].min(), r[y == 0].max()] == pytest.approx(radii, abs=0.01)


@pytest.mark.parametrize(("name", "agreeing", "gap"), [("xor", 0, 0.2), ("playground_xor", 1, 0.3)])
def test_xor_follows_the_signs(name, agreeing, gap):
    x, y = points(name)
    assert np.array_equal(y == agreeing, x.prod(axis=1) > 0)
    assert abs(x).min(axis=0) == pytest.approx([gap, gap], abs=0.01)


@pytest.mark.parametrize(
    ("name", "centres", "variance", "share"),
    [("gauss", (-0.7, 0.7), 1, 0.5), ("fraud", (0, 1.3), 1, 0.02), ("playground_gauss", (-2, 2), 1.2, 0.5)],
)
def test_gaussians(name, centres, variance, share):
    x, y = points(name, samples=100_000, noise=0.1)
    assert y.mean() == share
    for number, centre in enumerate(centres):
        assert x[y == number].mean(axis=0) == pytest.approx([centre, centre], abs=0.06)
        assert np.cov(x[y == number].T) == pytest.approx(variance * np.eye(2), abs=0.08)


def test_a_line_parts_blobs_but_not_moons():
    blobs, moons = points("blobs", noise=0.1), points("moons", noise=0.1)
    assert LogisticRegression().fit(*blobs).score(*blobs) == 1
    assert LogisticRegression().fit(*moons).score(*moons) < 0.92
    assert KNeighborsClassifier().fit(*moons).score(*moons) > 0.99


def test_regression_targets():
    x, y = points("sine", noise=0.1)
    assert np.std(y - np.sin(1.5 * x[:, 0]) - x[:, 1] / 2) == pytest.approx(0.1, rel=0.05)
    x, y = points("playground_reg_plane", noise=0.5)
    assert abs(y - x.sum(axis=1) / 10).max() == pytest.approx(0.6, abs=0.03)
    x, y = points("playground_reg_gauss", samples=50_000)
    places = [(-4, 2.5), (0, 2.5), (4, 2.5), (-4, -2.5), (0, -2.5), (4, -2.5), (5, 2.5), (0, 0)]
    heights = [y[np.hypot(*(x - place).T).argmin()] for place in places]
    assert heights == pytest.approx([1, -1, 1, -1, 1, -1, 0.5, 0], abs=0.05)


@pytest.mark.parametrize("name", ["playground_circle", "playground_xor"])
def test_playgrounds_noise_flips_labels_and_moves_no_point(name):
    (x, y), (noisy_x, noisy_y) = points(name), points(name, noise=0.5)
    assert np.array_equal(x, noisy_x)
    assert 0.1 < np.mean(y != noisy_y) < 0.3


def test_users_leak_unless_they_are_split_by_group():
    def nearest_neighbour_accuracy(**data):
        found = dataset("users", samples=1000, split=[0.6, 0.4, 0], **data)
        fitted = KNeighborsClassifier(1).fit(found.train.x, found.train.y)
        shared = set(found.train.rows // 5) & set(found.validation.rows // 5)
        return fitted.score(found.validation.x, found.validation.y), len(shared)

    (leaky, shared), (honest, none) = nearest_neighbour_accuracy(), nearest_neighbour_accuracy(group="user")
    assert (shared, none) == (200, 0)
    assert leaky > 0.9
    assert honest == pytest.approx(0.5, abs=0.15)


def test_every_feature():
    features = ["x1", "x2", "x1_squared", "x2_squared", "x1_x2", "sin_x1", "sin_x2"]
    train = dataset("xor4", features=features, standardize=False, points=[[2, -3, 1]]).train
    assert train.x[-1] == pytest.approx([2, -3, 4, 9, -6, np.sin(2), np.sin(-3)])


def test_drawn_points_are_trained_on_and_erased_ones_are_gone():
    found = dataset("circles", noise=0, erased=[[0, 0, 1]], points=[[0, 0, 1]], standardize=False)
    assert found.source.targets.sum() == 1
    assert found.train.x[found.train.y == 1].tolist() == [[0, 0]]


@pytest.mark.parametrize(("point", "cause"), [([0, 0, 2], "from 0 to 1"), ([0, 1], "2 inputs and a target")])
def test_a_bad_point_is_refused(point, cause):
    with pytest.raises(InputError, match=cause):
        dataset("circles", points=[point])
