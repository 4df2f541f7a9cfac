"""Sub-pixel outlines for the chosen candidates of one tile."""

from dataclasses import dataclass

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.objects import Objects
from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged
from shapesight.core.runs import areas, boxes, paint, rasterise, shift
from shapesight.core.tracing import edge_midpoints, pixel_edges, smooth_rings
from shapesight.core.types import Floats, Ints
from shapesight.detect.candidates import Candidates
from shapesight.detect.image.planes import Planes, fill_gaps
from shapesight.detect.image.tiles import widen
from shapesight.detect.outline.corners import sharpen_corners
from shapesight.detect.outline.fields import BORDER, OFF_PICTURE, TAKEN, Fields, halfway_fields, margins
from shapesight.detect.outline.holes import without_highlights

_LEAST_PIECE = 0.15  # Of an object's largest piece.


@dataclass(frozen=True, eq=False)
class Group:
    """Candidates to outline together, as rows ``own`` among their neighbours.

    The work is done on the picture halved ``level`` times: not at all, unless the objects are vast.
    """

    planes: Planes
    candidates: Candidates
    own: Ints
    level: int = 0


def bands_for(levels: Ints) -> Ints:
    """How far, in pixels, an outline may move from a candidate made on each level."""
    return 1 + (3 << np.maximum(levels, 0).astype(np.int64)) // 2


def outline_group(group: Group, height: float) -> Objects:
    """The group's own objects, in its order, with their ``border`` and ``split`` flags.

    ``height`` is where outlines run between background and object; see ``Scorer``.
    """
    if not len(group.own):
        runs = group.candidates.runs
        return Objects(runs, pixel_edges(runs), {"flags": np.empty(0, object)}, subpixel=True)
    level, runs = group.level, group.candidates.runs_at(group.level)
    bands, bounds = bands_for(group.candidates["level"][group.own] - level), boxes(runs.take(group.own))
    reach = margins(bands)[:, None]
    extent = (*(bounds[:, :2] - reach).min(axis=0), *(bounds[:, 2:] + reach).max(axis=0))
    window = widen(extent, 0, *group.planes.size(level))
    planes, valid = fill_gaps(group.planes.read(window, level))
    # Where two candidates overlap, the smaller keeps its pixels, so that none is left without any.
    order = np.argsort(-areas(runs), kind="stable")
    labels = paint(runs.take(order), window, order + 1)
    if valid is not None:
        labels[~valid] = OFF_PICTURE
    fields = halfway_fields(planes, labels, group.own + 1, bounds - np.tile(window[:2], 2), bands, height)
    kept = _without_crumbs(fields.runs, shift(runs.take(group.own), -window[0], -window[1]), bands)
    edges = pixel_edges(kept)
    if (filled := without_highlights(kept, edges, planes)) is not kept:
        kept, edges = filled, pixel_edges(filled)
    outlines, contacts = _snapped(edges, fields)
    points = (outlines.rings.values + window[:2]).clip(0, group.planes.size(level))
    outlines = outlines.with_points(points * 2**level)
    objects = Objects(rasterise(outlines) if level else shift(kept, *window[:2]), outlines, subpixel=True)
    return objects.with_flag("border", contacts[:, 0] > 0).with_flag("split", contacts[:, 1] > 0)


def _without_crumbs(runs: Ragged, before: Ragged, bands: Ints) -> Ragged:
    """Drop loose crumbs and pinholes. An object of which little is left stays as it was ``before``."""
    edges = pixel_edges(runs)
    owners, sizes = edges.owners, edges.ring_areas()
    largest = np.zeros(len(runs))
    np.maximum.at(largest, owners, sizes)
    kept = np.where(sizes > 0, sizes >= _LEAST_PIECE * largest[owners], -sizes > 1 + bands[owners] ** 2 / 2)
    changed, lost = np.unique(owners[~kept]), np.flatnonzero(largest < np.minimum(4, areas(before)))
    if len(changed):
        runs = runs.replaced(changed, rasterise(edges.with_rings(kept).take(changed)))
    return runs.replaced(lost, before.take(lost))


def _snapped(edges: Outlines, fields: Fields) -> tuple[Outlines, Ints]:
    """Outlines on the fields' zero lines; and how many of their points meet the border, and a neighbour."""
    outlines, normals = edge_midpoints(edges, corners=False)
    points, contacts = outlines.points, np.zeros((len(outlines), 2), np.int64)
    values = fields.values
    _snap(points.values, normals, points.offsets, values.values, values.offsets, fields.crops, contacts)
    return sharpen_corners(smooth_rings(outlines, normals, 1)), contacts


@kernel
def _snap(
    points: Floats, normals: Floats, offsets: Ints, fields: Floats, starts: Ints, crops: Ints, contacts: Ints
) -> None:
    """Slide each edge's midpoint towards one of the two pixel centres beside it."""
    for index in range(len(crops)):
        left, top, width = crops[index, 0], crops[index, 1], crops[index, 2] - crops[index, 0]
        for at in range(offsets[index], offsets[index + 1]):
            nx, ny = normals[at, 0], normals[at, 1]
            pixel = (
                starts[index] + int(points[at, 1] - ny / 2 - top) * width + int(points[at, 0] - nx / 2 - left)
            )
            inside, outside = fields[pixel], fields[pixel + int(ny) * width + int(nx)]
            if outside == BORDER:
                contacts[index, 0] += 1
                normals[at, 0] = normals[at, 1] = 0  # Smoothing must not push it off the picture.
            elif outside == TAKEN:
                contacts[index, 1] += 1
            elif inside > 0 >= outside:
                move = inside / (inside - outside) - 0.5
                points[at, 0] += move * nx
                points[at, 1] += move * ny
