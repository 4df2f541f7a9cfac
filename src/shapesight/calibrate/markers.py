"""Finding the calibration sheet in a photo, by its markers."""

import numpy as np

from shapesight.calibrate.ink import components
from shapesight.calibrate.sheet import BLANK, CELLS, MARKER_PLACES, SQUARE, marker
from shapesight.core.errors import InputError
from shapesight.core.homography import fit_homography, project
from shapesight.core.picture import Picture
from shapesight.core.runs import areas, boxes
from shapesight.core.scale import Scale
from shapesight.core.types import Floats, Ints
from shapesight.detect.image.planes import Planes
from shapesight.filters.maxima import dilate
from shapesight.filters.smoothing import smooth

LEAST_MARKERS = 6
FLATNESS = 0.6
"""The most, in millimetres, by which a marker may miss its place on a flat sheet."""

_WORKING_SIDE = 2400
_LEAST_SIDE = 2 * CELLS
_MOST_CANDIDATES = 400
_DARK = 0.5, 0.7  # Of the paper's brightness. The second is for faded print.
_CELL_CENTRES = np.stack(np.meshgrid(*[(np.arange(CELLS) + 0.5) / CELLS - 0.5] * 2), axis=-1)
_PATTERNS = np.array(
    [
        [np.rot90(cells, turn) for cells in (marker(number), marker(number).T) for turn in range(4)]
        for number in range(len(MARKER_PLACES))
    ]
)


def sheet_scale(picture: Picture, printed: float = 1.0) -> Scale:
    """The map from the photo to the sheet, whose print is ``printed`` times its proper size.

    The scale's one trace is the blank area.
    """
    label, centres = picture.name or "the picture", _marker_centres(picture)
    if len(centres) < LEAST_MARKERS:
        raise InputError(
            f"{label}: {len(centres)} of the sheet's {len(MARKER_PLACES)} markers can be read, and "
            f"{LEAST_MARKERS} are needed; keep them in view, uncovered and sharp"
        )
    seen, places = np.array(list(centres.values())), MARKER_PLACES[list(centres)]
    matrix = fit_homography(seen, places)
    miss = np.linalg.norm(project(matrix, seen) - places, axis=1).max()
    if not miss <= FLATNESS:
        raise InputError(
            f"{label}: a marker is {miss:.1f} mm from its place on a flat sheet; "
            "flatten the sheet, and do not use a wide-angle lens"
        )
    blank = project(np.linalg.inv(matrix), SQUARE * BLANK)
    homography, trace = (tuple(map(tuple, each.tolist())) for each in (matrix, blank))
    return Scale(
        "mm", (printed, printed), homography=homography, source="sheet", traces=((*trace, trace[0]),)
    )


def _marker_centres(picture: Picture) -> dict[int, Floats]:
    """By the markers' numbers. Unlike their edges, their centres do not move with blur and exposure."""
    planes, level = Planes(picture), 0
    while max(planes.size(level)) > _WORKING_SIDE:
        level += 1
    if min(planes.size(level)) < 4 * _LEAST_SIDE:
        return {}
    grey = smooth(np.nan_to_num(planes.read((0, 0, *planes.size(level)), level)[0]), 0.6)
    paper = dilate(grey, max(grey.shape) // 50)
    centres: dict[int, Floats] = {}
    for dark in _DARK:
        parts = components(grey < dark * paper)
        if not len(parts):
            continue
        bounds = boxes(parts)
        sides = bounds[:, 2:] - bounds[:, :2]
        fits = (sides.min(axis=1) >= _LEAST_SIDE) & (sides.max(axis=1) <= 3 * sides.min(axis=1))
        fits &= (areas(parts) > 0.25 * sides.prod(axis=1)) & (parts.sizes > 1.2 * sides[:, 1])
        for row in np.flatnonzero(fits)[np.argsort(-areas(parts)[fits])][:_MOST_CANDIDATES]:
            corners = _corners(parts[row])
            if corners is not None:
                matrix = fit_homography(SQUARE, corners)
                if (number := _number(grey, matrix)) is not None:
                    centres.setdefault(number, project(matrix, np.zeros(2)) * 2**level)
        if len(centres) == len(MARKER_PLACES):
            break
    return centres


def _corners(runs: Ints) -> Floats | None:
    """Where the four straight sides of a component meet, or None if it is no quadrilateral."""
    import shapely

    y = runs[:, 0] + 0.5
    points = np.concatenate([np.column_stack([runs[:, side], y]) for side in (1, 2)])
    hull = shapely.convex_hull(shapely.multipoints(points))
    ring = shapely.get_coordinates(hull)
    first = ring[np.linalg.norm(ring - ring.mean(axis=0), axis=1).argmax()]
    third = ring[np.linalg.norm(ring - first, axis=1).argmax()]
    sides = (ring - first) @ [first[1] - third[1], third[0] - first[0]]
    rough = np.array([first, ring[sides.argmin()], third, ring[sides.argmax()]])
    if not shapely.Polygon(rough).area > 0.85 * hull.area > 0:
        return None
    # Blur rounds the corners, so each side is fitted to the middle of the hull along it.
    outline = shapely.get_coordinates(shapely.segmentize(hull, 1))
    lines = []
    for start, stop in zip(rough, np.roll(rough, -1, axis=0), strict=True):
        (dx, dy), squared = stop - start, np.sum((stop - start) ** 2)
        along, across = ((outline - start) @ [[dx, -dy], [dy, dx]] / max(squared, 1)).T
        own = outline[(abs(along - 0.5) < 0.35) & (abs(across) < 0.12)]
        if len(own) < 3:
            return None
        normal = np.linalg.eigh(np.cov(own.T))[1][:, 0]
        lines.append([*normal, -normal @ own.mean(axis=0)])
    meetings = np.cross(np.roll(lines, 1, axis=0), lines)
    return meetings[:, :2] / meetings[:, 2:] if (abs(meetings[:, 2]) > 0.3).all() else None


def _number(grey: Floats, matrix: Floats) -> int | None:
    """The marker whose cells, but for one at most, lie where ``matrix`` takes the unit square."""
    x, y = np.moveaxis(project(matrix, _CELL_CENTRES).astype(int), -1, 0)
    cells = grey[y.clip(0, grey.shape[0] - 1), x.clip(0, grey.shape[1] - 1)]
    errors = ((cells > (cells.min() + cells.max()) / 2) != _PATTERNS).sum(axis=(2, 3)).min(axis=1)
    return int(errors.argmin()) if errors.min() <= 1 else None
