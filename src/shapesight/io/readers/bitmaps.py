"""The everyday formats that are decoded whole, such as PNG and JPEG.

Pillow reads the headers. Where it would lose depth or time, imagecodecs decodes the pixels.
"""

import importlib
import io
import logging
import re
import struct
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from PIL import Image

from shapesight.core.metadata import Position
from shapesight.core.picture import Picture
from shapesight.core.types import Array
from shapesight.io.guards import check_extent, check_pixels, check_unpacked, import_extra, reading
from shapesight.io.readers.colours import shortest_palette, upright
from shapesight.io.readers.gdal import Bands
from shapesight.io.readers.jpeg import decode_whole
from shapesight.io.readers.opacity import settle_opacity

# libpng's remarks on valid files would otherwise be printed.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())

_LIMIT = threading.Lock()
_ORIENTATION = 0x0112
_HEIF = rb"....ftyp(heic|heix|hevc|heim|heis|mif1|msf1)"
_JPEG_2000 = rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51"
_PLUGINS = {
    rb"\x89PNG": "Png",
    rb"\xff\xd8\xff": "Jpeg",
    rb"GIF8": "Gif",
    rb"BM": "Bmp",
    rb"RIFF....WEBP": "WebP",
    rb"P[1-6f]\s": "Ppm",
    rb"....ftypavi[fs]": "Avif",
}
MAGIC = b"|".join([_HEIF, _JPEG_2000, *_PLUGINS])


def read_bitmaps(name: str, head: bytes, *, indices: bool = False) -> Iterator[Picture]:
    """The frames of a file whose ``head`` matches ``MAGIC``. With ``indices``, a palette is not applied."""
    if re.match(_HEIF, head, re.DOTALL):
        yield _picture(_read_heif(name), name, meant=True)
        return
    if re.match(_JPEG_2000, head, re.DOTALL):
        yield _picture(_read_jpeg_2000(name), name, meant=False)
        return
    kind = next(kind for magic, kind in _PLUGINS.items() if re.match(magic, head, re.DOTALL))
    damaged = f"damaged or incomplete {kind.upper()} file"
    with reading(name, damaged):
        data = Path(name).read_bytes()
        image = _header(data, kind)
        frames = getattr(image, "n_frames", 1)
    with reading(name):
        check_extent(image.size, frames)
        is_deep = data[24] == 16 if kind == "Png" else image.mode.startswith("I")
        size = image.width * image.height * len(image.getbands()) * (2 if is_deep else 1)
        (check_unpacked if kind in ("Jpeg", "Ppm") else check_pixels)(size, len(data))
        check_pixels(size * frames, len(data), at_once=False)
    for frame in range(frames):
        with reading(name, damaged):
            image.seek(frame)
            pixels = _decode(image, data, indices) if frames == 1 else _load(image, indices)
            pixels = upright(pixels, _orientation(image))
        picture = _picture(pixels, name, meant=True, has_palette=image.mode == "P")
        yield replace(picture, page=frame, position=Position(time_index=frame if frames > 1 else None))


def _picture(pixels: Array, name: str, *, meant: bool, has_palette: bool = False) -> Picture:
    channels = np.atleast_3d(pixels).shape[2]
    with reading(name):
        nodata = None if has_palette else Bands.read(Path(name)).missing(pixels.dtype, channels)
    return settle_opacity(Picture(pixels, name, alpha=channels in (2, 4), nodata=nodata), meant=meant)


def _header(data: bytes, kind: str) -> Any:
    """Pillow's limit of size is global, and below a large scan's or a new phone's. Ours take its place."""
    plugin = importlib.import_module(f"PIL.{kind}ImagePlugin")
    with _LIMIT:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            return getattr(plugin, f"{kind}ImageFile")(io.BytesIO(data))
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def _orientation(image: Image.Image) -> object:
    with suppress(SyntaxError, ValueError, struct.error):  # A viewer shows a picture whose EXIF is damaged.
        return Image.Image.getexif(image).get(_ORIENTATION)  # PNG's own method would decode the pixels.
    return None


def _decode(image: Any, data: bytes, indices: bool) -> Array:
    if image.format == "JPEG":
        if image.mode == "CMYK":
            return decode_whole(data, image.fp.tell(), _decode_inks, shows_grey=False)
        is_baseline = not image.info.get("progressive")
        return decode_whole(data, image.fp.tell(), imagecodecs.jpeg8_decode, shows_grey=is_baseline)
    if image.format == "PNG" and image.mode != "P":
        return imagecodecs.png_decode(data)
    if image.format == "PPM" and image.mode not in ("1", "F"):
        return _decode_netpbm(image, data)
    return _load(image, indices)


def _decode_inks(data: bytes) -> Array:
    return _load(_header(data, "Jpeg"), False)


def _decode_netpbm(image: Any, data: bytes) -> Array:
    """Pillow would stretch the values to a full range, and cut 16-bit colour to 8."""
    codec, _, offset, arguments = image.tile[0]
    wide = image.mode == "I" or (codec != "raw" and arguments[-1] > 255)
    dtype = np.dtype(np.uint16 if wide else np.uint8)
    shape = (image.height, image.width, 3) if image.mode == "RGB" else (image.height, image.width)
    if codec == "ppm_plain":
        return np.array(re.sub(rb"#.*", b"", data[offset:]).split(), dtype).reshape(shape)
    return np.ndarray(shape, dtype.newbyteorder(">"), data, offset).astype(dtype)


def _load(image: Image.Image, indices: bool) -> Array:
    if image.mode == "P" and not indices:
        # Converting a strip of every index lets Pillow settle the palette's format and transparency.
        strip = image.crop((0, 0, 256, 1))
        strip.putdata(range(256))
        values, palette = np.asarray(image), np.asarray(strip.convert("RGBA"))[0]
        used = np.flatnonzero(image.histogram())
        palette = np.where(np.isin(np.arange(256), used)[:, None], palette, palette[used[0]])
        palette = shortest_palette(palette)
        return palette[:, 0].take(values) if palette.shape[1] == 1 else palette.take(values, axis=0)
    modes = {"1": "L", "CMYK": "RGB"}
    return np.array(image.convert(modes[image.mode]) if image.mode in modes else image)


def _read_jpeg_2000(name: str) -> Array:
    """Pillow would refuse more than four channels, so the size is read from the codestream."""
    damaged = "damaged or incomplete JPEG 2000 file"
    with reading(name, damaged):
        data = Path(name).read_bytes()
        start = data.index(b"\xff\x4f\xff\x51")
        right, bottom, left, top, channels, depth = struct.unpack_from(">8x4I16xHB", data, start)
    with reading(name):
        check_extent((bottom - top, right - left, channels))
        check_pixels((bottom - top) * (right - left) * channels * (depth % 128 // 8 + 1), len(data))
    with reading(name, damaged):
        return imagecodecs.jpeg2k_decode(data)


def _read_heif(name: str) -> Array:
    pillow_heif = import_extra("pillow_heif", "heic", f"{name}: reading HEIC")
    with reading(name, "damaged or incomplete HEIC file"):
        image = pillow_heif.open_heif(name, convert_hdr_to_8bit=False, hdr_to_16bit=False)
        check_pixels(image.size[0] * image.size[1] * 3, Path(name).stat().st_size)
        return np.array(image)  # libheif has turned it upright.
