"""One shape."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from shapesight.core.errors import InputError
from shapesight.core.outlines import Outlines
from shapesight.core.picture import Picture
from shapesight.core.ragged import Ragged
from shapesight.core.runs import row_runs
from shapesight.core.tracing import mask_outlines, pixel_edges
from shapesight.core.types import Floats


@dataclass(frozen=True, eq=False)
class Shape:
    """One shape: its outlines, holes and separate pieces included.

    Attributes
    ----------
    rings : tuple of (n, 2) float64 arrays
        ``x, y`` points, oriented as in ``Outlines``.
    picture : Picture, optional
        The grey or colour picture that the rings lie on. A silhouette has none.
    source : str
        The file it came from, for messages and reports.
    original : Picture, optional
        The picture of a silhouette that is not quite flat. Among photos it is taken for one more photo.
    """

    rings: tuple[Floats, ...]
    picture: Picture | None = None
    source: str = ""
    original: Picture | None = None

    @classmethod
    def from_mask(cls, mask: ArrayLike, *, source: str = "") -> Self:
        """The shape made of a 2-D array's non-zero pixels.

        >>> len(Shape.from_mask([[1, 1, 1], [1, 0, 1], [1, 1, 1]]).rings)
        2
        """
        pixels, label = np.asarray(mask), source or "the mask"
        if pixels.ndim != 2:
            raise InputError(f"{label}: needs shape (height, width), got {pixels.shape}")
        if pixels.dtype.kind == "f" and np.isnan(pixels).any():
            raise InputError(f"{label}: holds NaN")
        runs, _ = row_runs(pixels.astype(bool, copy=False))
        if not len(runs):
            raise InputError(f"{label}: is empty, no pixel is set")
        return cls(tuple(mask_outlines(pixel_edges(Ragged.from_rows([runs])))[0]), source=source)

    @classmethod
    def from_outline(cls, xy: ArrayLike, *, source: str = "") -> Self:
        """The shape inside a polygon of ``x, y`` points, in either direction, closed or not.

        Small loops, as digitising leaves them, are cut off. An outline that crosses itself so that
        no part holds nine tenths of its area is refused.

        >>> Shape.from_outline([[0, 0], [0, 2], [3, 0], [0, 0]]).rings[0].shape
        (3, 2)
        """
        import shapely

        points, label = np.array(xy, dtype=np.float64), source or "the outline"
        if points.ndim != 2 or points.shape[1] != 2:
            raise InputError(f"{label}: needs shape (n, 2), got {points.shape}")
        if not np.isfinite(points).all():
            row = np.flatnonzero(~np.isfinite(points).all(axis=1))[0]
            raise InputError(f"{label}: point {row + 1} is not a finite number")
        points = points[(points != np.roll(points, -1, axis=0)).any(axis=1)]
        if len(points) < 3:
            raise InputError(f"{label}: needs at least 3 different points")
        polygon = shapely.polygons(points)
        if shapely.convex_hull(polygon).area <= 1e-10 * polygon.length**2:
            raise InputError(f"{label}: its points lie on one line, so it encloses nothing")
        if not polygon.is_valid:
            parts = shapely.get_parts(shapely.make_valid(polygon, method="structure", keep_collapsed=False))
            sizes = shapely.area(parts)
            if sizes.max(initial=0) <= 0.9 * sizes.sum():
                where = shapely.is_valid_reason(polygon).partition("[")[2].rstrip("]")
                raise InputError(f"{label}: crosses itself near ({where}); list the points in order round it")
            polygon = parts[sizes.argmax()]
            points = shapely.get_coordinates(polygon.exterior)[:-1]
        return cls((points if polygon.exterior.is_ccw else points[::-1].copy(),), source=source)

    @property
    def outlines(self) -> Outlines:
        """This shape as a batch of one."""
        return Outlines.from_rings([self.rings])
