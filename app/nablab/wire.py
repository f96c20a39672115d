"""What goes down a socket.

A frame is one binary message made of parts, each packed once however many viewers get it. A part is
two little-endian uint32 lengths, a JSON header, and the header's arrays, each padded to 8 bytes.
"""

import logging
import struct
from typing import Any

import numpy as np
from pydantic_core import to_json

from nablab_engine import InputError

log = logging.getLogger("nablab")


def pack(kind: str, **content: Any) -> bytes:
    """NumPy arrays, anywhere in the content, arrive as typed arrays. Other NaNs and infinities become null."""
    body = bytearray()

    def refer(value: Any) -> object:
        if isinstance(value, np.generic):
            return value.item()
        array = value.astype(NARROWER.get(value.dtype.name, value.dtype), copy=False)
        reference = {"$array": array.dtype.name, "offset": len(body), "shape": array.shape}
        body.extend(padded(array.tobytes(), b"\0"))
        return reference

    header = padded(to_json({"kind": kind, **content}, inf_nan_mode="null", fallback=refer), b" ")
    return struct.pack("<II", len(header), len(body)) + header + body


NARROWER = {"int64": "int32", "uint64": "uint32", "bool": "uint8"}


def padded(data: bytes, filler: bytes) -> bytes:
    return data + filler * (-len(data) % 8)


def failure(error: Exception) -> dict[str, Any]:
    """An error as the page is told it. Anything but bad input is our fault, and goes in the log."""
    if isinstance(error, InputError):
        return {"error": str(error), "cause": type(error).__name__}
    log.error("A request failed", exc_info=error)
    return {"error": "nablab hit a fault of its own; the server's log has the details", "cause": "Fault"}
