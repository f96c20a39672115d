"""Reading a MATLAB file from before version 7.3. SciPy reads its arrays, after they are checked to be safe."""

import struct
import zlib
from collections.abc import Iterator
from math import prod
from typing import IO, Any, NamedTuple

from numpy.typing import NDArray

from nablab_engine.data.images.packing import check_size
from nablab_engine.errors import InputError

FILE_HEADER_BYTES, ARRAY_HEADER_BYTES = 128, 10_000
COMPRESSED, COMPLEX, OPAQUE = 15, 0x800, 17
# The bytes that one value takes in each class of plain array: text, and each kind of number.
VALUE_BYTES = {4: 4, 6: 8, 7: 4, 8: 1, 9: 1, 10: 2, 11: 2, 12: 4, 13: 4, 14: 8, 15: 8}
NUMBER_TYPES = (*range(1, 8), 9, 12, 13, 16, 17, 18)


class Variable(NamedTuple):
    name: str
    size: int | None  # as declared. Cells, structs and objects declare none, and are passed over unread.
    is_valid: bool = False


def read_mat(file: IO[bytes]) -> dict[str, NDArray[Any]]:
    try:
        from scipy.io import loadmat
    except ModuleNotFoundError:
        raise InputError(".mat files need the installed nablab; or save the arrays as .npz") from None

    variables = list(variables_in(file))
    plain = [variable.name for variable in variables if variable.name and variable.size is not None]
    for name, _, is_valid in variables:
        if name in plain and not is_valid:
            raise InputError(f"{name:.60} is damaged, or is not a full array of real numbers")
    arrays = loadmat(file, variable_names=plain)
    return {name: arrays[name] for name in plain}


def variables_in(file: IO[bytes]) -> Iterator[Variable]:
    """Measure each variable. SciPy would unpack all that an array holds, whatever its shape says."""
    file.seek(0)
    order, total = "<" if file.read(FILE_HEADER_BYTES).endswith(b"IM") else ">", 0
    while tag := file.read(8):
        kind, size = struct.unpack(f"{order}II", tag)
        end = file.tell() + size
        blocks = (
            inflated(file, end) if kind == COMPRESSED else iter([tag + file.read(min(size, ARRAY_HEADER_BYTES))])
        )
        variable = variable_of(head := next(blocks), order)
        if variable.size is not None:
            check_size(total := total + variable.size)
            spare = variable.size + ARRAY_HEADER_BYTES - len(head)
            while spare >= 0 and (block := next(blocks, None)) is not None:
                spare -= len(block)
            if spare < 0:
                raise InputError("the file unpacks to far more than its arrays declare")
        yield variable
        file.seek(end)


def inflated(file: IO[bytes], end: int) -> Iterator[bytes]:
    inflater = zlib.decompressobj()
    while packed := file.read(min(end - file.tell(), 2**14)):
        yield inflater.decompress(packed)


def variable_of(head: bytes, order: str) -> Variable:
    (flags,) = struct.unpack_from(f"{order}I", head, 16)
    if flags & 0xFF == OPAQUE:  # such as a table or a string; SciPy calls it None
        return Variable("None", None)
    shape, start = element_at(head, 24, order)
    name, start = element_at(head, start, order)
    if flags & 0xFF not in VALUE_BYTES:
        return Variable(name.decode("latin1"), None)
    size = prod(struct.unpack(f"{order}{len(shape) // 4}I", shape)) * VALUE_BYTES[flags & 0xFF]
    # SciPy looks an element's type up without checking it, and an unknown one crashes the process.
    is_valid = not flags & COMPLEX and struct.unpack_from(f"{order}I", head, start)[0] & 0xFFFF in NUMBER_TYPES
    return Variable(name.decode("latin1"), size * (2 if flags & COMPLEX else 1), is_valid)


def element_at(head: bytes, start: int, order: str) -> tuple[bytes, int]:
    """Return an element's content, and the position of the next element."""
    kind, size = struct.unpack_from(f"{order}II", head, start)
    if kind >> 16:  # a small element fits in its tag
        return head[start + 4 : start + 4 + (kind >> 16)], start + 8
    return struct.unpack_from(f"{size}s", head, start + 8)[0], start + 8 + size + -size % 8
