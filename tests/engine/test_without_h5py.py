"""Where h5py has no wheel, nablab is installed without it."""

import sys

import pytest

from nablab_engine import InputError, Run


def test_an_hdf5_file_is_refused_with_the_way_to_read_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    (path := tmp_path / "images.h5").write_bytes(b"\x89HDF\r\n\x1a\n" + bytes(600))
    with pytest.raises(InputError, match="pip install h5py"):
        Run({"data": {"file": str(path)}})
