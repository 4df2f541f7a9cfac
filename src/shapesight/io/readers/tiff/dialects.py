"""The pixel size, times and channel names that ImageJ and instruments write into a TIFF."""

import math
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from shapesight.core.types import Bools
from shapesight.io.readers.lengths import pixel_size, stated_length, stated_seconds, unless_printed
from shapesight.io.readers.stacks import Stack

_ZEISS, _FEI = 34118, (34682, 34680)
_GATAN = (65009, 65003), (65010, 65004)  # The size and its unit, across and down.
_ZEISS_COLUMNS = 1024  # The header's pixel size is that of a picture so wide.
_NOT_A_NAME = re.compile(r"^[czt]:\d|\.(tiff?|png|jpe?g)\b", re.IGNORECASE)


def describe(stack: Stack, file: Any, page: Any) -> Stack:
    """The stack, with what the program that wrote the file says about it."""
    for dialect in _imagej, _fei, _zeiss, _gatan, _lsm:
        # Each is tried in turn, and one whose fields are missing or garbled states nothing.
        with suppress(LookupError, TypeError, ValueError, ArithmeticError):
            return dialect(stack, file, page)
    return stack


def outside_data_strip(page: Any) -> Bools | None:
    """False on the rows that an FEI microscope adds below the picture; None if there are none."""
    with suppress(LookupError, TypeError):
        scanned, (height, width) = _fei_fields(page)["Image"], page.shaped[2:4]
        if scanned["ResolutionX"] == width and 0 < scanned["ResolutionY"] < height:
            return np.broadcast_to(np.arange(height)[:, None] < scanned["ResolutionY"], (height, width))
    return None


def _imagej(stack: Stack, file: Any, page: Any) -> Stack:
    fields = dict(file.imagej_metadata)
    unit = fields.get("unit")
    across, down, deep = (_unescaped(fields.get(key, unit)) for key in ("unit", "yunit", "zunit"))
    width, height = (_inverse(page.tags.valueof(tag)) for tag in ("XResolution", "YResolution"))
    size = pixel_size(stated_length(width, across), stated_length(height, down), "ImageJ")
    # ImageJ calls the pages of any plain stack slices. It leaves out a spacing of 1.
    has_depth = "spacing" in fields or "T" in stack.axes
    labels, channels = fields.get("Labels", ()), stack.size("C")
    labels = [label.partition("\n")[0] for label in labels] if isinstance(labels, list) else []
    is_named = labels[:channels] * (len(labels) // channels) == labels and channels > 1
    return replace(
        stack,
        axes=stack.axes if has_depth else stack.axes.replace("Z", "Q"),
        names=labels[:channels] if is_named and not any(map(_NOT_A_NAME.search, labels)) else (),
        pixel_size=unless_printed(size),
        time_step=stated_seconds(fields.get("finterval"), _unescaped(fields.get("tunit", "s"))),
        depth_step=stated_length(fields.get("spacing", 1), deep),
    )


def _inverse(fraction: tuple[int, int] | None) -> float | None:
    return fraction[1] / fraction[0] if fraction and fraction[0] else None


def _unescaped(unit: object) -> str:
    r"""ImageJ writes a character outside ASCII as Java does, such as ``\u00B5``."""
    return re.sub(r"\\u([0-9A-Fa-f]{4})", lambda match: chr(int(match[1], 16)), str(unit))


def _fei_fields(page: Any) -> Any:
    return page.tags.valueof(_FEI[0]) or page.tags.valueof(_FEI[1])


def _fei(stack: Stack, _: Any, page: Any) -> Stack:
    fields = _fei_fields(page)
    if "IRBeam" in fields:  # The navigation camera.
        field, counts = fields["IRBeam"], fields["Image"]
        sides = field["HFW"] / counts["ResolutionX"], field["VFW"] / counts["ResolutionY"]
    else:
        sides = fields["Scan"]["PixelWidth"], fields["Scan"]["PixelHeight"]
    return _in_metres(stack, *sides, "FEI")


def _zeiss(stack: Stack, _: Any, page: Any) -> Stack:
    fields = page.tags[_ZEISS].value
    side = fields[""][3] * _ZEISS_COLUMNS / page.imagewidth
    # Newer files also state the size as stored, which holds for a cropped picture, but to four digits only.
    stated = stated_length(*fields["ap_image_pixel_size"][1:]) if "ap_image_pixel_size" in fields else None
    if stated is not None and not math.isclose(stated.to("m"), side, rel_tol=1e-3):
        side = stated.to("m")
    return _in_metres(stack, side, side, "Zeiss")


def _gatan(stack: Stack, _: Any, page: Any) -> Stack:
    width, height = (stated_length(page.tags[size].value, page.tags[unit].value) for size, unit in _GATAN)
    return replace(stack, pixel_size=pixel_size(width, height, "Gatan"))


def _lsm(stack: Stack, file: Any, _: Any) -> Stack:
    fields = dict(file.lsm_metadata)
    return replace(
        _in_metres(stack, fields["VoxelSizeX"], fields["VoxelSizeY"], "Zeiss"),
        names=(fields.get("ChannelColors") or {}).get("ColorNames", ()),
        colour=False,
        time_step=fields["TimeIntervall"],
        depth_step=stated_length(fields["VoxelSizeZ"], "m"),
    )


def _in_metres(stack: Stack, width: float, height: float, source: str) -> Stack:
    return replace(
        stack, pixel_size=pixel_size(stated_length(width, "m"), stated_length(height, "m"), source)
    )
