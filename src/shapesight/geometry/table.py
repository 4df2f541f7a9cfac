"""Adding position and measurement columns to a table of objects."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from shapesight.core.homography import jacobians, project
from shapesight.core.objects import Objects
from shapesight.core.outlines import Outlines
from shapesight.core.pool import map_ranges
from shapesight.core.runs import areas, boxes
from shapesight.core.tracing import pixel_edges
from shapesight.core.types import Array, Floats
from shapesight.core.units import PIXELS
from shapesight.geometry.columns import COLUMNS, SIZES, measure_outlines
from shapesight.geometry.intensity import measure_intensity
from shapesight.geometry.moments import region_moments

TOO_SMALL = 25
"""Below this many pixels the grid, more than the object, decides the circularity."""

_LEADING = "image", "page", "id", "x", "y", "x0", "y0", "x1", "y1"


def locate(objects: Objects) -> dict[str, Array]:
    """The centroid and the bounding box of each object, in pixels."""

    def part(start: int, stop: int) -> dict[str, Array]:
        _, x, y = region_moments(_region(objects, start, stop))[:3]
        if objects.subpixel:
            points = objects.outlines.part(start, stop).points
            low, high = (f.reduceat(points.values, points.offsets[:-1]) for f in (np.minimum, np.maximum))
            bounds = np.hstack([low, high])
        else:
            bounds = boxes(objects.runs.part(start, stop)).astype(np.float64)
        return {"x": x, "y": y, **dict(zip(("x0", "y0", "x1", "y1"), bounds.T, strict=True))}

    return _in_parts(part, len(objects))


def measure_objects(
    objects: Objects,
    *,
    channel: int | str | None = None,
    scale: Floats | None = None,
    unit: str | None = None,
) -> Objects:
    """Add every size, shape, intensity and colour column, after the position columns.

    Parameters
    ----------
    channel
        The one that the intensity columns describe; by default the mean of all.
    scale : (2, 2) or (n, 2, 2), optional
        Takes a step ``(dx, dy)`` in pixels to one in ``unit``, for all objects or for each. Any turn
        or mirroring in it is ignored, so ``angle`` stays the angle on screen. By default both are those of
        the objects' own scale.
    """
    homography, middles = objects.scale.homography, np.empty((0, 2))
    if objects.scale.unit != PIXELS:
        located = objects.columns if "x" in objects.columns else locate(objects)
        middles = np.column_stack([located["x"], located["y"]])
        scale = objects.scale.at(middles) if scale is None else scale
    stretch, unknown = None, np.zeros(len(objects), bool)
    if scale is not None:
        stretch = np.broadcast_to(_without_turn(scale), (len(objects), 2, 2))
        unknown[:] = ~np.isfinite(stretch).all(axis=(1, 2))  # Such as beyond the edge of the Earth.
        stretch = np.where(unknown[:, None, None], np.eye(2), stretch)

    def part(start: int, stop: int) -> dict[str, Array]:
        outlines, region = objects.outlines.part(start, stop), _region(objects, start, stop)
        if homography is not None:
            matrix = np.array(homography)
            outlines, region = (_flattened(each, matrix, middles[start:stop]) for each in (outlines, region))
        if stretch is not None:
            outlines, region = (_stretched(each, stretch[start:stop]) for each in (outlines, region))
        return measure_outlines(outlines, region)

    geometry = _in_parts(part, len(objects))
    small = areas(objects.runs) < TOO_SMALL
    geometry["circularity"][small] = np.nan
    for name in SIZES.split():
        geometry[name][unknown] = np.nan
    columns = {name: objects[name] for name in _LEADING if name in objects.columns}
    columns["unit"] = np.full(len(objects), unit or objects.scale.unit, object)
    columns.update({name: geometry[name] for name in COLUMNS})
    if objects.picture is not None:
        columns.update(measure_intensity(objects.runs, objects.picture, channel))
    columns.update({name: column for name, column in objects.columns.items() if name not in columns})
    measured = replace(objects, columns=columns)
    return measured.with_flag("too_small", small).with_flag("no_scale", unknown)


def _in_parts(part: Callable[[int, int], dict[str, Array]], count: int) -> dict[str, Array]:
    parts = map_ranges(part, count, least=500)
    return {name: np.concatenate([each[name] for each in parts]) for name in parts[0]}


def _region(objects: Objects, start: int, stop: int) -> Outlines:
    if objects.subpixel:
        return objects.outlines.part(start, stop)
    return pixel_edges(objects.runs.part(start, stop))


def _without_turn(scale: Floats) -> Floats:
    """The symmetric factor of the polar decomposition: it gives the same lengths."""
    gram = np.swapaxes(scale, -1, -2) @ np.asarray(scale, np.float64)
    a, b, d = gram[..., :1, :1], gram[..., :1, 1:], gram[..., 1:, 1:]
    root = np.sqrt(a * d - b * b)
    return (gram + root * np.eye(2)) / np.sqrt(a + d + 2 * root)


def _flattened(outlines: Outlines, homography: Floats, middles: Floats) -> Outlines:
    """The outlines as they would be if the scale at each one's middle held all over it."""
    points = outlines.points
    offsets = project(homography, points.values) - project(homography, middles)[points.owners]
    return _stretched(outlines.with_points(offsets), np.linalg.inv(jacobians(homography, middles)))


def _stretched(outlines: Outlines, stretch: Floats) -> Outlines:
    points = outlines.points
    return outlines.with_points(np.einsum("nij,nj->ni", stretch[points.owners], points.values))
