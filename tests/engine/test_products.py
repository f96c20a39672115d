"""The products that a browser uses, where NumPy has no BLAS."""

import numpy as np
import pytest

from nablab_engine import Run
from nablab_engine.nn import products


@pytest.mark.parametrize("stack", [(), (3,)])
@pytest.mark.parametrize("terms", [1, products.LONG_SUM - 1, products.LONG_SUM, 300])
@pytest.mark.parametrize("orders", ["CC", "CF", "FC", "FF"])
def test_a_product_without_blas_equals_numpys_own(stack, terms, orders):
    random = np.random.default_rng(0)
    a = np.asarray(random.normal(size=(*stack, 5, terms)), np.float32, order=orders[0])
    b = np.asarray(random.normal(size=(*stack, terms, 7)), np.float32, order=orders[1])
    out = np.full((*stack, 5, 7), np.nan, np.float32)
    products.product_without_blas(a, b, out=out)
    np.testing.assert_allclose(out, a.astype(float) @ b, atol=1e-4)
    assert products.product_without_blas(a, b).dtype == np.float32


def test_a_wide_network_trains_alike_without_blas(monkeypatch):
    recipe = {"data": {"name": "digits"}, "model": {"conv": [], "hidden": [300, 120]}}
    with_blas = Run(recipe).advance(5).measure()
    monkeypatch.setattr(products, "HAS_BLAS", False)
    assert Run(recipe).advance(5).measure().train.loss == pytest.approx(with_blas.train.loss, rel=1e-4)
