"""Decoding one tile or strip of a TIFF page."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import imagecodecs
import numpy as np
from tifffile import COMPRESSION, PREDICTOR, TIFF

from shapesight.core.types import Array

Decoder = Callable[[Any, int, Array], None]
"""Takes the stored bytes and the number of a tile or strip, and fills its (rows, columns, samples) array."""

_LOSSLESS = {
    COMPRESSION.NONE,
    COMPRESSION.ADOBE_DEFLATE,
    COMPRESSION.DEFLATE,
    COMPRESSION.LZW,
    COMPRESSION.ZSTD,
    COMPRESSION.PACKBITS,
}


def holds_plain_samples(page: Any) -> bool:
    """Whether the bytes, once unpacked, are an array of the page's type."""
    return page.bitspersample == 8 * page.dtype.itemsize and page.fillorder == 1 and not page.is_subsampled


def decoder(page: Any) -> Decoder:
    if page.compression == COMPRESSION.LERC:
        return _decode_lerc
    is_usual = page.compression in _LOSSLESS and page.predictor in (PREDICTOR.NONE, PREDICTOR.HORIZONTAL)
    if is_usual and holds_plain_samples(page) and page.dtype.kind != "c":
        return partial(
            _decode_lossless,
            None if page.compression == COMPRESSION.NONE else TIFF.DECOMPRESSORS[page.compression],
            None if page.predictor == PREDICTOR.NONE else TIFF.UNPREDICTORS[page.predictor],
            not page.dtype.newbyteorder(page.parent.byteorder).isnative,
            math.prod(page.chunks) * page.dtype.itemsize,
        )
    decode = partial(page.decode, jpegtables=page.jpegtables, jpegheader=page.jpegheader)

    def fill(data: Any, index: int, target: Array) -> None:
        samples = decode(bytes(data), index)[0][0]
        target[: len(samples), : samples.shape[1]] = samples[: len(target)]

    return fill


def _decode_lossless(
    unpack: Any, unpredict: Any, is_swapped: bool, chunk_bytes: int, data: Any, _: int, target: Array
) -> None:
    """The usual case, with less copying than tifffile, which also pads a chunk that is too short."""
    stored = target.reshape(-1).view(np.uint8)
    if unpack is not None:
        # The last ones may be stored with more rows than the picture has left.
        data = unpack(data, out=stored if len(stored) == chunk_bytes else chunk_bytes)
    if len(data) < len(stored):
        raise EOFError("a tile or strip is too short")
    if unpack is None or len(stored) != chunk_bytes:
        stored[:] = np.frombuffer(data, np.uint8, len(stored))
    if is_swapped:
        target.byteswap(inplace=True)
    if unpredict is not None:
        unpredict(target, axis=1, out=target)


def _decode_lerc(data: Any, _: int, target: Array) -> None:
    """tifffile would drop the mask in which LERC stores NaN and opacity."""
    values, valid = imagecodecs.lerc_decode(bytes(data), masks=True)
    if valid is not None and valid.ndim == 3:  # Each channel is stored apart, with a mask of its own.
        values, valid = np.moveaxis(values, 0, -1), np.moveaxis(valid, 0, -1)
    values = np.atleast_3d(values)
    valid = np.atleast_3d(np.ones(values.shape[:2], bool) if valid is None else valid)
    if values.shape[2] < target.shape[2]:
        values = np.dstack([values, valid * np.uint8(255)])
    elif values.dtype.kind == "f":
        values = np.where(valid, values, np.nan)
    target[:] = values[: len(target)]
