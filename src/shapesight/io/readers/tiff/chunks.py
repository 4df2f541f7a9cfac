"""Reading any window of a TIFF page from its tiles or strips."""

import itertools
import math
import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from tifffile import COMPRESSION

from shapesight.core.pool import map_ranges
from shapesight.core.types import Array, Box, Ints
from shapesight.io.guards import check_pixels

_BLOCK_ROWS = 64
# A row of overlapping windows then decodes each block once. A strip is wanted again by each tile beside it.
_KEPT_TILE_ROWS, _KEPT_STRIP_ROWS = 1536, 4608
_CACHE_BYTES = 64 << 20, 768 << 20
_THREAD_BYTES = 1 << 20  # Less than this is decoded sooner than a thread starts.
_WORTH_SKIPPING = 1 << 15  # Bytes. Less is read sooner than a thread gets the GIL back after a call.
_serials = itertools.count()


class _Cache:
    """The blocks last decoded in this process. Threads that want the same one wait for the first."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._lock = threading.Lock()
        self._slots: OrderedDict[Hashable, tuple[threading.Lock, list[Array], int]] = OrderedDict()
        self._bytes = 0

    def get(self, key: Hashable, decode: Callable[[], Array], size: int, budget: int) -> Array:
        with self._lock:
            if key not in self._slots:
                while self._slots and self._bytes + size > budget:
                    self._bytes -= self._slots.popitem(last=False)[1][2]
                self._slots[key] = threading.Lock(), [], size
                self._bytes += size
            self._slots.move_to_end(key)
            lock, held, _ = self._slots[key]
        with lock:
            if not held:
                held.append(decode())
        return held[0]


_cache = _Cache()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_cache.clear)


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
        if depth > 1 or page.dtype is None:
            raise ValueError("volume tiles and this type of sample are not supported")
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
        self._decoder = partial(page.decode, jpegtables=page.jpegtables, jpegheader=page.jpegheader)
        if page.compression == COMPRESSION.LERC:
            shape = self._chunk_rows, self._columns, self._samples
            self._decoder = partial(_decode_lerc, shape)
        plain = page.compression == page.predictor == page.fillorder == 1 and not page.is_subsampled
        self._direct = (
            plain and page.bitspersample == 8 * self.dtype.itemsize and self._rows == self._chunk_rows
        )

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
                    top, left, first = (
                        place[0] * self._rows,
                        place[1] * self._columns,
                        place[2] * self._samples,
                    )
                    ys = slice(max(y0 - top, 0), min(y1 - top, self._rows))
                    xs = slice(max(x0 - left, 0), min(x1 - left, self._columns))
                    decode = partial(self._decode, file, *place)
                    if self._direct:
                        part = self._read_direct(file, place, ys, xs)
                    elif is_whole:
                        part = decode()[ys, xs]
                    else:
                        part = _cache.get((self._serial, place), decode, self._block_bytes, self._budget)[
                            ys, xs
                        ]
                    target = window[
                        top + ys.start - y0 :, left + xs.start - x0 :, first : first + self._samples
                    ]
                    target[: ys.stop - ys.start, : xs.stop - xs.start] = part

        if window.size:
            map_ranges(copy, len(places), least=math.ceil(_THREAD_BYTES / self._block_bytes))
        return window

    def _decode(self, file: BufferedReader, row: int, column: int, plane: int) -> Array:
        """The samples of one block."""
        stacked, parts = self._rows // self._chunk_rows, []
        for chunk in range(row * stacked, min((row + 1) * stacked, self._offsets.shape[1])):
            offset, count = int(self._offsets[plane, chunk, column]), int(self._counts[plane, chunk, column])
            file.seek(offset)
            data = file.read(count) if offset and count else None
            samples, _, shape = self._decoder(data, chunk * self._offsets.shape[2] + column)
            parts.append(np.full(shape[1:], self._fill, self.dtype) if samples is None else samples[0])
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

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


def _decode_lerc(
    shape: tuple[int, int, int], data: bytes | None, _: int
) -> tuple[Any, None, tuple[int, ...]]:
    """Like ``TiffPage.decode``, which drops the mask in which LERC stores NaN and opacity."""
    if data is None:
        return None, None, (1, *shape)
    values, valid = imagecodecs.lerc_decode(data, masks=True)
    if valid is not None and valid.ndim == 3:  # Each channel is stored apart, with a mask of its own.
        values, valid = np.moveaxis(values, 0, -1), np.moveaxis(valid, 0, -1)
    values = np.atleast_3d(values)
    valid = np.atleast_3d(np.ones(values.shape[:2], bool) if valid is None else valid)
    if values.shape[2] < shape[2]:
        values = np.dstack([values, valid * np.uint8(255)])
    elif values.dtype.kind == "f":
        values = np.where(valid, values, np.nan)
    return values[None], None, (1, *shape)
