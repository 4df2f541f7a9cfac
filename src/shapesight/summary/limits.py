"""One tolerance: how people write it, and the words for breaking it."""

import math
import re
import unicodedata
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from shapesight.core.errors import UsageError
from shapesight.core.types import Array, Bools
from shapesight.core.units import PIXELS, Length, parse_unit

_NUMBER = r"(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:e[-+]?[0-9]{1,3})?"
_UNIT = r"(?:%|°|(?!to\b)[^\W\d]+(?:\^?2(?![0-9.,]))?)?"
_AMOUNT, _SIGNED = rf"({_NUMBER} ?{_UNIT})", rf"([-+]?{_NUMBER} ?{_UNIT})"
_AROUND = re.compile(rf"{_SIGNED} ?(?:\+/?-|±) ?{_AMOUNT}")
_UNEVEN = re.compile(rf"{_SIGNED} ?\+ ?{_AMOUNT} ?/? ?- ?{_AMOUNT}")
_RANGE = re.compile(rf"{_SIGNED} ?to ?{_SIGNED}")
_BOUND = re.compile(rf"(<=|>=|<|>|) ?{_SIGNED}")
_PARTS = re.compile(rf"([-+]?{_NUMBER}) ?({_UNIT})")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
_SIGNS = str.maketrans({"≤": "<=", "≥": ">=", "\N{MINUS SIGN}": "-"})
_MAX_LENGTH = 200
_ROUNDING = 1e-12  # A value that equals its limit passes, though a change of unit moved its last digit.
_FORMS = 'must be like 1, "45 +- 0.3", "45 +0.2 -0.1", [44, 46] or "<= 3"'


@dataclass(frozen=True)
class Limits:
    """The least and the greatest value that pass.

    Attributes
    ----------
    power
        1 for a length, 2 for an area, and 0 for a number with no unit.
    unit
        The unit of length that was written, if one was.
    strict
        A value equal to the limit fails.
    """

    low: float = -math.inf
    high: float = math.inf
    power: int = 0
    unit: str | None = None
    strict: bool = False

    def to(self, unit: str) -> "Limits | None":
        """The same limits in another unit, or None if only one of the two is pixels."""
        if self.unit is None:
            return self
        if (self.unit == PIXELS) != (unit == PIXELS):
            return None
        factor = Length(1, self.unit).to(unit) ** self.power
        return replace(self, low=self.low * factor, high=self.high * factor, unit=unit)

    def allow(self, values: Array) -> Bools:
        """Which values pass. NaN never does."""
        slack = abs(values) * (-_ROUNDING if self.strict else _ROUNDING)
        above, below = values + slack, values - slack
        if self.strict:
            return (above > self.low) & (below < self.high)
        return (above >= self.low) & (below <= self.high)

    def reason(self, column: str, value: float) -> str:
        """Why a value fails, with enough digits to tell it from the limit.

        >>> Limits(26.6, 27.4, 1, "mm").reason("length", 27.61234)
        'length 27.6 mm, above 27.4'
        >>> Limits(26.6, 27.4, 1, "mm").reason("length", 27.40321)
        'length 27.403 mm, above 27.4'
        """
        if not math.isfinite(value):
            return f"{column} has no value"
        limit = self.low if abs(value - self.low) < abs(value - self.high) else self.high
        for digits in range(max(3, len(f"{abs(value):.0f}")), 13):
            shown = float(f"{value:.{digits}g}")
            if (shown - limit) * (value - limit) > 0 and f"{shown:.10g}" != f"{limit:.10g}":
                break
        if self.low == self.high:
            relation = "not"
        elif self.strict:
            relation = "not above" if limit == self.low else "not below"
        else:
            relation = "below" if limit == self.low else "above"
        unit = f" {self.unit}{'²' * (self.power == 2)}" if self.unit else ""
        return f"{column} {shown:.12g}{unit}, {relation} {limit:.10g}"


def parse_limits(value: Any, power: int, label: str) -> Limits:
    """Read a spec's value. ``power`` is that of ``Limits``, and ``label`` starts each error.

    >>> parse_limits("45 +- 0.3", 1, "length")
    Limits(low=44.7, high=45.3, power=1, unit=None, strict=False)
    >>> parse_limits(["1cm2", "150 mm2"], 2, "area")
    Limits(low=1.0, high=1.5, power=2, unit='cm', strict=False)
    """
    wrong = UsageError(f"{label} {_FORMS}; got {value!r}")
    if isinstance(value, list | tuple):
        if len(value) != 2:
            raise wrong
        low, high = value
        text = f"<= {high}" if low == -math.inf else f">= {low}" if high == math.inf else f"{low} to {high}"
    else:
        text = str(value)
    text = " ".join(unicodedata.normalize("NFKC", text).translate(_SIGNS).lower().split())
    text = text.replace("..", " to ").replace("  ", " ")
    if len(text) > _MAX_LENGTH:
        raise wrong
    if match := _AROUND.fullmatch(text) or _UNEVEN.fullmatch(text):
        (nominal, *tolerances), unit = _amounts(match.groups(), power, label, relative=True)
        limits = Limits(float(nominal - tolerances[-1]), float(nominal + tolerances[0]), power, unit)
    elif match := _RANGE.fullmatch(text):
        (low, high), unit = _amounts(match.groups(), power, label)
        limits = Limits(float(low), float(high), power, unit)
    elif match := _BOUND.fullmatch(text):
        ((bound,), unit), sign = _amounts(match.groups()[1:], power, label), match[1]
        low, high = -math.inf if "<" in sign else float(bound), math.inf if ">" in sign else float(bound)
        limits = Limits(low, high, power, unit, strict=sign in ("<", ">"))
    else:
        raise wrong
    if limits.low > limits.high:
        raise UsageError(f"{label}: the lower limit is above the upper one in {value!r}")
    return limits


def _amounts(
    texts: tuple[str, ...], power: int, label: str, relative: bool = False
) -> tuple[list[Decimal], str | None]:
    """The numbers, in the first unit that is written; a bare number shares it."""
    amounts: list[Decimal] = []
    common = None
    for text in texts:
        number, word = _PARTS.findall(text)[0]
        if _THOUSANDS.fullmatch(number):
            raise UsageError(
                f"{label}: {number} is ambiguous; write a decimal point and no thousands separator"
            )
        amount = Decimal(number.replace(",", "."))  # So that 45 - 0.3 is exactly 44.7.
        if word == "%" and relative and amounts:
            amount *= abs(amounts[0]) / 100
        elif word and not (word in ("°", "deg", "degrees") and not power):
            if not power:
                raise UsageError(f"{label} takes no unit; got {word!r}")
            if word.endswith("2") != (power == 2):
                raise UsageError(f"{label} needs a unit such as mm{'2' * (power == 2)}; got {word!r}")
            unit = parse_unit(word.rstrip("^2"), label)
            common = common or unit
            amount *= Decimal(f"{Length(1, unit).to(common) ** power:.12g}")
        amounts.append(amount)
    return amounts, common
