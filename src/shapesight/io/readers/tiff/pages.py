"""A TIFF file as pictures, whose pixels stay in the file if they are many."""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import compress, groupby, islice
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from shapesight.core.errors import InputError
from shapesight.core.metadata import Position
from shapesight.core.picture import Picture
from shapesight.core.types import Array
from shapesight.io import guards
from shapesight.io.geo import Georef
from shapesight.io.guards import check_extent, check_pixels, reading
from shapesight.io.readers.colours import upright
from shapesight.io.readers.gdal import Bands, Nodata
from shapesight.io.readers.opacity import settle_opacity
from shapesight.io.readers.stacks import Stack, pages_of, read_stacks
from shapesight.io.readers.tiff.chunks import Chunks
from shapesight.io.readers.tiff.dialects import outside_data_strip
from shapesight.io.readers.tiff.layout import stacks_of
from shapesight.io.readers.tiff.planes import Plane
from shapesight.io.readers.tiff.samples import conversion, is_tagged_opacity

# What tifffile logs is either harmless or raised here as an error.
logging.getLogger("tifffile").addHandler(logging.NullHandler())

_DAMAGED = "damaged or incomplete TIFF file"
_ORIENTATION, _GDAL_METADATA, _GDAL_NODATA, _GEO_KEYS = 274, 42112, 42113, 34735
_GEO_PLACEMENTS = 33922, 34264  # Tie points, and a matrix.
_GEO_SYSTEMS = {1024, 2048, 3072, 3076}  # Keys for the model, a geographic or projected system, a unit.


@dataclass(frozen=True)
class _Origin:
    """How another process finds the same pixels."""

    path: Path
    modified: int
    indices: bool
    page: int
    field: str = "pixels"


class TiffPixels:
    """The channels of a TIFF page, sliced like an array. It pickles as its place in the file."""

    def __init__(self, parts: list[Chunks], convert: Callable[[Array], Array], origin: _Origin) -> None:
        self._parts, self._convert, self._origin = parts, convert, origin
        sample = convert(np.dstack([np.zeros((1, 1, part.shape[2]), part.dtype) for part in parts]))
        self.shape = parts[0].shape[:2] + (sample.shape[2:] if sample.shape[2] > 1 else ())
        self.dtype = sample.dtype

    def __getitem__(self, key: tuple[slice, slice]) -> Array:
        rows, columns = (range(size)[part] for size, part in zip(self.shape[:2], key, strict=True))
        box = columns.start, rows.start, max(columns.stop, columns.start), max(rows.stop, rows.start)
        with reading(self._origin.path, _DAMAGED):
            parts = [part.read(box) for part in self._parts]
            window = self._convert(parts[0] if len(parts) == 1 else np.dstack(parts))
        window = window[:: rows.step, :: columns.step]
        return window if len(self.shape) == 3 else window[..., 0]

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self._origin,)


@lru_cache(maxsize=8)
def _reopen(origin: _Origin) -> TiffPixels:
    with reading(origin.path):
        if origin.path.stat().st_mtime_ns != origin.modified:
            raise InputError(f"{origin.path}: changed while it was being read")
    pictures = _read_pages(str(origin.path), origin.indices, lazy=True)
    return getattr(next(islice(pictures, origin.page, None)), origin.field)


def read_tiff(name: str, *, indices: bool = False) -> Iterator[Picture]:
    """The pictures of a TIFF file. With ``indices``, a palette is not applied."""
    return (settle_opacity(picture, meant=False) for picture in _read_pages(name, indices, lazy=False))


def _read_pages(name: str, indices: bool, lazy: bool) -> Iterator[Picture]:
    with reading(name, _DAMAGED), ExitStack() as opened:
        file = opened.enter_context(tifffile.TiffFile(name, _multifile=False))
        stored = file.filehandle.size
        _check_pages(name, file)
        if _is_sliced_by_rows(file):
            with reading(name):
                check_pixels(file.series[0].nbytes, stored)
            array = file.asarray()
            yield from read_stacks(
                name, [Stack(array.__getitem__, "Q" * (array.ndim - 3), array.shape[:-3])], stored
            )
            return
        path = Path(name).absolute()
        origin, unpacked = _Origin(path, path.stat().st_mtime_ns, indices, 0), 0
        for stack, numbers, position in pages_of(name, stacks_of(file, opened)):
            found = stack.source(numbers)
            if not (planes := [plane for plane in found if plane]):
                continue
            if len(stack.names) == len(found):
                stack = replace(stack, names=list(compress(stack.names, found)))
            with reading(name):
                picture = _windowed(name, stack, planes, position, origin)
                size = math.prod(picture.pixels.shape) * picture.pixels.dtype.itemsize
                unpacked += size
                check_pixels(unpacked, stored * len(planes), at_once=False)
                orientation = 1 if picture.georef else planes[0].page.tags.valueof(_ORIENTATION, 1)
                if not lazy and (size <= guards.WINDOWED_BYTES or orientation != 1):
                    check_pixels(size, stored * len(planes))
                    picture = _loaded(picture, orientation)
            yield picture
            origin = replace(origin, page=origin.page + 1)
        if not origin.page:
            raise EOFError("it has none of the planes that its metadata lists")


