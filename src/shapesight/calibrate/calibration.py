"""The one place that chooses a picture's scale, and the part of the picture that is scanned."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from shapesight.calibrate.burnt_in import BurntIn, bar_box, find_burnt_in
from shapesight.calibrate.reference import Reference
from shapesight.calibrate.region import within, without
from shapesight.calibrate.sheet import CHECK_LINE
from shapesight.core.errors import InputError, UsageError
from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.core.scale import Scale
from shapesight.core.units import PIXELS, Length, parse_real_length, parse_unit
from shapesight.detect.masks.given import is_mask
from shapesight.io.guards import PathLike

if TYPE_CHECKING:
    from shapesight.calibrate.scale_bar import ScaleBar
    from shapesight.name.library import Library

_UNCALIBRATED = ".png", ".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".heic", ".avif"
_PEEKED = 8
_USUAL_UNIT = "um"
_UNITS = ("nm", 1e-8), ("um", 2e-5), ("mm", 5e-2)  # Each suits pixels up to so many metres.
_PRINT_SCALES = 0.2, 5.0


@dataclass(frozen=True, eq=False)
class Calibration:
    """Where the scale comes from. With none of the first four, it is each file's own.

    Attributes
    ----------
    sheet
        The size of the printed calibration sheet over its proper size.
    unit
        The real unit of all sizes. Without it, each picture has the unit of its own scale.
    keep_burnt_in
        Scan text, scale bars and instruments' strips like the rest of the picture.
    """

    fixed: Scale | None = None
    reference: Reference | None = None
    sheet: float | None = None
    scale_bar: "ScaleBar | None" = None
    unit: str | None = None
    keep_burnt_in: bool = False

    @classmethod
    def of(
        cls,
        *,
        pixel_size: str | None = None,
        reference: str | None = None,
        sheet: bool = False,
        sheet_line: str | None = None,
        scale_bar: PathLike | None = None,
        unit: str | None = None,
        keep_burnt_in: bool = False,
    ) -> Self:
        """From a scan's options. Raises UsageError."""
        sources = {"a pixel size": pixel_size, "a reference": reference, "the sheet": sheet or None}
        given = [name for name, value in {**sources, "a scale bar": scale_bar}.items() if value is not None]
        if len(given) > 1:
            raise UsageError(f"give {given[0]} or {given[1]}, not both")
        if sheet_line is not None and not sheet:
            raise UsageError("the sheet's line is given, but not the sheet")
        fixed, bar = None if pixel_size is None else Scale.parse(pixel_size), None
        if unit is not None:
            unit = parse_unit(unit)
            if unit == PIXELS:
                raise UsageError(
                    "the unit must be a real one, such as mm; for pixels, give the pixel size as px"
                )
        if scale_bar is not None:
            from shapesight.calibrate.scale_bar import ScaleBar

            bar = ScaleBar.parse(scale_bar)
        known = None if reference is None else Reference.parse(reference)
        unit = unit or (bar.unit if bar else None)
        return cls(fixed, known, _printed(sheet_line) if sheet else None, bar, unit, keep_burnt_in)

    @property
    def is_given(self) -> bool:
        """Whether the user, and not each file, gives the scale."""
        return any(each is not None for each in (self.fixed, self.reference, self.sheet, self.scale_bar))

    def for_batch(self, paths: Iterable[Path], first_page: Callable[[Path], Picture]) -> Self:
        """Settle what the pictures must share: their unit, or the caption of their scale bars."""
        paths = list(paths)
        if self.scale_bar is not None:
            bar = self.scale_bar.for_pictures(paths)
            for picture in _readable(paths if bar.length else [], first_page):
                bar = bar.agreeing(picture, find_burnt_in(picture))
            return replace(self, scale_bar=bar)
        if self.is_given or self.unit:
            return self
        likely = islice((path for path in paths if Path(path).suffix.lower() not in _UNCALIBRATED), _PEEKED)
        units = (_own_scale(picture).unit for picture in _readable(likely, first_page))
        return replace(self, unit=next((unit for unit in units if unit != PIXELS), _USUAL_UNIT))

    def placed(self, picture: Picture) -> Picture:
        """The picture without its georeference, if that cannot be used and the user gave a scale."""
        if picture.georef is not None and self.is_given:
            try:
                picture.georef.lonlat(np.zeros((1, 2)))
            except InputError:
                picture = replace(picture, georef=None)
        return picture

    def prepare(self, picture: Picture, *, labels: bool = False) -> tuple[Picture, Scale]:
        """The picture with only what is to be scanned valid, and its scale.

        With a reference the scale is pixels, until ``from_reference`` gives the real one. ``labels`` says
        that the picture is a label image, on which nothing is drawn.
        """
        picture = self.placed(picture)
        if self.sheet is not None:
            from shapesight.calibrate.markers import sheet_scale

            scale = sheet_scale(replace(picture, allowed=None), self.sheet)
            return within(picture, np.array(scale.traces[0][:-1])), self._converted(scale)
        hides = not (self.keep_burnt_in or labels or picture.georef is not None or is_mask(picture))
        marks = find_burnt_in(picture) if hides or self.scale_bar else BurntIn()
        boxes = list(marks.boxes) if hides else []
        if self.scale_bar is not None:
            from shapesight.calibrate.scale_bar import choose_bar

            bar = choose_bar(picture, marks)
            scale = self.scale_bar.scale(picture, bar)
            boxes += [] if self.keep_burnt_in else [bar_box(picture, bar)]
        else:
            scale = self.fixed or (Scale() if self.reference else _own_scale(picture))
        return without(picture, boxes), self._converted(scale)

    def from_reference(self, objects: Objects, label: str, library: "Library | None" = None) -> Scale:
        """The scale of the picture called ``label``, given its named objects."""
        if self.reference is None:
            raise ValueError("there is no reference")
        return self._converted(self.reference.scale(objects, label, library))

    def _converted(self, scale: Scale) -> Scale:
        return scale if self.unit is None else scale.to(self.unit)


def _printed(line: str | None) -> float:
    if line is None:
        return 1.0
    ratio = parse_real_length(line, "the sheet's line").to("mm") / CHECK_LINE
    if not _PRINT_SCALES[0] <= ratio <= _PRINT_SCALES[1]:
        raise UsageError(f"the sheet's line is about {CHECK_LINE:g}mm long when printed; got {line!r}")
    return ratio


def _own_scale(picture: Picture) -> Scale:
    """The file's scale, in a unit that suits its pixels: files state nanometres in metres as often as not."""
    scale = Scale.of(picture)
    if scale.source != "file":
        return scale
    metres = Length(scale.pixel[0], scale.unit).to("m")
    return scale.to(next((unit for unit, most in _UNITS if metres < most), "m"))


def _readable(paths: Iterable[Path], first_page: Callable[[Path], Picture]) -> Iterator[Picture]:
    """A file that cannot be read is passed over; it fails in its turn."""
    for path in paths:
        with suppress(InputError):
            yield first_page(path)
