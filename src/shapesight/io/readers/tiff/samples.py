"""What the samples of a TIFF page mean."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from shapesight.core.types import Array
from shapesight.io.readers.colours import cmyk_to_rgb, shortest_palette

_JPEG = COMPRESSION.JPEG, COMPRESSION.OJPEG


def is_colour(page: Any) -> bool:
    return page.photometric in (
        PHOTOMETRIC.RGB,
        PHOTOMETRIC.YCBCR,
        PHOTOMETRIC.SEPARATED,
        PHOTOMETRIC.PALETTE,
    )


def is_tagged_opacity(page: Any) -> bool:
    """Whether the page says that its last sample is opacity."""
    opacities = EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA
    has_colours = page.samplesperpixel > 1 and page.photometric != PHOTOMETRIC.PALETTE
    return has_colours and bool(page.extrasamples) and page.extrasamples[-1] in opacities


def conversion(page: Any, indices: bool) -> Callable[[Array], Array] | None:
    """What turns stored samples into shown values, if they differ. With ``indices``, a palette does not."""
    if page.dtype.kind == "c":
        return np.abs  # Radar's complex samples are shown as amplitudes.
    if page.photometric == PHOTOMETRIC.PALETTE and not indices:
        colours = page.colormap.T
        palette = shortest_palette((colours >> 8 if colours.max() > 255 else colours).astype(np.uint8))
        return lambda samples: palette.take(samples[..., 0], axis=0, mode="clip")
    if page.dtype.kind == "b":
        white = page.photometric != PHOTOMETRIC.MINISWHITE
        return lambda samples: (samples == white) * np.uint8(255)
    if page.photometric == PHOTOMETRIC.MINISWHITE and page.dtype.kind == "u" and not indices:
        flips = np.full(page.samplesperpixel, 2**page.bitspersample - 1, page.dtype)
        flips[-1] *= not is_tagged_opacity(page)
        return partial(np.bitwise_xor, flips)
    if page.photometric == PHOTOMETRIC.SEPARATED and page.samplesperpixel >= 4 and page.dtype.kind == "u":
        return cmyk_to_rgb
    is_luma = page.photometric == PHOTOMETRIC.YCBCR and page.compression not in _JPEG
    if is_luma or page.photometric in (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB, PHOTOMETRIC.ITULAB):
        raise ValueError(f"{page.photometric.name} colour is not supported; save it as RGB")
    return None
