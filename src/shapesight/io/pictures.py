"""Pictures from files and from arrays."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from shapesight.core.errors import InputError, UsageError
from shapesight.core.picture import Picture
from shapesight.io import video
from shapesight.io.guards import PathLike, check_extent, reading
from shapesight.io.readers.dicom import read_dicom
from shapesight.io.readers.gatan import read_dm
from shapesight.io.readers.gdal import sidecar
from shapesight.io.readers.leica import read_lif
from shapesight.io.readers.nikon import read_nd2
from shapesight.io.readers.opacity import may_hold_opacity, settle_opacity
from shapesight.io.readers.projection import PROJECTIONS, Projection, project_depths
from shapesight.io.readers.zeiss import read_czi

_STILLS = "png jpg jpeg jpe jfif tif tiff btf bmp gif webp jp2 j2k jpx pgm ppm pbm pnm pfm avif heic heif"
_INSTRUMENTS = "lsm nd2 lif czi dm3 dm4 dcm dicom"
_VIDEOS = "mp4 m4v mov avi mkv webm mpg mpeg wmv mts m2ts"
VIDEO_SUFFIXES = frozenset(f".{suffix}" for suffix in _VIDEOS.split())
PICTURE_SUFFIXES = VIDEO_SUFFIXES | {f".{suffix}" for suffix in f"{_STILLS} {_INSTRUMENTS}".split()}

_HEAD_BYTES = 512
_TIFF = rb"II[*+]\0|MM\0[*+]"
_INSTRUMENT_READERS = {
    rb".{128}DICM": read_dicom,
    rb"\xda\xce\xbe\x0a": read_nd2,
    rb"\x70\0\0\0....\x2a": read_lif,
    rb"ZISRAWFILE": read_czi,
    rb"\0\0\0(\x03.{4}|\x04.{8})\0\0\0[\0\x01]": read_dm,
}


def open_pictures(
    path: PathLike, *, labels: bool = False, project: Projection | None = None
) -> Iterator[Picture]:
    """Read a file's pictures, a page each, at full depth and as a viewer shows them.

    The format is told from the content, not the name. Pages and a video's frames are read as they are asked
    for. A large TIFF page stays in its file and is read a window at a time.

    Parameters
    ----------
    labels
        The file is a label image: a palette's indices are kept, and its colours are not applied.
    project : {"max", "mean", "min", "sum"}, optional
        Join the depths of a stack into one page for each time.

    Raises
    ------
    InputError
        If the file is missing, empty, damaged, too large or of another format.
    """
    if project is not None and project not in PROJECTIONS:
        raise UsageError(f"the projection must be one of {', '.join(PROJECTIONS)}; got {project!r}")
    name = os.fspath(path)
    pictures = _read(name, _head(name), labels)
    if (mask := sidecar(Path(name), ".msk")) is not None:
        pictures = (each if each.page else _with_mask_file(each, mask) for each in pictures)
    return pictures if project is None else project_depths(pictures, project)


def companions(path: PathLike) -> list[Path]:
    """The other files that are read with this one: GDAL's beside it, and the other channels of an OME set."""
    beside = [sidecar(Path(path), suffix) for suffix in (".msk", ".aux.xml")]
    channels = {file for files in channel_files(path) for file in files} - {Path(path).resolve()}
    return [file for file in beside if file is not None] + sorted(channels)


def channel_files(path: PathLike) -> list[list[Path]]:
    """For each picture of an OME-TIFF, the files that hold its channels; nothing for any other file."""
    with suppress(InputError), reading(path):  # Reading its pictures will say what is wrong.
        if re.match(_TIFF, _head(os.fspath(path))):
            from shapesight.io.readers.tiff import ome

            return [[file.resolve() for file in files] for files in ome.channel_files(Path(path))]
    return []


def _head(name: str) -> bytes:
    with reading(name):
        mode = Path(name).stat().st_mode
        if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):  # Opening a pipe would wait for ever.
            raise ValueError("is a pipe or a device, not a file")
        with Path(name).open("rb") as file:
            head = file.read(_HEAD_BYTES)
    if not head:
        raise InputError(f"{name}: the file is empty")
    return head


def _read(name: str, head: bytes, indices: bool) -> Iterator[Picture]:
    for magic, read in _INSTRUMENT_READERS.items():
        if re.match(magic, head, re.DOTALL):
            return read(name)
    if head.startswith(b"\0\0\0\x0cjP  ") and name.lower().endswith(".nd2"):  # Old ones pass for JPEG 2000.
        return read_nd2(name)
    if re.match(_TIFF, head):
        from shapesight.io.readers.tiff.pages import read_tiff

        return read_tiff(name, indices=indices)
    from shapesight.io.readers import bitmaps

    if re.match(bitmaps.MAGIC, head, re.DOTALL):
        return bitmaps.read_bitmaps(name, head, indices=indices)
    if re.match(video.MAGIC, head, re.DOTALL):
        return video.read_video(name, head)
    raise InputError(
        f"{name}: not a picture in a supported format (PNG, JPEG, TIFF, BMP, GIF, WebP, JPEG 2000, PGM, PPM,"
        " AVIF, HEIC, ND2, LIF, CZI, DM3, DM4, DICOM, video)"
    )


def _with_mask_file(picture: Picture, path: Path) -> Picture:
    """GDAL's external mask has one band, or one for each of the picture's, and takes the place of nodata."""
    mask = next(_read(str(path), _head(str(path)), True))
    if mask.box != picture.box:
        raise InputError(f"{picture.name}: its mask {path.name} has another size; mend it or move it away")
    allowed = mask.pixels if len(mask.pixels.shape) == 2 else mask.pixels[:, :].any(axis=2)
    return replace(picture, allowed=allowed, nodata=None)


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
    return _wrap_array(source, labels)


def _wrap_array(source: Any, labels: bool) -> Picture:
    mode = source.mode if hasattr(source, "getpalette") else None  # A Pillow image says what it holds.
    if mode in ("PA", "RGBa", "RGBX", "CMYK", "YCbCr", "HSV") or (mode == "P" and not labels):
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
    alpha = shape[2:] in ((2,), (4,)) if mode else not lazy and may_hold_opacity(pixels)
    return settle_opacity(Picture(pixels, alpha=alpha, allowed=allowed), meant=mode is not None)
