"""The variables of a MATLAB 5 file, each unpacked and checked before SciPy sees it.

SciPy trusts the type codes in a variable, and one damaged byte there crashes the process.
"""

import io
import math
import mmap
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

from vibshift.formats import limits

HEADER_BYTES = 128  # text, then the version and the byte order in the last four

# The format's codes for data types, and for classes of array.
_MATRIX, _COMPRESSED = 14, 15
_NUMBERS_OR_TEXT = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CONTAINERS, _OBJECTS, _SPARSE = {1, 2, 3}, {16, 17}, 5
_COMPLEX = 0x800


def checked_file(file: Path, order: str) -> Path | io.BytesIO:
    """The file, or a copy with its variables unpacked. The byte `order` is `<` or `>`."""
    with file.open("rb") as stream:
        content = memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))
    variables: list[memoryview] = []
    place, unpacked_bytes = HEADER_BYTES, 0
    while place + 8 <= len(content):
        kind, size = struct.unpack_from(f"{order}II", content, place)
        variable = content[place : place + 8 + size]
        place += 8 + size
        if place > len(content):
            raise ValueError("it ends inside a variable")
        if kind == _COMPRESSED:
            tag = zlib.decompressobj().decompress(variable[8:1024], 8)
            kind, size = struct.unpack(f"{order}II", tag)
            unpacked_bytes += size
            limits.check_unpacked(unpacked_bytes, len(content))
            variable = memoryview(zlib.decompressobj().decompress(variable[8:], 8 + size + 1))
        if kind != _MATRIX or len(variable) != 8 + size:
            raise ValueError("a variable is not of the size or kind that it declares")
        _check_array(variable[8:], order, 0)
        variables.append(variable)
    return io.BytesIO(b"".join([content[:HEADER_BYTES], *variables])) if unpacked_bytes else file


def _check_array(content: memoryview, order: str, depth: int) -> None:
    """An array is its flags, its dimensions, its name, and then its values or inner arrays."""
    limits.check_nesting(depth)
    if not content:
        return
    parts = list(_elements(content, order))
    flags, _ = struct.unpack(f"{order}II", parts[0][1])
    array_class = flags & 0xFF
    for kind, inner in parts:
        if kind == _MATRIX and array_class in _CONTAINERS | _OBJECTS:
            _check_array(inner, order, depth + 1)
        elif kind not in _NUMBERS_OR_TEXT:
            raise ValueError("a variable holds an unknown type of data")
    if array_class in _OBJECTS:
        return
    shape = [size for (size,) in struct.iter_unpack(f"{order}I", parts[1][1])]
    values = (3 if array_class == _SPARSE else 1) + bool(flags & _COMPLEX)
    has_values = array_class in _CONTAINERS or len(parts) == 3 + values
    fits = array_class == _SPARSE or math.prod(shape) <= len(content)
    if not (shape and has_values and fits):
        raise ValueError("a variable lacks some of its parts")


def _elements(content: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    place = 0
    while place < len(content):
        kind, size = struct.unpack_from(f"{order}II", content, place)
        if kind >> 16:  # up to four bytes are packed into the tag
            yield kind & 0xFFFF, content[place + 4 : place + 4 + (kind >> 16)]
            size = 0
        elif place + 8 + size > len(content):
            raise ValueError("a variable ends inside one of its parts")
        else:
            yield kind, content[place + 8 : place + 8 + size]
        place += 8 + size + -size % 8
