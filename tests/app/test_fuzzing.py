"""The first cases of each fuzzer. For a longer search, see tests/fuzzing.py."""

import pytest

from tests.fuzzing import TARGETS, faults


@pytest.mark.parametrize("target", TARGETS)
def test_damaged_input_works_or_is_refused(target, tmp_path):
    assert list(faults(target, range(100), tmp_path)) == []


def test_a_planted_fault_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr("nablab_engine.links.unpack", lambda packed: {}[packed])
    assert any("KeyError" in fault for fault in faults("links", range(10), tmp_path))
