"""Lengths and times as files state them."""

import math
import unicodedata
from contextlib import suppress
from typing import Any

from shapesight.core.metadata import PixelSize
from shapesight.core.units import Length, parse_real_length

# What files write beyond the units that users type.
_METRES = {"pm": 1e-12, "å": 1e-10, "angstrom": 1e-10, "dm": 0.1, "meter": 1.0, "meters": 1.0}
_SPELLINGS = {"micrometer": "um", "micrometre": "um", "nanometer": "nm", "millimeter": "mm"}
_SECONDS = {
    "ns": 1e-9,
    "\N{GREEK SMALL LETTER MU}s": 1e-6,
    "us": 1e-6,
    **dict.fromkeys(["ms", "msec"], 1e-3),
    **dict.fromkeys(["s", "sec", "second", "seconds"], 1.0),
    **dict.fromkeys(["min", "minute", "minutes"], 60.0),
    **dict.fromkeys(["h", "hr", "hour", "hours"], 3600.0),
    **dict.fromkeys(["d", "day", "days"], 86400.0),
}
_PRINTERS_DPI = 72, 75, 96, 100, 120, 144, 150, 180, 200, 220, 240, 300, 330, 350, 360, 400, 600, 1200, 2400


def stated_length(value: Any, unit: object) -> Length | None:
    """A length from a file's fields. None if it is missing or zero, or in a unit such as pixels or 1/nm."""
    word = _word(unit)
    with suppress(TypeError, ValueError):
        if word in _METRES:
            return parse_real_length(f"{abs(float(value)) * _METRES[word]} m", "")
        return parse_real_length(f"{abs(float(value))} {_SPELLINGS.get(word.removesuffix('s'), word)}", "")
    return None


def stated_seconds(value: Any, unit: object) -> float | None:
    """A time from a file's fields. None if it is missing, or in a unit such as frames."""
    with suppress(TypeError, ValueError, KeyError):
        seconds = float(value) * _SECONDS[_word(unit)]
        return seconds if math.isfinite(seconds) else None
    return None


def pixel_size(width: Length | None, height: Length | None, source: str) -> PixelSize | None:
    """The size of a pixel, in the file's unit. Instruments that store metres get one that suits the size."""
    if width is None or height is None:
        return None
    unit = width.unit
    if unit == "m" and width.value < 1e-3:
        unit = "nm" if width.value < 5e-8 else "um" if width.value < 1e-4 else "mm"
    across, down = (float(f"{side.to(unit):.12g}") for side in (width, height))
    return PixelSize(across, down, unit, source)


def unless_printed(size: PixelSize | None) -> PixelSize | None:
    """None if the size is a printer's resolution, which ImageJ and Bio-Formats copy into their own fields."""
    if size is None:
        return None
    dpi = 1 / Length(size.width, size.unit).to("in")
    # Resolutions are often stored as whole dots to the metre, which is this far off.
    return None if any(math.isclose(dpi, each, rel_tol=1.5e-4) for each in _PRINTERS_DPI) else size


def _word(unit: object) -> str:
    return unicodedata.normalize("NFKC", str(unit)).strip().lower()
