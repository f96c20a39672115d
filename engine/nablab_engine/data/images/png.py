"""Pictures as PNG files for a page to show. The browser edition has no Pillow to write them."""

import base64
import struct
import zlib

import numpy as np
from numpy.typing import NDArray

COLOUR_TYPES = {1: 0, 3: 2, 4: 6}  # PNG's codes for grey, RGB and RGBA, by the number of channels


def png_url(pixels: NDArray[np.uint8]) -> str:
    """Encode pixels of shape (height, width, channels) as a data: URL."""
    height, width, channels = pixels.shape
    header = struct.pack(">IIBB3x", width, height, 8, COLOUR_TYPES[channels])
    lines = b"".join(b"\0" + line.tobytes() for line in pixels)  # the 0 says that the line is not filtered
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(lines), b"IEND"
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return "data:image/png;base64," + base64.b64encode(b"\x89PNG\r\n\x1a\n" + b"".join(framed)).decode()
