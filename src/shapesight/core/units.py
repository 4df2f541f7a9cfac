"""Lengths as people write and read them."""

import math
import re
import unicodedata
from dataclasses import dataclass

from shapesight.core.errors import UsageError

PIXELS = "px"
_METRES = {"nm": 1e-9, "um": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1.0, "km": 1e3, "in": 0.0254, "ft": 0.3048}
_SPELLINGS = {
    "": PIXELS,
    "pixel": PIXELS,
    "pixels": PIXELS,
    "\N{GREEK SMALL LETTER MU}m": "um",
    "micron": "um",
    "microns": "um",
    "inch": "in",
    "inches": "in",
    **{
        f"{prefix}{metre}": f"{letter}m"
        for letter, prefix in zip(
            [*"numck", ""], ["nano", "micro", "milli", "centi", "kilo", ""], strict=True
        )
        for metre in ("metre", "metres", "meter", "meters")
    },
}
_LENGTH = re.compile(r"([-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?)\s*([^\W\d]*)")
_RANGE = 1e-12, 1e12  # Keeps areas and moments far from the ends of floating point.


@dataclass(frozen=True)
class Length:
    """A positive length, in pixels or in a real unit."""

    value: float
    unit: str = PIXELS

    def __str__(self) -> str:
        return f"{self.value:.12g}{self.unit}"

    def to(self, unit: str) -> float:
        """The value in another unit.

        >>> Length(2, "cm").to("mm")
        20.0
        """
        if unit == self.unit:
            return self.value
        if PIXELS in (unit, self.unit):
            raise UsageError(f"{self} cannot be given in {unit} without the size of a pixel")
        return self.value * _METRES[self.unit] / _METRES[unit]


def parse_unit(text: str, label: str = "the unit") -> str:
    """Our spelling of a unit of length. No text at all means pixels.

    >>> parse_unit("Microns"), parse_unit("millimetres")
    ('um', 'mm')
    """
    word = unicodedata.normalize("NFKC", text).strip().lower()
    unit = _SPELLINGS.get(word, word)
    if unit != PIXELS and unit not in _METRES:
        raise UsageError(f"{label}: unknown unit {word!r}; use one of px, {', '.join(_METRES)}")
    return unit


def parse_length(text: str | float, label: str = "a length") -> Length:
    """Read a length. A bare number is in pixels. ``label`` names the setting in errors.

    >>> parse_length("0.25 mm"), parse_length(12)
    (Length(value=0.25, unit='mm'), Length(value=12.0, unit='px'))
    """
    match = _LENGTH.fullmatch(unicodedata.normalize("NFKC", str(text)).strip().lower())
    if match is None:
        raise UsageError(f"{label} must be a number and a unit, such as 0.25mm or 12px; got {text!r}")
    value, unit = float(match[1]), parse_unit(match[2], label)
    if not _RANGE[0] <= value <= _RANGE[1]:
        raise UsageError(f"{label} must be positive, from {_RANGE[0]:g} to {_RANGE[1]:g}; got {text!r}")
    return Length(value, unit)


def parse_real_length(text: str | float, label: str) -> Length:
    """Like ``parse_length``, for a length that cannot be in pixels."""
    length = parse_length(text, label)
    if length.unit == PIXELS:
        raise UsageError(f"{label} needs a real unit, such as {length.value:g}mm; got {text!r}")
    return length


def parse_pixel_size(text: str, label: str = "the pixel size") -> tuple[float, float, str]:
    """Read ``WIDTH`` or ``WIDTH,HEIGHT``. Returns both, and the first one's unit. ``px`` alone is no size.

    >>> parse_pixel_size("2mm,0.1cm")
    (2.0, 1.0, 'mm')
    """
    if str(text).strip().lower() in (PIXELS, "pixel", "pixels"):
        return 1.0, 1.0, PIXELS
    parts = str(text).split(",")
    # Each part needs its unit, or a decimal comma would be taken for two sizes.
    if len(parts) > 2 or (len(parts) == 2 and parts[0].strip()[-1:].isdigit()):
        raise UsageError(f"{label} must be like 0.25mm, or 0.25mm,0.5mm for width and height; got {text!r}")
    width, height = (parse_real_length(part, label) for part in (parts[0], parts[-1]))
    return width.value, height.to(width.unit), width.unit


def format_length(value: float, unit: str = PIXELS, digits: int = 2) -> str:
    """A length for a sentence: about ``digits`` figures, and no exponent.

    >>> format_length(8.04), format_length(0.0412, "mm"), format_length(1234.5, "m")
    ('8 px', '0.041 mm', '1,234 m')
    """
    magnitude = math.floor(math.log10(abs(value))) if value and math.isfinite(value) else 0
    number = f"{value:,.{max(0, digits - 1 - magnitude)}f}"
    return f"{number.rstrip('0').rstrip('.') if '.' in number else number} {unit}"
