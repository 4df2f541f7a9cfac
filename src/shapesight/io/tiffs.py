"""TIFF files: which pages are pictures, which are channels, and what their samples mean."""

import logging
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture
from shapesight.core.types import Array
from shapesight.io.chunks import Chunks
from shapesight.io.colours import cmyk_to_rgb, shortest_palette, upright
from shapesight.io.geo import Georef
from shapesight.io.guards import check_extent, check_unpacked, reading

# What tifffile logs is either harmless or raised here as an error.
logging.getLogger("tifffile").addHandler(logging.NullHandler())

WINDOWED_BYTES = 64 << 20
"""A page larger than this stays in its file, and is read a window at a time."""

_DAMAGED = "damaged or incomplete TIFF file"
_ORIENTATION, _GDAL_NODATA, _GEO_KEYS = 274, 42113, 34735
_GEO_PLACEMENTS = 33922, 34264  # Tie points, and a matrix.
_GEO_SYSTEMS = {1024, 2048, 3072, 3076}  # Keys for the model, a geographic or projected system, a unit.
_PREVIEWS = "Thumbnail", "Label", "Macro"  # What slide scanners add to a slide.
_JPEG = COMPRESSION.JPEG, COMPRESSION.OJPEG


@dataclass(frozen=True)
class _Origin:
    """How another process finds the same pixels."""

    path: Path
    modified: int
    indices: bool
    page: int
    field: str


class TiffPixels:
    """A TIFF page that is sliced like an array. It pickles as its place in the file."""

    def __init__(self, chunks: Chunks, convert: Callable[[Array], Array], origin: _Origin) -> None:
        self._chunks, self._convert, self._origin = chunks, convert, origin
        sample = convert(np.zeros((1, 1, chunks.shape[2]), chunks.dtype))
        self.shape = chunks.shape[:2] + (sample.shape[2:] if sample.shape[2] > 1 else ())
        self.dtype = sample.dtype

    def __getitem__(self, key: tuple[slice, slice]) -> Array:
        rows, columns = (range(size)[part] for size, part in zip(self.shape[:2], key, strict=True))
        box = columns.start, rows.start, max(columns.stop, columns.start), max(rows.stop, rows.start)
        with reading(self._origin.path, _DAMAGED):
            window = self._convert(self._chunks.read(box))[:: rows.step, :: columns.step]
        return window if len(self.shape) == 3 else window[..., 0]

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self._origin,)


@lru_cache(maxsize=8)
def _reopen(origin: _Origin) -> TiffPixels:
    with reading(origin.path):
        if origin.path.stat().st_mtime_ns != origin.modified:
            raise InputError(f"{origin.path}: changed while it was being read")
    pictures = read_tiff(str(origin.path), indices=origin.indices, lazy=True)
    return getattr(next(islice(pictures, origin.page, None)), origin.field)


def read_tiff(name: str, *, indices: bool = False, lazy: bool = False) -> Iterator[Picture]:
    """The pictures of a TIFF file. With ``indices`` a palette is not applied; ``lazy`` windows all."""
    with reading(name, _DAMAGED), tifffile.TiffFile(name, _multifile=False) as file:
        _check_pages(name, file)
        if _is_sliced_by_rows(file):
            with reading(name):
                check_unpacked(file.series[0].nbytes, file.filehandle.size)
            yield Picture(file.asarray(), name)
            return
        path = Path(name).resolve()
        origin = partial(_Origin, path, path.stat().st_mtime_ns, indices)
        unpacked = 0
        for number, (page, planes, mask) in enumerate(_layouts(name, file)):
            with reading(name):
                nodata = _nodata(page)
                chunks = Chunks(page, *planes, fill=nodata or 0)
                check_extent(chunks.shape)
                unpacked += chunks.nbytes
                check_unpacked(unpacked, file.filehandle.size, at_once=False)
                convert, alpha = _meaning(page, indices or file.is_imagej)
                pixels: Any = TiffPixels(chunks, convert, origin(number, "pixels"))
                allowed: Any = mask and TiffPixels(
                    Chunks(mask, *_places([mask])), np.asarray, origin(number, "allowed")
                )
                placed = _is_placed(page)
                orientation = 1 if placed else page.tags.valueof(_ORIENTATION, 1)
                if not lazy and (chunks.nbytes <= WINDOWED_BYTES or orientation != 1):
                    check_unpacked(chunks.nbytes, file.filehandle.size)
                    pixels = upright(pixels[:, :], orientation)
                    allowed = allowed and upright(allowed[:, :], orientation)
            if nodata is not None and page.photometric == PHOTOMETRIC.PALETTE and not indices:
                # Another index may have the same colour, so the index itself is tested.
                has_data = TiffPixels(chunks, partial(np.not_equal, nodata), origin(number, "allowed"))
                allowed, nodata = has_data, None
            yield Picture(
                pixels, name, number, alpha, nodata, allowed, Georef(name, path) if placed else None
            )


def _check_pages(name: str, file: Any) -> None:
    """tifffile stops at a broken link between pages, which would lose the rest of a stack unnoticed."""
    if not len(file.pages):
        raise EOFError("it has no pages")
    with reading(name):
        # tifffile would make room for every plane that OME metadata announces.
        images = re.findall(r"<(?:\w+:)?Pixels\s[^>]*", file.ome_metadata or "")
        sizes = [re.findall(r"Size[ZCT]\s*=\s*.(\d+)", image) for image in images]
        check_extent((), max(len(file.pages), sum(math.prod(map(int, each)) for each in sizes)))
    file.filehandle.seek(file.pages.next_page_offset)
    link = file.filehandle.read(file.tiff.offsetsize)
    if len(file.pages) > 1 and len(link) < file.tiff.offsetsize:
        raise EOFError(f"it ends in page {len(file.pages)}")
    if int.from_bytes(link, "little" if file.byteorder == "<" else "big") >= file.filehandle.size:
        raise EOFError(f"it ends after page {len(file.pages)}")


