"""Projecting a stack along its depth."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Literal, get_args

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture
from shapesight.io.guards import check_at_once, reading

Projection = Literal["max", "mean", "min", "sum"]
PROJECTIONS: tuple[Projection, ...] = get_args(Projection)


def project_depths(pictures: Iterable[Picture], how: Projection) -> Iterator[Picture]:
    """One page for each series and time. A pixel is valid if it is so at every depth.

    The pages of a stack that names no axes are taken as depths.
    """
    groups = groupby(pictures, lambda picture: (picture.position.series, picture.position.time_index))
    for page, (_, planes) in enumerate(groups):
        yield replace(_project(planes, how), page=page)


def _project(planes: Iterator[Picture], how: Projection) -> Picture:
    first, second = next(planes), next(planes, None)
    if first.position.depth_index or (second is None and first.position.depth_index is not None):
        raise InputError(
            f"{first.name}: holds only part of a stack; join its depths in one file to project it"
        )
    if second is None:
        return first
    combine = {"max": np.maximum, "min": np.minimum}.get(how, np.add)
    dtype = np.dtype(np.float64) if combine is np.add else first.pixels.dtype
    with reading(first.name):
        check_at_once(first.height * first.width * first.channels * dtype.itemsize)
    values, allowed = first.window(first.box)
    total, count = values.astype(dtype), 1
    while second is not None:
        values, valid = second.window(second.box)
        if (values.shape, second.pixels.dtype) != (total.shape, first.pixels.dtype):
            raise InputError(f"{first.name}: its pages differ in size or type, so they cannot be projected")
        with np.errstate(invalid="ignore", over="ignore"):
            combine(total, values, out=total)
        if valid is not None:
            allowed = valid if allowed is None else allowed & valid
        second, count = next(planes, None), count + 1
    if combine is np.add:
        with np.errstate(over="ignore"):
            total = (total / count if how == "mean" else total).astype(np.float32)
    return replace(
        first,
        pixels=total[..., 0] if first.channels == 1 else total,
        alpha=False,
        nodata=None,
        allowed=allowed,
        position=replace(first.position, depth_index=None, depth=None),
    )
