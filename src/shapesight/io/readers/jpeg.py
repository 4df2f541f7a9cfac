"""Decoding a JPEG, and refusing one that is cut short.

libjpeg only warns when the data run out, and paints the rest grey or leaves it coarse.
"""

import random
from collections.abc import Callable

import numpy as np

from shapesight.core.types import Array

_END = b"\xff\xd9"
# Each of the eight restart markers is offered, in case the cut falls where one is due.
_FILLER = b"".join(
    random.Random(index).randbytes(512).replace(b"\xff", b"\x7f") + bytes([0xFF, 0xD0 + index % 8])
    for index in range(9)
)


def decode_whole(data: bytes, start: int, decode: Callable[[bytes], Array], *, shows_grey: bool) -> Array:
    """Decode ``data``, whose first scan begins at ``start``. Raises EOFError if some of it is missing.

    A decoder that has all it needs ignores further bytes before the end marker, so a picture that they change
    was cut. With ``shows_grey``, a cut would leave the last pixel grey, which spares most files this test.
    """
    end = data.find(_END, start)  # A thumbnail in the header has an end too.
    if end >= 0:
        pixels = decode(data)
        if shows_grey and (pixels[-1, -1] != 128).any():
            return pixels
        if np.array_equal(pixels, decode(data[:end] + _FILLER + _END)):
            return pixels
    raise EOFError("it ends before the picture does")
