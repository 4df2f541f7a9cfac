"""Reading any window of a TIFF page from its tiles or strips."""

import itertools
import math
import operator
from collections.abc import Iterator
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import Any

import numpy as np

from shapesight.core.pool import map_ranges
from shapesight.core.types import Array, Box, Ints
from shapesight.io.guards import check_pixels
from shapesight.io.readers.tiff.cache import blocks
from shapesight.io.readers.tiff.codecs import decoder, holds_plain_samples

_BLOCK_ROWS = 64
# A row of overlapping windows then decodes each block once. A strip is wanted again by each tile beside it.
_KEPT_TILE_ROWS, _KEPT_STRIP_ROWS = 1536, 4608
_CACHE_BYTES = 64 << 20, 768 << 20
_THREAD_BYTES = 1 << 20  # Less than this is decoded sooner than a thread starts.
_WORTH_SKIPPING = 1 << 15  # Bytes. Less is read sooner than a thread gets the GIL back after a call.
_serials = itertools.count()


class Chunks:
    """The stored samples of one picture. It holds no open file, so threads and forks may share it.

    Parameters
    ----------
    page : tifffile.TiffPage
        Describes the layout, which all planes share.
    offsets, counts : (planes * chunks of a plane,)
        Where each tile or strip lies in the file. Each plane holds one or more of the channels.
    fill
        The value of a chunk that the file leaves out.
    """

    def __init__(self, page: Any, offsets: Ints, counts: Ints, fill: float = 0) -> None:
        self._path, self._serial = Path(page.parent.filehandle.path), next(_serials)
        _, depth, height, width, self._samples = page.shaped
        if depth > 1:
            raise ValueError("volume tiles are not supported")
        self._chunk_rows = page.tilelength if page.is_tiled else min(page.rowsperstrip, height)
        self._columns = page.tilewidth if page.is_tiled else width
        grid = math.ceil(height / self._chunk_rows), math.ceil(width / self._columns)
        if not len(offsets) or len(offsets) % math.prod(grid):
            raise ValueError(f"claims {width:,} x {height:,} pixels but lacks the tiles or strips for them")
        self._offsets, self._counts = offsets.reshape(-1, *grid), counts.reshape(-1, *grid)
        self.shape = height, width, len(self._offsets) * self._samples
        self.dtype: np.dtype[Any] = page.dtype
        self.nbytes = math.prod(self.shape) * self.dtype.itemsize

        # A block is what is decoded and kept as one: a tile, or as many thin strips as are worth a call.
        self._rows = self._chunk_rows * (1 if page.is_tiled else max(1, _BLOCK_ROWS // self._chunk_rows))
        self._block_bytes = min(self._rows, height) * self._columns * self._samples * self.dtype.itemsize
        kept_rows = self._rows + (_KEPT_TILE_ROWS if page.is_tiled else _KEPT_STRIP_ROWS)
        self._budget = min(max(self.nbytes // height * kept_rows, _CACHE_BYTES[0]), _CACHE_BYTES[1])
        self._fill, self._stored_type = fill, self.dtype.newbyteorder(page.parent.byteorder)
        self._decoder = decoder(page)
        self._is_packed = page.compression != 1
        is_plain = not self._is_packed and page.predictor == 1 and holds_plain_samples(page)
        self._direct = is_plain and self._rows == self._chunk_rows

        size = page.parent.filehandle.size
        if (offsets + counts).max() > size:
            raise ValueError("is incomplete: it ends before the picture does")
        check_pixels(self.nbytes, size, at_once=False)
        if not self._direct:
            check_pixels(self._block_bytes, size)

    def read(self, box: Box) -> Array:
        """The (rows, columns, channels) samples in a box that lies on the picture."""
        x0, y0, x1, y1 = box
        window = np.empty((y1 - y0, x1 - x0, self.shape[2]), self.dtype)
        rows = range(y0 // self._rows, math.ceil(y1 / self._rows))
        columns = range(x0 // self._columns, math.ceil(x1 / self._columns))
        places = list(itertools.product(rows, columns, range(len(self._offsets))))
        is_whole = window.shape == self.shape

        def copy(start: int, stop: int) -> None:
            with self._path.open("rb") as file:
                for place in places[start:stop]:
                    top, left = place[0] * self._rows, place[1] * self._columns
                    first = place[2] * self._samples
                    low, high = max(y0, top), min(y1, top + self._rows)
                    near, far = max(x0, left), min(x1, left + self._columns)
                    ys, xs = slice(low - top, high - top), slice(near - left, far - left)
                    if self._direct:
                        part = self._read_direct(file, place, ys, xs)
                    elif is_whole:
                        part = self._decode(file, *place)[ys, xs]
                    else:
                        key, decode = (self._serial, place), partial(self._decode, file, *place)
                        part = blocks.get(key, decode, self._block_bytes, self._budget)[ys, xs]
                    window[low - y0 : high - y0, near - x0 : far - x0, first : first + self._samples] = part

        if window.size:
            # Threads pay only for blocks that must be unpacked.
            fresh = sum((self._serial, place) not in blocks for place in places) if self._is_packed else 0
            threads = max(1, fresh * self._block_bytes // _THREAD_BYTES)
            map_ranges(copy, len(places), least=math.ceil(len(places) / threads))
        return window

    def _decode(self, file: BufferedReader, row: int, column: int, plane: int) -> Array:
        """The samples of one block."""
        step, first = self._chunk_rows, row * (self._rows // self._chunk_rows)
        rows = min(self._rows, self.shape[0] - row * self._rows)
        block = np.empty((rows, self._columns, self._samples), self.dtype)
        place = plane, slice(first, first + math.ceil(rows / step)), column
        offsets, counts = self._offsets[place].tolist(), self._counts[place].tolist()
        for at, data in enumerate(_read_chunks(file, offsets, counts)):
            chunk = block[at * step : (at + 1) * step]
            if data:
                self._decoder(data, (first + at) * self._offsets.shape[2] + column, chunk)
            else:
                chunk[:] = self._fill
        return block

    def _read_direct(self, file: BufferedReader, place: tuple[int, int, int], ys: slice, xs: slice) -> Any:
        """Uncompressed samples are read where they lie, so one huge strip is as good as tiles."""
        row, column, plane = place
        offset, pixel = int(self._offsets[plane, row, column]), self._samples * self.dtype.itemsize
        if not offset or not self._counts[plane, row, column]:
            return self._fill
        pitch, rows, width = self._columns * pixel, ys.stop - ys.start, xs.stop - xs.start
        by_row = (self._columns - width) * pixel > _WORTH_SKIPPING
        part = np.empty((rows, width if by_row else self._columns, self._samples), self._stored_type)
        for line, target in enumerate(part if by_row else [part]):
            file.seek(offset + (ys.start + line) * pitch + by_row * xs.start * pixel)
            if file.readinto(target.data) < target.nbytes:
                raise EOFError("it ends before the picture does")
        return part if by_row else part[:, xs]


def _read_chunks(file: BufferedReader, offsets: list[int], counts: list[int]) -> Iterator[bytes | memoryview]:
    """The bytes of each chunk; none for one that the file leaves out. Neighbours are read in one call."""
    start, stop = min(offsets), max(map(operator.add, offsets, counts))
    if start and stop - start <= 2 * sum(counts):
        file.seek(start)
        data = memoryview(file.read(stop - start))
        yield from (data[at - start : at - start + count] for at, count in zip(offsets, counts, strict=True))
        return
    for offset, count in zip(offsets, counts, strict=True):
        file.seek(offset)
        yield file.read(count if offset else 0)
