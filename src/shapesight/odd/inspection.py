"""What comparing an object's pixels with good ones found: an anomaly map, and its worst place."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from PIL import Image

from shapesight.core.runs import connect, owners_at, row_runs
from shapesight.core.types import Box, Floats
from shapesight.detect.masks.given import outline_runs
from shapesight.geometry.pose import as_complex, as_points
from shapesight.odd.pose import Pose

SPOT, LAYOUT, MISSING, MIRRORED = "spot", "layout", "missing", "mirrored"

_FINE = 6  # Samples along a cell of the map, for the defect's outline.


@dataclass(frozen=True, eq=False)
class Inspection:
    """One object's or photo's worst departure from the good examples.

    Attributes
    ----------
    oddness
        Above 1 is odd.
    fault
        ``SPOT``, ``LAYOUT``, ``MISSING`` or ``MIRRORED``.
    heat : (rows, columns) float16
        The anomaly map, over its limit.
    frame : (3, 2)
        The map's corner and its steps across and down, in the picture's pixels.
    place : (2,)
        In the picture's pixels.
    lighter
        From -1 if the place is darker than on the good ones, to 1 if lighter.
    others
        The oddness of each good example, when it is left out.
    nearest
        The number of the good photo that is most like it, or -1.
    defect
        The name of the known bad example that is most like it.
    """

    oddness: float
    fault: str
    heat: Floats
    frame: Floats
    place: Floats
    lighter: float
    others: Floats
    nearest: int = -1
    defect: str = ""

    @property
    def pose(self) -> Pose:
        return Pose(*as_complex(self.frame))

    @cached_property
    def outline(self) -> list[Floats]:
        """The rings round the hot region that holds the place."""
        rows, columns = self.heat.shape
        image = Image.fromarray(self.heat.astype(np.float32))
        heat = np.asarray(image.resize((_FINE * columns, _FINE * rows), Image.Resampling.BILINEAR))
        at = _FINE * self.pose.undo(complex(*self.place))
        x, y = int(np.clip(at.real, 0, heat.shape[1] - 1)), int(np.clip(at.imag, 0, heat.shape[0] - 1))
        peak, usual = heat[y, x], np.median(heat[heat > 0]) if heat.any() else 0
        regions = connect(row_runs(heat >= min(max(1, (peak + usual) / 2), 0.85 * peak))[0])
        region = regions.take(owners_at(regions, np.array([x]), np.array([y])))
        return [as_points(self.pose(as_complex(ring) / _FINE)) for ring in outline_runs(region).outlines[0]]

    def within(self, box: Box) -> "Inspection":
        """What the map says of a box of the picture."""
        heat = self.heat * (self.pose.clearance(self.heat.shape, box) > -0.5)
        row, column = np.unravel_index(heat.argmax(), heat.shape)
        place = as_points(np.array([self.pose(complex(column + 0.5, row + 0.5))]))[0]
        return replace(self, oddness=min(self.oddness, float(heat.max())), place=place, lighter=0.0)


def frame_of(pose: Pose) -> Floats:
    return as_points(np.array([pose.centre, pose.across, pose.down], np.complex128))
