"""Reading any window of a TIFF page from its tiles or strips."""

import itertools
import math
import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any

import numpy as np

from shapesight.core.pool import map_ranges
from shapesight.core.types import Array, Box, Ints
from shapesight.io.guards import check_unpacked

_CACHE_ROWS = 1536  # A row of overlapping windows then decodes each strip or tile once.
_CACHE_BYTES = 64 << 20, 768 << 20
_THREAD_BYTES = 1 << 20  # Less than this is decoded sooner than a thread starts.
_serials = itertools.count()


class _Cache:
    """The chunks last decoded in this process. Threads that want the same one wait for the first."""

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
    offsets, counts : (planes * chunks of a page,)
        Where each tile or strip lies in the file. Planes are pages that hold further channels.
    fill
        The value of a chunk that the file leaves out.
    """

    def __init__(self, page: Any, offsets: Ints, counts: Ints, fill: float = 0) -> None:
        self._path, self._serial = Path(page.parent.filehandle.path), next(_serials)
        separate, depth, height, width, self._samples = page.shaped
        if depth > 1 or page.dtype is None:
            raise ValueError("volume tiles and this type of sample are not supported")
        self._rows = page.tilelength if page.is_tiled else min(page.rowsperstrip, height)
        self._columns = page.tilewidth if page.is_tiled else width
        grid = math.ceil(height / self._rows), math.ceil(width / self._columns)
        if not len(offsets) or len(offsets) % (separate * math.prod(grid)):
            raise ValueError(f"claims {width:,} x {height:,} pixels but lacks the tiles or strips for them")
        self._offsets, self._counts = offsets.reshape(-1, *grid), counts.reshape(-1, *grid)
        self.shape = height, width, len(self._offsets) * self._samples
        self.dtype: np.dtype[Any] = page.dtype
        self.nbytes = math.prod(self.shape) * self.dtype.itemsize
        self._fill, self._decoder = fill, page.decode
        self._tables = {"jpegtables": page.jpegtables, "jpegheader": page.jpegheader}
        plain = page.compression == page.predictor == page.fillorder == 1 and not page.is_subsampled
        self._plain = plain and page.bitspersample == 8 * self.dtype.itemsize
        self._stored_type = self.dtype.newbyteorder(page.parent.byteorder)
        self._chunk_bytes = self._rows * self._columns * self._samples * self.dtype.itemsize
        size = page.parent.filehandle.size
        if (offsets + counts).max() > size:
            raise ValueError("is incomplete: it ends before the picture does")
        check_unpacked(self.nbytes, size, at_once=False)
        if not self._plain:
            check_unpacked(self._chunk_bytes, size)

    def read(self, box: Box) -> Array:
        """The (rows, columns, channels) samples in a box that lies on the picture."""
        x0, y0, x1, y1 = box
        window = np.empty((y1 - y0, x1 - x0, self.shape[2]), self.dtype)
        rows = range(y0 // self._rows, math.ceil(y1 / self._rows))
        columns = range(x0 // self._columns, math.ceil(x1 / self._columns))
        places = list(itertools.product(rows, columns, range(len(self._offsets))))
        keep = window.shape != self.shape

        def copy(start: int, stop: int) -> None:
            with self._path.open("rb") as file:
                for row, column, plane in places[start:stop]:
                    top, left, first = row * self._rows, column * self._columns, plane * self._samples
                    ys = slice(max(y0 - top, 0), min(y1 - top, self._rows))
                    xs = slice(max(x0 - left, 0), min(x1 - left, self._columns))
                    window[
                        top + ys.start - y0 : top + ys.stop - y0,
                        left + xs.start - x0 : left + xs.stop - x0,
                        first : first + self._samples,
                    ] = self._part(file, (plane, row, column), ys, xs, keep)

        if window.size:
            map_ranges(copy, len(places), least=math.ceil(_THREAD_BYTES / self._chunk_bytes))
        return window

    def _part(self, file: Any, place: tuple[int, int, int], ys: slice, xs: slice, keep: bool) -> Any:
        """Rows ``ys`` and columns ``xs`` of one chunk."""
        offset, count = int(self._offsets[place]), int(self._counts[place])
        if not offset or not count:
            return self._fill
        if self._plain:
            return self._read_plain(file, offset, ys, xs)

        def decode() -> Array:
            file.seek(offset)
            index = place[1] * self._offsets.shape[2] + place[2]
            return self._decoder(file.read(count), index, **self._tables)[0][0]

        if not keep:
            return decode()[ys, xs]
        wanted = self.nbytes // self.shape[0] * (_CACHE_ROWS + self._rows)
        budget = min(max(wanted, _CACHE_BYTES[0]), _CACHE_BYTES[1])
        return _cache.get((self._serial, place), decode, self._chunk_bytes, budget)[ys, xs]

    def _read_plain(self, file: Any, offset: int, ys: slice, xs: slice) -> Array:
        """Uncompressed samples are read where they lie, so one huge strip is as good as tiles."""
        pixel = self._samples * self.dtype.itemsize
        pitch, rows, width = self._columns * pixel, ys.stop - ys.start, xs.stop - xs.start
        by_row = (self._columns - width) * pixel > 8192  # Skipping less costs more than reading it.
        part = np.empty((rows, width if by_row else self._columns, self._samples), self._stored_type)
        for row, target in enumerate(part if by_row else [part]):
            file.seek(offset + (ys.start + row) * pitch + by_row * xs.start * pixel)
            if file.readinto(target) < target.nbytes:
                raise EOFError("it ends before the picture does")
        return part if by_row else part[:, xs]
