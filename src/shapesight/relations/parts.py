"""The named things of one picture that complexes are made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.types import Array, Floats, Ints
from shapesight.core.units import PIXELS
from shapesight.geometry.pose import as_complex, as_points

COLUMNS = "image", "page", "id", "name", "x", "y", "x0", "y0", "x1", "y1", "unit", "length"
"""The columns of the table that complexes are found from. Only ``x`` and ``y`` must be there."""

ANY_NAME = "*"
_BOX = "x0", "y0", "x1", "y1"


@dataclass(frozen=True, eq=False)
class Parts:
    """Objects, then ribbons.

    Attributes
    ----------
    ids
        The objects' ids. Ribbons have none.
    boxes : (n, 4)
        In pixels.
    places : (n,) complex
        The centres as ``x + iy``, in ``unit``.
    lengths
        In ``unit``; NaN if not known.
    shapes
        The ribbons as shapely polygons, in ``unit``.
    scale
        The side of a pixel in ``unit``.
    """

    ids: Array
    names: Array
    boxes: Floats
    places: Array
    lengths: Floats
    shapes: Array
    scale: float
    unit: str

    @classmethod
    def from_columns(cls, columns: Mapping[str, Array], ribbons: Objects | None, scale: float) -> Self:
        tables = [columns, *([ribbons.columns] if ribbons is not None else [])]

        def joined(name: str, default: object) -> Array:
            return np.concatenate([table.get(name, np.full(len(table["x"]), default)) for table in tables])

        count, xy = len(columns["x"]), np.column_stack([joined(axis, 0.0) for axis in "xy"])
        boxes = np.column_stack([joined(side, np.nan) for side in _BOX])
        lengths = np.full(len(xy), np.nan)
        lengths[:count] = columns.get("length", (boxes[:count, 2:] - boxes[:count, :2]).max(axis=1) * scale)
        return cls(
            ids=columns.get("id", np.arange(1, count + 1)),
            names=joined("name", "").astype(object),
            boxes=np.where(np.isnan(boxes), np.tile(xy, 2), boxes),
            places=as_complex(xy) * scale,
            lengths=lengths,
            shapes=_polygons(ribbons, scale) if ribbons else np.empty(0, object),
            scale=scale,
            unit=columns["unit"][0] if count and "unit" in columns else PIXELS,
        )

    def named(self, name: str) -> Ints:
        """The rows with this name; ``*`` is every object."""
        return np.arange(len(self.ids)) if name == ANY_NAME else np.flatnonzero(self.names == name)

    def geometries(self, rows: Ints) -> Array:
        """What distances are measured from: an object's centre, a ribbon's whole shape."""
        import shapely

        geometries = shapely.points(as_points(self.places[rows]))
        ribbon = rows >= len(self.ids)
        geometries[ribbon] = self.shapes[rows[ribbon] - len(self.ids)]
        return geometries

    def in_pixels(self, places: Array) -> Floats:
        return as_points(places) / self.scale


@dataclass(frozen=True)
class Group:
    """One complex that was found.

    Attributes
    ----------
    members
        Rows of ``Parts``.
    missing
        A name for each part that it lacks.
    vacancies : complex array
        Where those parts belong, if the complex has a layout.
    pose : complex
        The layout's scale and turn, as the factor that takes the example to this group.
    """

    name: str
    score: float
    members: Ints
    missing: tuple[str, ...]
    vacancies: Array = field(default_factory=lambda: np.empty(0, complex))
    pose: complex = complex(np.nan, np.nan)
    mirrored: bool = False


def _polygons(ribbons: Objects, scale: float) -> Array:
    import shapely

    rings = ribbons.outlines.rings
    lines = shapely.simplify(shapely.linearrings(rings.values, indices=rings.owners), 0.5)
    areas = shapely.build_area(shapely.multilinestrings(lines, indices=ribbons.outlines.owners))
    return shapely.transform(areas, lambda xy: xy * scale)
