"""Objects as surfaces in space, from a range image."""

from dataclasses import dataclass

import numpy as np

from shapesight.core.ragged import Ragged, offsets_of, spans
from shapesight.core.types import Floats, Ints

_DIRECTIONS = 200  # Widths in this many directions come within 1 % of the greatest.


@dataclass(frozen=True)
class Surfaces:
    """The visible surface of each object. An object with no valid depth has NaN throughout.

    Attributes
    ----------
    centres : (n, 3)
        x to the right, y down, z away from the camera.
    pairs : (m, 2)
        Ordered pairs of objects that touch.
    shared : (m,)
        The length of that border, along the first one's surface.
    """

    centres: Floats
    area: Floats
    span: Floats
    depth_variance: Floats
    border: Floats
    pairs: Ints
    shared: Floats


def measure_surfaces(runs: Ragged, depth: Floats, focal: float | None) -> Surfaces:
    """Measure objects on a range image, in which NaN is no reading.

    With ``focal``, in pixels, the camera is a pinhole over the picture's centre. Without it the view is
    parallel, and depths are in pixel widths.
    """
    count, (height, width) = len(runs), depth.shape
    y, x0, x1 = runs.values.T.astype(np.int64)
    y, x, owners = y.repeat(x1 - x0), spans(x0, x1 - x0), runs.owners.repeat(x1 - x0)
    read = np.isfinite(depth[y, x])
    y, x, owners = y[read], x[read], owners[read]
    z = depth[y, x].astype(np.float64)
    pitch = z / focal if focal else np.ones(len(z))
    points = np.column_stack([(x + 0.5 - width / 2) * pitch, (y + 0.5 - height / 2) * pitch, z])

    # Each pixel's neighbours to the left, right, top and bottom, as rows of ``points``, or -1.
    index = np.full((height + 2, width + 2), -1)
    index[y + 1, x + 1] = np.arange(len(z))
    beside = np.stack([index[y + 1, x], index[y + 1, x + 2], index[y, x + 1], index[y + 2, x + 1]])
    others = np.append(owners, -1)[beside]
    own = others == owners
    # Slopes are taken within the object alone: the drop to what lies behind is not its surface.
    ends = np.where(own, beside, np.arange(len(z)))
    across, down = (
        np.where(
            steps[:, None] > 0, (points[last] - points[first]) / steps.clip(1)[:, None], np.outer(pitch, axis)
        )
        for first, last, steps, axis in zip(
            ends[::2], ends[1::2], own[::2] * 1 + own[1::2], np.eye(3), strict=False
        )
    )
    edges = np.linalg.norm([down, across], axis=2).repeat(2, axis=0)

    sizes = np.bincount(owners, minlength=count)

    def total(values: Floats) -> Floats:
        return np.where(sizes > 0, np.bincount(owners, values, count), np.nan)

    centres = np.column_stack([total(axis) / sizes for axis in points.T])
    side, pixel = np.nonzero(~own & (others >= 0))
    keys, pair = np.unique(owners[pixel] * count + others[side, pixel], return_inverse=True)
    return Surfaces(
        centres=centres,
        area=total(np.linalg.norm(np.cross(across, down), axis=1)),
        span=np.where(sizes > 0, _widest(points, np.stack([across, down]), sizes), np.nan),
        depth_variance=total((z - centres[owners, 2]) ** 2) / sizes,
        border=total((edges * ~own).sum(axis=0)),
        pairs=np.column_stack(np.divmod(keys, max(count, 1))),
        shared=np.bincount(pair, edges[side, pixel], len(keys)).astype(np.float64),
    )


def _widest(points: Floats, sides: Floats, sizes: Ints) -> Floats:
    """The greatest width of each group of consecutive pixels, given their centres and their two sides."""
    widths, starts = np.zeros(len(sizes)), offsets_of(sizes)[:-1][sizes > 0]
    rise = (np.arange(_DIRECTIONS) + 0.5) / _DIRECTIONS
    level = np.sqrt(1 - rise**2) * np.exp(1j * np.pi * (3 - 5**0.5) * np.arange(_DIRECTIONS))
    for direction in np.column_stack([level.real, level.imag, rise]):
        along, half = points @ direction, np.abs(sides @ direction).sum(axis=0) / 2
        width = np.maximum.reduceat(along + half, starts) - np.minimum.reduceat(along - half, starts)
        widths[sizes > 0] = np.maximum(widths[sizes > 0], width)
    return widths
