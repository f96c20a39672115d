"""One BLAS thread on macOS, with Apple's Accelerate mocked."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from nablab_engine import Run, accelerate
from nablab_engine.training.arithmetic import steady_arithmetic

MANY, ONE = 0, 1


@pytest.fixture
def on_a_mac(monkeypatch):
    def with_functions(**functions):
        monkeypatch.setattr(accelerate, "sys", SimpleNamespace(platform="darwin"))
        monkeypatch.setattr(accelerate, "ctypes", SimpleNamespace(CDLL=lambda _: SimpleNamespace(**functions)))
        accelerate.library.cache_clear()

    yield with_functions
    accelerate.library.cache_clear()


def test_the_engine_computes_on_one_thread_and_leaves_its_caller_the_others(on_a_mac):
    modes = [MANY]
    on_a_mac(BLASGetThreading=lambda: modes[-1], BLASSetThreading=modes.append)
    with steady_arithmetic():
        Run().advance(1)
        assert modes[-1] == ONE
    assert modes[-1] == MANY


def test_a_mac_too_old_for_that_setting_still_trains(on_a_mac):
    on_a_mac()
    assert Run().advance(1).step == 1


def test_the_command_limits_an_older_mac_whatever_the_environment_says():
    script = """
import os, sys
def on_event(event, arguments):
    if event == "import" and arguments[0] == "numpy":
        print(os.environ["VECLIB_MAXIMUM_THREADS"])
sys.addaudithook(on_event)
import nablab.cli
"""
    environment = os.environ | {"VECLIB_MAXIMUM_THREADS": "8"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment).split() == [b"1"]