def _is_sliced_by_rows(file: Any) -> bool:
    """tifffile saves a (height, width, channels) array that is not RGB as a narrow page for each row."""
    (series, *others), page = file.series, file.pages.first
    narrow = series.ndim == 3 and page.ndim == 2 and series.shape[2] <= 16 < min(series.shape[:2])
    return series.kind == "shaped" and narrow and not others


def _layouts(name: str, file: Any) -> Iterator[tuple[Any, tuple[Array, Array], Any]]:
    """For each picture: the page that describes it, where its chunks lie, and its mask page if any."""
    if file.series[0].kind == "generic":
        # With no metadata to go by, tifffile sorts pages by size, and takes smaller ones for overviews.
        pages = [page.aspage() for page in file.pages]
        masks = {page.shaped[2:4]: page for page in pages if page.is_mask}
        for page in [page for page in pages if not (page.is_mask or page.is_reduced)] or pages[:1]:
            yield page, _places([page]), masks.get(page.shaped[2:4])
        return
    wanted = [each for each in file.series if not (each.keyframe.is_reduced or each.name in _PREVIEWS)]
    for series in wanted or file.series[:1]:
        page, count = series.keyframe, series.size // series.keyframe.size
        with reading(name):
            check_extent((), count)
        for numbers in _channel_groups(series, count):
            if series.is_truncated or len(series) < count:
                # ImageJ describes only the first page of a large stack; the others follow it directly.
                offsets, counts = _places([page])
                shifted = (offsets + page.nbytes * numbers[:, None]).ravel()
                yield page, (shifted, np.tile(counts, len(numbers))), None
            elif planes := [plane for number in numbers if (plane := series[int(number)]) is not None]:
                yield page, _places(planes), None


def _channel_groups(series: Any, count: int) -> Array:
    """The page numbers of a series, a row for each picture and a column for each channel."""
    outer = next(end for end in range(series.ndim + 1) if math.prod(series.shape[:end]) >= count)
    axis = series.axes.find("C", 0, outer)
    if axis < 0:
        return np.arange(count)[:, None]
    numbers = np.arange(count).reshape(series.shape[:outer])
    return np.moveaxis(numbers, axis, -1).reshape(-1, series.shape[axis])


def _places(planes: list[Any]) -> tuple[Array, Array]:
    offsets = np.concatenate([plane.dataoffsets for plane in planes])
    counts = np.concatenate([plane.databytecounts for plane in planes])
    return offsets.astype(np.int64), counts.astype(np.int64)


def _is_placed(page: Any) -> bool:
    """Whether GeoTIFF tags give both a coordinate system and the picture's place in it."""
    keys = set(page.tags.valueof(_GEO_KEYS, ())[4::4])
    return bool(keys & _GEO_SYSTEMS) and any(tag in page.tags for tag in _GEO_PLACEMENTS)


def _nodata(page: Any) -> float | None:
    """GDAL's value for missing pixels, rounded as the samples are; None if no sample can equal it."""
    text = page.tags.valueof(_GDAL_NODATA)
    if not text or page.dtype is None:
        return None
    value = float(text)
    if page.dtype.kind == "f":
        with np.errstate(over="ignore"):
            return float(page.dtype.type(value))
    limits = np.iinfo(np.uint8 if page.dtype.kind == "b" else page.dtype)
    return int(value) if value.is_integer() and limits.min <= value <= limits.max else None


def _meaning(page: Any, indices: bool) -> tuple[Callable[[Array], Array], bool]:
    """What turns stored samples into shown values, and whether the last of those is opacity."""
    opacities = EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA
    alpha = bool(page.extrasamples) and page.extrasamples[-1] in opacities
    if page.dtype.kind == "c":
        return np.abs, False  # Radar's complex samples are shown as amplitudes.
    if page.photometric == PHOTOMETRIC.PALETTE and not indices:
        colours = page.colormap.T
        palette = shortest_palette((colours >> 8 if colours.max() > 255 else colours).astype(np.uint8))
        return lambda samples: palette.take(samples[..., 0], axis=0, mode="clip"), False
    if page.dtype.kind == "b":
        white = page.photometric != PHOTOMETRIC.MINISWHITE
        return lambda samples: (samples == white) * np.uint8(255), False
    if page.photometric == PHOTOMETRIC.MINISWHITE and page.dtype.kind == "u" and not indices:
        flips = np.array([2**page.bitspersample - 1] * (page.samplesperpixel - alpha) + [0] * alpha)
        return partial(np.bitwise_xor, flips.astype(page.dtype)), alpha
    if page.photometric == PHOTOMETRIC.SEPARATED and page.samplesperpixel >= 4 and page.dtype.kind == "u":
        return cmyk_to_rgb, alpha
    is_luma = page.photometric == PHOTOMETRIC.YCBCR and page.compression not in _JPEG
    if is_luma or page.photometric in (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB, PHOTOMETRIC.ITULAB):
        raise ValueError(f"{page.photometric.name} colour is not supported; save it as RGB")
    return np.asarray, alpha
