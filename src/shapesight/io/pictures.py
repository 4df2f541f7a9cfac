"""Pictures from files and from arrays."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture
from shapesight.core.types import Array, Bools, Ints
from shapesight.io.colours import colours_as_labels, settle_alpha
from shapesight.io.guards import PathLike, check_extent, reading

_SUFFIXES = "png jpg jpeg jpe jfif tif tiff btf bmp gif webp jp2 j2k jpx pgm ppm pbm pnm pfm avif heic heif"
PICTURE_SUFFIXES = frozenset(f".{suffix}" for suffix in _SUFFIXES.split())
_TIFF_MAGIC = b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"


def open_pictures(path: PathLike, *, labels: bool = False) -> Iterator[Picture]:
    """Read a file's pictures, a page each, at full depth and as a viewer shows them.

    The format is told from the content, not the name. A large TIFF page stays in its file and is read
    a window at a time.

    Parameters
    ----------
    labels
        The file is a label image: a palette's indices are the labels, and so is each colour.

    Raises
    ------
    InputError
        If the file is missing, empty, damaged, too large or of another format.
    """
    name = os.fspath(path)
    with reading(name), Path(name).open("rb") as file:
        head = file.read(16)
    if not head:
        raise InputError(f"{name}: the file is empty")
    pictures: Iterator[Picture]
    if head.startswith(_TIFF_MAGIC):
        from shapesight.io.tiffs import read_tiff

        pictures = read_tiff(name, indices=labels)
    else:
        from shapesight.io.bitmaps import read_bitmaps

        frames = enumerate(read_bitmaps(name, head, indices=labels))
        pictures = (Picture(pixels, name, page, alpha) for page, (pixels, alpha) in frames)
    return map(_as_labels if labels else _with_settled_alpha, pictures)


def as_picture(source: Any, *, labels: bool = False) -> Picture:
    """One picture from a path, a Picture, a Pillow image, or a NumPy, masked, Zarr or Dask array.

    An array is (height, width) or (height, width, channels), and is not copied. ``labels`` is as in
    ``open_pictures``.
    """
    if isinstance(source, Picture):
        return source
    if isinstance(source, str | os.PathLike):
        pictures = open_pictures(source, labels=labels)
        first = next(pictures)
        if next(pictures, None) is not None:
            raise InputError(f"{source}: has several pages, and one picture is needed here")
        return first
    picture = _wrap_array(source, labels)
    return _as_labels(picture) if labels else _with_settled_alpha(picture)


def label_values(picture: Picture) -> Ints:
    """A picture opened with ``labels`` as a 2-D array of whole numbers. Pixels that are not valid are 0."""
    values, valid = picture.window(picture.box)
    labels = values[..., 0] if valid is None else np.where(valid, values[..., 0], 0)
    if labels.dtype.kind == "f" and ((labels % 1 != 0) | (np.abs(labels) > 2**53)).any():
        raise InputError(f"{picture.name or 'the picture'}: a label image needs whole numbers")
    return labels if labels.dtype.kind in "iu" else labels.astype(np.int64)


def read_labels(path: PathLike) -> Ints:
    """A file's ``label_values``."""
    return label_values(as_picture(path, labels=True))


def read_mask(path: PathLike) -> Bools:
    """The non-zero pixels of a mask. One whose edges were softened, as by JPEG, is cut halfway."""
    labels = read_labels(path)
    is_soft = labels.dtype == np.uint8 and labels.max() > 127 and len(np.unique(labels)) > 16
    return labels > 127 if is_soft else labels != 0


def _wrap_array(source: Any, labels: bool) -> Picture:
    if hasattr(source, "getpalette") and source.mode in ("P", "CMYK") and not labels:
        source = source.convert("RGBA" if source.has_transparency_data else "RGB")
    with reading("the picture"):
        lazy = hasattr(source, "chunks") and isinstance(source.dtype, np.dtype)
        pixels = source if lazy else np.asarray(source)
        shape = pixels.shape
        if len(shape) == 3 and shape[0] <= 4 and shape[2] > 16:
            raise ValueError(f"shape {shape} looks channels-first; use np.moveaxis(image, 0, -1)")
        check_extent(shape)
    allowed: Any = None
    if np.ma.is_masked(source):
        allowed = ~np.atleast_3d(np.ma.getmaskarray(source)).any(axis=2)
    return Picture(pixels, alpha=not lazy and _looks_like_alpha(pixels), allowed=allowed)


def _looks_like_alpha(pixels: Array) -> bool:
    """An array does not say whether its fourth channel is opacity or, say, infrared."""
    if pixels.shape[2:] != (4,) or pixels.dtype.kind not in "uf" or not pixels.size:
        return False
    last, full = pixels[..., 3], 1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max
    opaque = np.count_nonzero(last == full)
    return bool(opaque > np.count_nonzero(last) / 2)


def _with_settled_alpha(picture: Picture) -> Picture:
    if not picture.alpha or not isinstance(picture.pixels, np.ndarray):
        return picture
    pixels, alpha = settle_alpha(picture.pixels)
    return replace(picture, pixels=pixels, alpha=alpha)


def _as_labels(picture: Picture) -> Picture:
    picture = _with_settled_alpha(picture)
    if len(picture.pixels.shape) == 2:
        return picture
    values, valid = picture.window(picture.box)
    with reading(picture.name or "the label image"):
        labels = values[..., 0] if picture.channels == 1 else colours_as_labels(values)
    pixels = labels if valid is None else labels * valid
    return replace(picture, pixels=pixels, alpha=False, nodata=None, allowed=None)
