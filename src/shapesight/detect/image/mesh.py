"""The background of a whole picture, on a mesh of nodes."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from shapesight.core.pool import Mapper
from shapesight.core.runs import connect, paint, row_runs
from shapesight.core.types import Bools, Box, Floats
from shapesight.detect.image.background import PITCH, STEP, sample_quantiles, spread
from shapesight.detect.image.planes import Planes, fill_gaps
from shapesight.detect.image.tiles import widen
from shapesight.filters.maxima import dilate

_BLOCK, _MARGIN = 48 * PITCH, 2 * PITCH
_SLOPE = 0.08  # The most that the background changes between nodes, as a share of the picture's range.


@dataclass(frozen=True, eq=False)
class BackgroundMesh:
    """Values of shape (planes, rows, columns), ``PITCH`` pixels apart.

    Attributes
    ----------
    medians
        Of the pixels round each node. On a large object they are that object's.
    background
        The same where they lie on the surface that holds most of the border; elsewhere, its continuation.
    """

    medians: Floats
    background: Floats

    @classmethod
    def of(cls, planes: Planes, mapper: Mapper) -> Self:
        width, height = planes.size(0)
        lefts, tops = range(0, width, _BLOCK), range(0, height, _BLOCK)
        blocks = [(x, y, x + _BLOCK, y + _BLOCK) for y in tops for x in lefts]
        nodes, ranges = zip(*mapper(partial(_block_medians, planes), blocks), strict=True)
        rows = [list(nodes[at : at + len(lefts)]) for at in range(0, len(nodes), len(lefts))]
        medians = np.block(rows)
        if np.isnan(medians).all():
            medians[:] = 0
        medians = fill_gaps(medians)[0]
        return cls(medians, _continued(medians, _SLOPE * max(*ranges, np.ptp(medians, axis=(1, 2)).max())))

    def part(self, window: Box) -> "BackgroundMesh":
        """The nodes round a window whose corner lies on one."""
        x0, y0, x1, y1 = window
        nodes = np.s_[:, y0 // PITCH : (y1 - 1) // PITCH + 2, x0 // PITCH : (x1 - 1) // PITCH + 2]
        return BackgroundMesh(self.medians[nodes], self.background[nodes])


def above(planes: Floats, nodes: Floats) -> Floats:
    """A window's planes less what the nodes give between them."""
    subtracted = np.empty_like(planes)
    for plane, each, out in zip(planes, nodes, subtracted, strict=True):
        np.subtract(plane, spread(each, plane.shape), out=out)
    return subtracted


def _block_medians(planes: Planes, block: Box) -> tuple[Floats, float]:
    """The block's nodes, and the widest range of its planes."""
    width, height = planes.size(0)
    window = widen(block, _MARGIN, width, height)
    samples = planes.sampled(window, STEP)
    left, top = (block[0] - window[0]) // PITCH, (block[1] - window[1]) // PITCH
    right = None if block[2] >= width else left + _BLOCK // PITCH
    bottom = None if block[3] >= height else top + _BLOCK // PITCH
    nodes = np.stack([sample_quantiles(plane, [0.5])[0, top:bottom, left:right] for plane in samples])
    spans = np.fmax.reduce(samples, axis=(1, 2)) - np.fmin.reduce(samples, axis=(1, 2))
    return nodes, float(np.nan_to_num(spans).max())


def _continued(medians: Floats, tolerance: float) -> Floats:
    def close(a: Floats, b: Floats, share: float = 1) -> Bools:
        return np.abs(a - b).max(axis=0) <= share * tolerance

    # A picture of the nodes, with a pixel between each two that is set if they are level.
    links = np.zeros(2 * np.array(medians.shape[1:]) - 1, bool)
    links[::2, ::2] = True
    links[1::2, ::2] = close(medians[:, 1:], medians[:, :-1])
    links[::2, 1::2] = close(medians[..., 1:], medians[..., :-1])
    surfaces = paint(connect(row_runs(links)[0]), (0, 0, links.shape[1], links.shape[0]))[::2, ::2]
    level = surfaces == np.bincount(np.hstack([*surfaces[[0, -1]], *surfaces.T[[0, -1]]])).argmax()
    # A node beside an object is drawn towards it; and objects can wall off a part of the background.
    clear = ~dilate(~level, 1)
    level = clear if 4 * clear.sum() > level.sum() else level
    level |= close(medians, fill_gaps(np.where(level, medians, np.nan))[0], 0.3)
    return fill_gaps(np.where(level, medians, np.nan))[0]