def _windowed(name: str, stack: Stack, planes: list[Plane], position: Position, origin: _Origin) -> Picture:
    """A picture whose pixels stay in the file."""
    page, mask = planes[0].page, planes[0].mask
    if page.dtype is None:
        raise ValueError("this type of sample is not supported")
    bands = Bands.read(origin.path, page.tags.valueof(_GDAL_NODATA), page.tags.valueof(_GDAL_METADATA))
    nodata = bands.missing(page.dtype, page.samplesperpixel)
    parts = _chunks(planes, nodata)
    channels = sum(part.shape[2] for part in parts)
    check_extent((*parts[0].shape[:2], channels))
    # In a scientific stack a palette is only how the intensities were last shown.
    convert = conversion(
        page, origin.indices or page.parent.is_imagej or page.parent.is_lsm or stack.size("C") > 1
    )
    is_listed = stack.size("C") > 1 or len(stack.names) == channels
    alpha = is_tagged_opacity(page) and channels == page.samplesperpixel and not is_listed
    allowed: Any = outside_data_strip(page)
    if mask is not None:  # As in GDAL, it takes the place of a nodata value.
        allowed = TiffPixels(_chunks([Plane.of(mask)]), np.asarray, replace(origin, field="allowed"))
        nodata = None
    elif nodata is not None and (convert or alpha):  # The value is one of the stored samples.
        allowed = TiffPixels(parts, partial(_differs, nodata, alpha), replace(origin, field="allowed"))
        nodata = None
    if bands.names and not stack.names:
        names = [bands.names.get(band, "") for band in range(channels)]
        stack = replace(stack, names=names, colour=stack.colour and len(bands.names) < 3)
    return stack.picture(
        TiffPixels(parts, convert or np.asarray, origin),
        name,
        origin.page,
        position,
        alpha=alpha,
        nodata=nodata,
        allowed=allowed,
        georef=Georef(name, origin.path) if _is_placed(page) else None,
    )


def _chunks(planes: list[Plane], nodata: Nodata = None) -> list[Chunks]:
    """One reader for each run of planes that one page describes."""
    runs = [list(run) for _, run in groupby(planes, lambda plane: id(plane.page))]
    if len({run[0].page.shaped[2:4] for run in runs}) > 1:
        raise ValueError("its channels differ in size")
    return [
        Chunks(
            run[0].page,
            np.concatenate([plane.offsets for plane in run]),
            np.concatenate([plane.counts for plane in run]),
            fill=0 if nodata is None or isinstance(nodata, tuple) else nodata,
        )
        for run in runs
    ]


def _differs(nodata: Any, alpha: bool, samples: Array) -> Array:
    return (samples != nodata)[..., : samples.shape[2] - alpha].any(axis=2, keepdims=True)


def _loaded(picture: Picture, orientation: int) -> Picture:
    """The picture in memory, and upright."""
    size = picture.pixel_size
    if size is not None and orientation in (5, 6, 7, 8):
        size = replace(size, width=size.height, height=size.width)
    allowed = None if picture.allowed is None else upright(picture.allowed[:, :], orientation)
    return replace(
        picture, pixels=upright(picture.pixels[:, :], orientation), allowed=allowed, pixel_size=size
    )


def _check_pages(name: str, file: Any) -> None:
    """tifffile stops at a broken link between pages, which would lose the rest of a stack unnoticed."""
    if not len(file.pages):
        raise EOFError("it has no pages")
    with reading(name):
        check_extent((), len(file.pages))
    file.filehandle.seek(file.pages.next_page_offset)
    link = file.filehandle.read(file.tiff.offsetsize)
    if len(file.pages) > 1 and len(link) < file.tiff.offsetsize:
        raise EOFError(f"it ends in page {len(file.pages)}")
    if int.from_bytes(link, "little" if file.byteorder == "<" else "big") >= file.filehandle.size:
        raise EOFError(f"it ends after page {len(file.pages)}")


def _is_sliced_by_rows(file: Any) -> bool:
    """tifffile saves a (height, width, channels) array that is not RGB as a narrow page for each row."""
    if not file.is_shaped:
        return False
    (series, *others), page = file.series, file.pages.first
    narrow = series.ndim >= 3 and page.ndim == 2 and series.shape[-1] <= 16 < min(series.shape[-3:-1])
    return series.kind == "shaped" and narrow and not others


def _is_placed(page: Any) -> bool:
    """Whether GeoTIFF tags give both a coordinate system and the picture's place in it."""
    keys = set(page.tags.valueof(_GEO_KEYS, ())[4::4])
    return bool(keys & _GEO_SYSTEMS) and any(tag in page.tags for tag in _GEO_PLACEMENTS)
