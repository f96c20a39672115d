"""The binary format of frames.

A frame is one message made of parts. Each part is packed once, however many pages get it. A part is
two little-endian uint32 lengths, a JSON header, and the header's arrays, each padded to 8 bytes.
"""

import logging
import struct
from functools import cache
from typing import Any

import numpy as np
from pydantic_core import to_json

from nablab.protocol.parts import Failure
from nablab_engine import InputError

log = logging.getLogger("nablab")


def pack(kind: str, **content: Any) -> bytes:
    """Pack one part. NumPy arrays arrive as typed arrays. Outside an array, NaN and infinity become null."""
    body = bytearray()

    def refer(value: Any) -> object:
        if isinstance(value, np.generic):
            return value.item()
        name = name_on_the_wire(value.dtype)
        reference = {"$array": name, "offset": len(body), "shape": value.shape}
        body.extend(padded(value.astype(name, copy=False).tobytes(), b"\0"))
        return reference

    header = padded(to_json({"kind": kind, **content}, inf_nan_mode="null", fallback=refer), b" ")
    return struct.pack("<II", len(header), len(body)) + header + body


@cache
def name_on_the_wire(dtype: np.dtype[Any]) -> str:
    """JavaScript has no plain array of 64-bit integers or of booleans."""
    return {"int64": "int32", "uint64": "uint32", "bool": "uint8"}.get(dtype.name, dtype.name)


def padded(data: bytes, filler: bytes) -> bytes:
    return data + filler * (-len(data) % 8)


def failure(error: Exception) -> Failure:
    """Describe an error for the page. Any error but bad input is a bug in nablab, so it is logged."""
    if isinstance(error, InputError):
        return {"error": str(error), "cause": type(error).__name__}
    log.error("A request failed", exc_info=error)
    return {
        "error": "nablab hit a fault of its own; the server's log or the browser's console has the details",
        "cause": "Fault",
    }
