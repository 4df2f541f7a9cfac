"""Which pages of a TIFF file are pictures, and which are their channels, times, depths and masks."""

import math
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from shapesight.core.types import Ints
from shapesight.io import guards
from shapesight.io.readers.stacks import Stack
from shapesight.io.readers.tiff.dialects import describe
from shapesight.io.readers.tiff.ome import ome_stacks
from shapesight.io.readers.tiff.planes import Plane
from shapesight.io.readers.tiff.samples import is_colour

_PREVIEWS = "Thumbnail", "Label", "Macro"  # What slide scanners add to a slide.
_PLAIN = "generic", "geotiff"
_BLOCK = 4  # Pixels that are averaged along each side, so that noise does not count as a difference.


def stacks_of(file: Any, opened: ExitStack) -> Iterator[Stack]:
    """A file's stacks. The ``source`` of each takes the numbers of a page's planes, and gives a ``Plane`` for
    each, or None for one that is missing. Other files that hold planes are added to ``opened``.
    """
    if stacks := ome_stacks(file, opened):
        yield from stacks
    elif file.is_ome or file.series[0].kind in _PLAIN or any(each.keyframe.is_mask for each in file.series):
        yield from _plain_pages(file)
    else:
        wanted = [each for each in file.series if not (each.keyframe.is_reduced or each.name in _PREVIEWS)]
        for series in wanted or file.series[:1]:
            yield describe(_series_stack(series), file, series.keyframe)


def _plain_pages(file: Any) -> Iterator[Stack]:
    """With no metadata to go by, tifffile would sort pages by size, and take smaller ones for overviews."""
    pages = [page.aspage() for page in file.pages]
    masks = [page for page in pages if page.is_mask]
    for page in [page for page in pages if not (page.is_mask or page.is_reduced)] or pages[:1]:
        fitting = (mask for mask in masks if mask.index > page.index and mask.shaped[2:4] == page.shaped[2:4])
        planes = [Plane.of(page, next(fitting, None))]
        yield describe(Stack(lambda _, planes=planes: planes, colour=is_colour(page)), file, page)


def _series_stack(series: Any) -> Stack:
    page = series.keyframe
    count = series.size // page.size * page.shaped[0]
    outer = next(end for end in range(series.ndim + 1) if math.prod(series.shape[:end]) >= count)
    axes, shape = series.axes[:outer], tuple(series.shape[:outer])
    if math.prod(shape) != count:
        axes, shape = "QS", (count // page.shaped[0], page.shaped[0])
    colour = is_colour(page) and (page.shaped[0] == 1 or axes.endswith("S"))
    if series.kind == "shaped" and axes.endswith("S") and colour and '"axes"' not in page.description:
        # tifffile tags any array of three or four planes as colour.
        axes = "Q" if axes == "S" and _is_sequence(page) else axes
        colour = axes != "Q" and page.dtype == np.uint8
    return Stack(partial(_series_planes, series), axes, shape, colour=colour)


def _series_planes(series: Any, numbers: Ints) -> list[Plane | None]:
    first, planes = series.keyframe, list[Plane | None]()
    for number, sample in (divmod(each, first.shaped[0]) for each in numbers.tolist()):
        if series.is_truncated or len(series) < series.size // first.size:
            # ImageJ describes only the first page of a large stack; the others follow it directly.
            plane = Plane.of(first)
            planes.append(replace(plane, offsets=plane.offsets + first.nbytes * number).sample(sample))
        else:
            planes.append(None if series[number] is None else Plane.of(series[number]).sample(sample))
    return planes


def _is_sequence(page: Any) -> bool:
    """Whether the planes of a page are times or depths.

    They are if they have the same grey levels, but show things in different places or have noise of their
    own. The planes of a colour picture differ in their levels, or else are nearly equal.
    """
    height, width = (side - side % _BLOCK for side in page.shaped[2:4])
    if page.nbytes > 4 * guards.WINDOWED_BYTES or not height * width or page.dtype.kind not in "uif":
        return False
    planes = np.nan_to_num(page.asarray()[:, :height, :width])
    blocks = planes.reshape(len(planes), height // _BLOCK, _BLOCK, -1, _BLOCK).mean(axis=(2, 4))
    span = np.ptp(blocks)
    spreads = np.ptp(np.percentile(blocks, [0, 100, 25, 50, 75], axis=(1, 2)), axis=1)
    if (spreads > span * np.array([0.15, 0.15, 0.02, 0.02, 0.02])).any():
        return False
    steps = np.diff(planes[:2, :: 1 + height // 256].astype(np.float32))
    is_noise_own = np.median(np.abs(steps[1] - steps[0])) > np.median(np.abs(steps))
    return bool(is_noise_own or np.ptp(blocks, axis=0).max() > span / 2)
