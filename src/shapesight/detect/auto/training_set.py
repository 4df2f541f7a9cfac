"""The annotated regions that a model was taught from. It keeps them, so that it can be taught more."""

import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from PIL import Image

from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged
from shapesight.detect.auto.regions import MOST_PIXELS, Region
from shapesight.io.annotations.base import Annotations

_MOST_PIXELS = 12_000_000  # In all the regions of a model, which bounds its size and the time to teach.


@dataclass(frozen=True, eq=False)
class MarkedRegion:
    """A region, and its marks in its own pixels."""

    region: Region
    marks: Annotations

    def to_arrays(self) -> dict[str, Any]:
        region, marks, jpeg = self.region, self.marks, io.BytesIO()
        Image.fromarray(region.rgb).save(jpeg, "JPEG", quality=95, subsampling=0)
        outlines = marks.outlines
        return {
            "jpeg": np.frombuffer(jpeg.getvalue(), np.uint8),
            "valid": region.valid,
            "level": region.level,
            "cut_sides": region.cut_sides,
            "boxes": marks.boxes,
            "names": marks.names,
            "ignore": marks.ignore,
            "complete": marks.complete,
            "outlines": outlines and [outlines.rings.values, outlines.rings.offsets, outlines.offsets],
        }

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Any]) -> Self:
        try:
            with Image.open(io.BytesIO(stored["jpeg"].tobytes()), formats=["JPEG"]) as image:
                if image.width * image.height > 4 * MOST_PIXELS:
                    raise ValueError("a stored picture is too large")
                rgb = np.asarray(image.convert("RGB"))
        except OSError as error:
            raise ValueError("a stored picture cannot be read") from error
        boxes, ignore = (np.asarray(stored[key], float).reshape(-1, 4) for key in ("boxes", "ignore"))
        valid, names, outlines = stored["valid"], stored["names"], None
        if stored["outlines"]:
            points, ring_offsets, offsets = stored["outlines"]
            rings = Ragged(np.asarray(points, float).reshape(-1, 2), _offsets(ring_offsets, len(points)))
            outlines = Outlines(rings, _offsets(offsets, len(rings)))
        if any(each is not None and len(each) != len(boxes) for each in (names, outlines)):
            raise ValueError("the marks do not fit together")
        valid = None if valid is None else np.asarray(valid, bool).reshape(rgb.shape[:2])
        left, top, right, bottom = map(bool, stored["cut_sides"])
        region = Region(rgb, valid, range(32)[stored["level"]], cut_sides=(left, top, right, bottom))
        names = None if names is None else np.array([str(name) for name in names], object)
        return cls(region, Annotations(boxes, names, ignore, True, outlines, bool(stored["complete"])))


def _offsets(stored: Any, total: int) -> np.ndarray:
    offsets = np.asarray(stored, np.int64).reshape(-1)
    if offsets[0] != 0 or offsets[-1] != total or (np.diff(offsets) < 0).any():
        raise ValueError("the outlines do not fit together")
    return offsets


def spread_order(count: int) -> np.ndarray:
    """An order of so many rows, the last first, whose every beginning is spread evenly over them."""
    return np.argsort(np.arange(count)[::-1] * (math.sqrt(5) - 1) / 2 % 1, kind="stable")


def within_budget(regions: Sequence[MarkedRegion]) -> list[MarkedRegion]:
    """As many as there is room for, spread over the list, so that old and new ones both stay."""
    order = spread_order(len(regions))
    kept = order[np.cumsum([regions[row].region.pixels for row in order]) <= _MOST_PIXELS]
    return [regions[row] for row in np.sort(kept)]
