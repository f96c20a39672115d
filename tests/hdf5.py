"""h5py, which has no wheel for some Pythons. A test that uses it through this module is skipped there."""

import pytest


def __getattr__(name):
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(pytest.importorskip("h5py"), name)
