"""The scale from a burnt-in bar whose length the user states."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, cast

from shapesight.calibrate.bars import Bar
from shapesight.calibrate.burnt_in import BurntIn, is_bare_bar
from shapesight.calibrate.by_picture import PictureValues, read_picture_values
from shapesight.calibrate.text import Lettering
from shapesight.core.errors import InputError, UsageError
from shapesight.core.picture import Picture
from shapesight.core.scale import Scale
from shapesight.core.units import Length, parse_real_length
from shapesight.io.guards import PathLike
from shapesight.io.numerals import parse_number
from shapesight.io.tables import Table

_ALIASES = "scale_bar", "scalebar", "bar", "scale", "size", "caption"
_TABLES = ".csv", ".tsv", ".txt"


@dataclass(frozen=True, eq=False)
class ScaleBar:
    """What each picture's bar stands for: one ``length``, or a ``table`` by picture.

    Attributes
    ----------
    first
        With one length, a picture's name and its caption, which the other captions must look like.
    """

    length: Length | None = None
    table: PictureValues[Length] | None = None
    first: tuple[str, Lettering] | None = None
    matched: Mapping[Path, Length] | None = None

    @classmethod
    def parse(cls, text: PathLike) -> Self:
        if isinstance(text, os.PathLike) or str(text).lower().endswith(_TABLES):
            return cls(table=read_picture_values(text, "length", _ALIASES, _length_in))
        return cls(parse_real_length(text, "the scale bar"))

    @property
    def unit(self) -> str:
        """The one length's, or that of the table's first row."""
        return self.table.rows[0][1].unit if self.table else cast(Length, self.length).unit

    def for_pictures(self, paths: list[Path]) -> Self:
        """With the table's rows matched to these files, all at once, so that a vague row is noticed."""
        return self if self.table is None else replace(self, matched=self.table.match(paths))

    def agreeing(self, picture: Picture, marks: BurntIn) -> Self:
        """Note a picture's caption. Raises UsageError if it differs from the first one noted."""
        try:
            bar = choose_bar(picture, marks)
        except InputError:  # That picture will fail by itself.
            return self
        if problem := self._mismatch(bar):
            raise UsageError(f"{picture.name}: {problem}")
        return self if self.first or not bar.lettering else replace(self, first=(picture.name, bar.lettering))

    def scale(self, picture: Picture, bar: Bar) -> Scale:
        label, length = picture.name or "the picture", self.length
        if self.table is not None:
            path = Path(picture.name)
            length = (self.matched or {}).get(path) or self.table.match([path]).get(path)
        if length is None:
            raise InputError(f"{label}: the table of scale bars has no row for it")
        if problem := self._mismatch(bar):
            raise InputError(f"{label}: {problem}")
        side, trace = length.value / bar.length, ((bar.start, bar.y), (bar.stop, bar.y))
        return Scale(length.unit, (side, side), source="scale bar", traces=(trace,))

    def _mismatch(self, bar: Bar) -> str:
        if self.first is None or bar.lettering is None or bar.lettering.matches(self.first[1]):
            return ""
        return (
            f"its scale bar's caption differs from that of {self.first[0]}, so they cannot both be "
            f"{self.length}; give the scale bar as a table of image and length"
        )


def choose_bar(picture: Picture, marks: BurntIn) -> Bar:
    """The picture's scale bar: the one with a caption, or else a bare one in a corner."""
    label = picture.name or "the picture"
    bars = [bar for bar in marks.bars if bar.caption] or [
        bar for bar in marks.bars if is_bare_bar(picture, bar)
    ]
    if not bars:
        raise InputError(f"{label}: no scale bar was found; measure it in pixels, and give the pixel size")
    longest, shortest = (pick(bars, key=lambda bar: bar.length) for pick in (max, min))
    if longest.length - shortest.length > 1.5:
        raise InputError(
            f"{label}: has scale bars of {shortest.length:.0f} and {longest.length:.0f} px, "
            "so it is not clear which is meant; crop the picture, or give the pixel size"
        )
    if longest.start < 1 or longest.stop > picture.width - 1:
        raise InputError(f"{label}: its scale bar touches the border, and may be cut; give the pixel size")
    return longest


def _length_in(table: Table, index: int) -> Length:
    """A cell such as ``0,5 µm``, or a number beside a column of units."""
    cell = table.text("length")[index]
    digits = cell.rstrip("".join(filter(str.isalpha, cell)) + " ")
    unit = cell[len(digits) :].strip() or (table.text("unit")[index] if "unit" in table else "")
    try:
        return parse_real_length(f"{parse_number(digits, table.decimal_mark)}{unit}", "the length")
    except ValueError:
        raise table.error(index, f"needs a length with its unit, such as 500nm; got {cell!r}") from None
