"""Small bright spots inside objects, such as foci in nuclei.

A spot is a peak of the lesser principal curvature of the smoothed picture. On a round spot that equals half
the Laplacian of Gaussian, but unlike the Laplacian it is nought along the edge of the object. Each peak is
tested against the noise and texture of its own object, so dim spots count beside bright ones.
"""

from typing import NamedTuple, Self

import numpy as np

from shapesight.core.types import Array, Bools, Box, Floats, Ints

THRESHOLD = 5.0
"""A spot's least curvature, in standard deviations of its object's."""

SIGMAS = 1.2, 2.0, 3.3, 5.4
"""The smoothings that are tried, in pixels. An object is tried only with those well below its own size."""

_SIGMAS_ACROSS = 12
_ROUNDNESS = 0.25  # The least ratio of the two curvatures; a ridge or a rim has less.
_STEEPEST = 2.0  # The slope under a spot, over its curvature. A bump on an edge has more.
_FAINTEST = 0.002  # Of the object's level: the least noise that is assumed.
_LEAST_SAMPLE, _LIKELY = 20, 2.5
_MAD = 1.4826
_WIDTH_AT_HALF = 2.355


class Spots(NamedTuple):
    """A row for each spot. ``owners`` count from 0, and ``diameters`` are full widths at half height."""

    owners: Ints
    x: Floats
    y: Floats
    diameters: Floats
    peaks: Floats
    amplitudes: Floats
    ratios: Floats

    @classmethod
    def none(cls) -> Self:
        return cls(np.empty(0, np.int64), *np.empty((6, 0)))

    def take(self, rows: Array) -> "Spots":
        return Spots._make(column[rows] for column in self)

    def moved(self, box: Box, rows: Ints) -> "Spots":
        """From a window and its objects to the picture and its own."""
        return self._replace(owners=rows[self.owners], x=self.x + box[0], y=self.y + box[1])


def find_spots(plane: Array, valid: Bools, labels: Ints, diameters: Floats, threshold: float) -> Spots:
    """The spots of one channel that lie in the objects of a label image, whose diameters are given."""
    from scipy import ndimage

    count, inside = len(diameters), (labels > 0) & valid
    values = plane.astype(np.float32)
    if not valid.all():
        values = values[*ndimage.distance_transform_edt(~valid, return_distances=False, return_indices=True)]
    floors = _FAINTEST * abs(medians(values[inside], labels[inside] - 1, count)) + 1e-12
    depths = ndimage.distance_transform_cdt(inside)
    parts, taken = [Spots.none()], np.zeros(labels.shape, bool)
    for sigma in SIGMAS:
        tried = np.append(False, diameters >= (_SIGMAS_ACROSS * sigma if sigma > SIGMAS[0] else 0))
        if not tried.any():
            break
        lesser, greater, shear, slope = _curvatures(values, sigma)
        reach = 2 * round(sigma) + 1
        is_peak = (lesser == ndimage.maximum_filter(lesser, reach)) & (lesser > _ROUNDNESS * greater)
        is_peak &= slope < _STEEPEST * lesser
        y, x = np.nonzero(is_peak & inside & tried[labels] & (lesser > 0))
        variances, heights = _gaussians(values, lesser, sigma, y, x)
        radii = np.minimum(3 * np.sqrt(variances + sigma**2) + 1, 6 * sigma + 4)
        owners = labels[y, x] - 1
        noise = np.maximum(_noise(shear, labels, inside, count)[0], floors)
        # The rim and the spots swell that estimate. The next leave more of them out, while enough is left.
        for share in 0.6, 0.8, 1.0, 1.0:
            likely = lesser[y, x] > _LIKELY * noise[owners]
            spots = _discs(labels.shape, y[likely], x[likely], share * radii[likely])
            estimate, samples = _noise(shear, labels, inside & (depths > 2 * sigma) & ~spots, count)
            noise = np.where(samples >= _LEAST_SAMPLE * sigma**2, np.maximum(estimate, floors), noise)
        ratios = lesser[y, x] / noise[owners]
        # A spot that a finer smoothing found, or a cluster of such, is not found again.
        finer = ndimage.maximum_filter(taken, 2 * round(2 * sigma) + 1)
        kept = (ratios >= threshold) & ~finer[y, x]
        peaks = np.zeros(labels.shape, bool)
        peaks[y[kept], x[kept]] = True
        flat = ndimage.label(peaks, np.ones((3, 3)))[0][y, x]  # A flat top has several equal peaks.
        first = np.unique(flat, return_index=True)[1]
        rows = first[kept[first]]
        taken |= peaks
        widths, places = _WIDTH_AT_HALF * np.sqrt(variances), _between_pixels(lesser, y, x)
        parts.append(Spots(owners, places[0], places[1], widths, values[y, x], heights, ratios).take(rows))
    return Spots(*map(np.concatenate, zip(*parts, strict=True)))


