"""Random numbers that depend only on (seed, purpose, position), never on what was drawn before."""

import zlib

import numpy as np

# NumPy's own stride between independent PCG64 streams: 2¹²⁸ times the golden ratio's fraction.
JUMP = 0x9E3779B97F4A7C15F39CC0605CEDC835


class Stream:
    """The random numbers for one purpose, such as "shuffle", at any position, such as an epoch."""

    def __init__(self, seed: int, purpose: str) -> None:
        self._bits = np.random.PCG64([seed, zlib.crc32(purpose.encode())])
        self._origin = self._bits.state
        self._generator = np.random.Generator(self._bits)

    def at(self, position: int = 0) -> np.random.Generator:
        """The generator, moved to a position. Moving it costs a tenth of making a new one."""
        self._bits.state = self._origin
        self._bits.advance(position * JUMP % 2**128)
        return self._generator
