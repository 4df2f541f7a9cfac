"""Things photographed on a plain background that runs all round the frame.

Where a photo is known to be of one thing, that says more than any scorer can: whatever differs from the
background is the thing, however large and whatever marks it bears.
"""

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.core.runs import areas, boxes, connect, paint, rasterise, row_runs
from shapesight.core.types import Bools, Floats
from shapesight.detect.masks.given import outline_runs
from shapesight.filters.edges import edge_strength
from shapesight.filters.smoothing import smooth

_PIXELS = 2_000_000  # A larger photo is halved until it fits.
_RIM = 0.04  # The share of each side that is taken for background.
_PLAIN = 0.4  # Nine tenths of the rim lie this near the background, as a share of the threshold.
_SHADOW, _SOFT = 1.6, 0.05  # A shadow is at most this deep, and deepens by at most this in a pixel.
_CRUMB = 0.01


def foreground_objects(picture: Picture) -> Objects | None:
    """What stands out from the background; None if the background is not plain.

    The objects have the ``border`` flag, and one ``score`` for all: the share of the foreground, edges
    apart, that would stay as it is under a somewhat higher or lower threshold.
    """
    values, valid = picture.window(picture.box)
    if valid is not None or min(values.shape[:2]) < 16:
        return None
    level = 0
    while values.shape[0] * values.shape[1] > _PIXELS and min(values.shape[:2]) >= 32:
        height, width = (side // 2 * 2 for side in values.shape[:2])
        rows = np.add(values[:height:2], values[1:height:2], dtype=np.float32)
        values = rows[:, :width:2] + rows[:, 1:width:2]
        level += 1
    distance, unevenness = _from_background(
        np.stack([smooth(plane, 1.0) for plane in values.transpose(2, 0, 1)])
    )
    threshold = _halfway(distance[::2, ::2])
    if not unevenness < _PLAIN * threshold:
        return None
    distance /= threshold
    runs = connect(row_runs(_foreground(distance))[0])
    if not len(runs):
        return None
    runs = runs.take(np.flatnonzero(areas(runs) >= _CRUMB * areas(runs).max()))
    border = (boxes(runs) == (0, 0, *distance.shape[::-1])).any(axis=1)
    outlines = outline_runs(runs).outlines
    outlines = outlines.with_points(outlines.rings.values * 2**level)
    scores = {"score": np.full(len(runs), _stability(distance))}
    objects = Objects(
        rasterise(outlines) if level else runs, outlines, scores, subpixel=True, picture=picture
    )
    return objects.with_flag("border", border)


def _stability(distance: Floats) -> float:
    loose, strict = np.count_nonzero(distance > 0.6), np.count_nonzero(distance > 1.4)
    edge = 4 * np.sqrt(np.pi * loose)  # Two pixels round a disc.
    return min(1.0, (strict + edge) / loose)


def _from_background(planes: Floats) -> tuple[Floats, float]:
    """How far each pixel lies from a quadratic fitted to the rim, and how far most of the rim does."""
    y, x = (np.linspace(-1, 1, side, dtype=np.float32) for side in planes.shape[1:])
    powers_y, powers_x = (np.vander(axis, 3, increasing=True) for axis in (y, x))
    step = max(1, min(planes.shape[1:]) // 128)
    rim = np.maximum.outer(np.abs(y[::step]), np.abs(x[::step])) >= 1 - 2 * _RIM
    rows, columns = (step * index for index in np.nonzero(rim))
    used = np.add.outer(range(3), range(3)) <= 2
    terms, samples = (powers_y[rows, :, None] * powers_x[columns, None])[:, used], planes[:, rows, columns].T
    errors = np.linalg.norm(samples - np.median(samples, axis=0), axis=1)
    for _ in range(4):  # Leaves out what lies on the rim.
        kept = errors <= 3 * np.median(errors)
        factors = np.linalg.lstsq(terms[kept], samples[kept])[0]
        errors = np.linalg.norm(samples - terms @ factors, axis=1)
    surfaces = np.zeros((len(planes), 3, 3), np.float32)
    surfaces[:, used] = factors.T
    return np.linalg.norm(planes - powers_y @ surfaces @ powers_x.T, axis=0), float(np.quantile(errors, 0.9))


def _foreground(distance: Floats) -> Bools:
    """The pixels that are not background, given their distances from it over the threshold."""
    shadow = (distance < _SHADOW) & (edge_strength(distance) < _SOFT)
    open_ = (distance <= 1) | shadow
    regions = paint(connect(row_runs(open_)[0]), (0, 0, distance.shape[1], distance.shape[0]))
    # A hole shows the background. A highlight or a mark only comes near its tone.
    sizes = np.bincount(regions.ravel())
    clear = np.bincount(regions[distance < 0.5], minlength=len(sizes))
    return ((clear < sizes / 4) | (sizes < _CRUMB / 5 * sizes[0]))[regions]


def _halfway(distance: Floats) -> float:
    """The level midway between the means of what lies above and below it."""
    level = distance.max() / 3
    for _ in range(10):
        above = distance > level
        if above.all() or not above.any():
            return 0.0
        level = (distance[above].mean() + distance[~above].mean()) / 2
    return float(level)