def medians(values: Array, owners: Ints, count: int) -> Floats:
    """The median of each owner's values, or NaN if it has none.

    >>> medians(np.array([5, 1, 2, 9]), np.array([0, 2, 2, 0]), 3).tolist()
    [7.0, nan, 1.5]
    """
    sizes, ordered = (
        np.bincount(owners, minlength=count),
        np.append(values[np.lexsort((values, owners))], np.nan),
    )
    starts = np.cumsum(sizes) - sizes
    return np.where(sizes, (ordered[starts + (sizes - 1) // 2] + ordered[starts + sizes // 2]) / 2, np.nan)


def _noise(shear: Floats, labels: Ints, used: Bools, count: int) -> tuple[Floats, Ints]:
    """The standard deviation of each object's curvature, and the number of pixels that gave it."""
    owners = labels[used] - 1  # In noise with no grain, that is sqrt(3) times the shear's.
    return np.sqrt(3) * _MAD * medians(abs(shear[used]), owners, count), np.bincount(owners, minlength=count)


def _curvatures(values: Floats, sigma: float) -> tuple[Floats, Floats, Floats, Floats]:
    """The principal curvatures, positive on a peak, the shear and the slope; with sigma as the unit step."""
    from scipy import ndimage

    smooth = np.pad(ndimage.gaussian_filter(values, sigma), 1, "edge") * np.float32(sigma**2)
    xx, yy = np.diff(smooth[1:-1], 2, axis=1), np.diff(smooth[:, 1:-1], 2, axis=0)
    xy = np.diff(np.diff(smooth[1:, 1:], axis=0), axis=1)
    centred = (smooth[2:, 2:] + smooth[:-2, :-2] - smooth[2:, :-2] - smooth[:-2, 2:]) / 4
    mean, gap = -(xx + yy) / 2, np.hypot((xx - yy) / 2, centred)
    slope = np.hypot(smooth[2:, 1:-1] - smooth[:-2, 1:-1], smooth[1:-1, 2:] - smooth[1:-1, :-2]) / (2 * sigma)
    return mean - gap, mean + gap, xy, slope


def _discs(shape: tuple[int, ...], y: Ints, x: Ints, radii: Floats) -> Bools:
    reach = int(radii.max(initial=1))
    mask = np.zeros((shape[0] + 2 * reach, shape[1] + 2 * reach), bool)
    distances = np.hypot(*np.ogrid[-reach : reach + 1, -reach : reach + 1])
    for radius in np.unique(radii.astype(int)):
        own, (dy, dx) = radii.astype(int) == radius, np.nonzero(distances <= radius)
        mask[y[own, None] + dy, x[own, None] + dx] = True
    return mask[reach:-reach, reach:-reach]


def _gaussians(values: Floats, curvature: Floats, sigma: float, y: Ints, x: Ints) -> tuple[Floats, Floats]:
    """The variances and heights of the Gaussians that curve as the peaks do, under two smoothings."""
    # One of variance v and height h curves by h v s / (v + s)^2 under a smoothing of variance s.
    s, fine = sigma**2, curvature[y, x].astype(float)
    root = np.sqrt(np.maximum(_curvatures(values, np.sqrt(2 * s))[0][y, x], 0) / fine / 2)
    variances = (s * (2 * root - 1) / np.maximum(1 - root, 0.05)).clip(0.25)
    return variances, fine * (variances + s) ** 2 / (variances * s)


def _between_pixels(curvature: Floats, y: Ints, x: Ints) -> list[Floats]:
    """The x and y of each peak, from a parabola along each axis."""
    padded, places = np.pad(curvature, 1, "edge").astype(float), []
    for start, dy, dx in (x, 0, 1), (y, 1, 0):
        before, middle, after = (padded[y + 1 + way * dy, x + 1 + way * dx] for way in (-1, 0, 1))
        places.append(start + 0.5 + (after - before) / 2 / np.maximum(2 * middle - before - after, 1e-12))
    return places
