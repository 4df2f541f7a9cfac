"""An object's pixels as a small square in a standard pose, whatever its place, size and rotation."""

import numpy as np
from PIL import Image

from shapesight.core.outlines import Outlines
from shapesight.core.picture import Picture
from shapesight.core.runs import paint, rasterise
from shapesight.core.types import Array
from shapesight.geometry.pose import as_complex, as_points, standard_poses
from shapesight.pretrained.rgb import as_rgb

SIDE = 140
"""Ten of DINOv2's patches. A larger crop names no better, and takes longer in proportion to its area."""

_MARGIN = 1.15
_FLAT = 1  # Grey levels between the quartiles of a flat fill, at most.


def fills_frame(outline: Outlines, picture: Picture) -> bool:
    """Whether one outline is only its picture's frame, as for a texture."""
    return bool(outline.ring_areas().sum() >= 0.999 * picture.width * picture.height)


def posed_crop(outline: Outlines, picture: Picture, upright: bool) -> Array:
    """One object as uint8 (SIDE, SIDE, 4): RGB with its surroundings, then its mask as 0 or 1.

    Its main axis lies along x, unless ``upright``. A frame gives its middle square.
    """
    z, whole = as_complex(outline.rings.values), fills_frame(outline, picture)
    axis = standard_poses(outline, upright=upright or whole).axes[0]
    axis /= abs(axis)
    turned = as_points(z / axis)
    centre = complex(*(turned.min(axis=0) + turned.max(axis=0)) / 2) * axis
    extents = np.ptp(turned, axis=0)
    step = axis * (extents.min() if whole else _MARGIN * extents.max()) / SIDE
    corner = centre - step * (1 + 1j) * SIDE / 2
    mask = paint(rasterise(outline.with_points(as_points((z - corner) / step))), (0, 0, SIDE, SIDE)) > 0
    mask[SIDE // 2, SIDE // 2] |= not mask.any()  # A hair may cover no pixel's centre.
    return np.dstack([_sampled(picture, corner, step), mask])


def is_shaded(crop: Array) -> bool:
    """Whether a crop shows more than flat fills, in the object or round it."""
    from scipy.ndimage import binary_erosion

    values, mask = crop[..., 1], crop[..., 3] > 0
    for part in mask, ~mask:
        inner = binary_erosion(part, iterations=3)
        seen = values[inner if inner.any() else part]
        if seen.size and np.ptp(np.quantile(seen, [0.25, 0.75])) > _FLAT:
            return True
    return False


def _sampled(picture: Picture, corner: complex, step: complex) -> Array:
    """The square whose first pixel begins at ``corner``, and whose rows run in steps of ``step``."""
    corners = as_points(corner + step * SIDE * np.array([0, 1, 1j, 1 + 1j]))
    x0, y0, x1, y1 = picture.clip((*(corners.min(axis=0) - 2), *(corners.max(axis=0) + 3)))
    rgb = as_rgb(*picture.window((x0, y0, x1, y1)))
    beyond = np.median(np.concatenate([rgb[0], rgb[-1], rgb[:, 0], rgb[:, -1]]), axis=0)
    # Whole pixels are averaged before and after the turn, so that fine detail does not alias.
    before = max(1, int(abs(step) / 2))
    after = int(np.ceil(abs(step) / before))
    along, start = step / before / after, (corner - complex(x0, y0)) / before
    matrix = along.real, -along.imag, start.real, along.imag, along.real, start.imag
    image = Image.fromarray(rgb).reduce(before)
    image = image.transform(
        (SIDE * after,) * 2,
        Image.Transform.AFFINE,
        matrix,
        Image.Resampling.BICUBIC,
        fillcolor=tuple(map(int, beyond)),
    )
    return np.asarray(image.reduce(after))
