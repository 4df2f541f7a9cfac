"""The report of ``compare``: a map of the collection, its clusters and their mean shapes."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.types import Array, Floats, Ints
from shapesight.geometry.pose import Poses, as_complex, as_points, standard_outlines, standard_poses
from shapesight.io.guards import PathLike
from shapesight.match.survey import CollectionMap, mean_shape
from shapesight.report.backdrop import Backdrop
from shapesight.report.drawing import Drawing, Pen, Tag, distinct_colours
from shapesight.report.numbers import counted
from shapesight.report.page import write_page
from shapesight.report.table import Table
from shapesight.report.thumbnails import add_thumbnails

_MOST_DRAWN, _MOST_PHOTOS = 2000, 600
_MOST_GROUPS = 100
_MOST_MEMBERS = 25
_TILE = 100  # A thumbnail's side, in a drawing's units.

Card = tuple[Drawing, str, str, Drawing | None]


class Collection(NamedTuple):
    """The shapes that were compared, with a thumbnail for each photo, and their (n, n) distances."""

    outlines: Outlines
    thumbnails: Sequence[Backdrop | None]
    distances: Floats
    upright: bool


def collection_columns(images: Sequence[str], distances: Floats, survey: CollectionMap) -> dict[str, Array]:
    """A row a shape: its folder, cluster, place on the map and nearest other shape."""
    parents = [Path(image).absolute().parent for image in images]
    common = os.path.commonpath(parents)
    apart = distances + np.diag(np.full(len(images), np.inf))
    return {
        "image": np.array(images, object),
        "folder": np.array([os.path.relpath(parent, common) for parent in parents], object),
        "cluster": survey.clusters + 1,
        "map_x": survey.places[:, 0],
        "map_y": survey.places[:, 1],
        "nearest": np.array(images, object)[apart.argmin(axis=1)],
        "distance": apart.min(axis=1),
    }


def write_collection_report(
    path: PathLike,
    collection: Collection,
    survey: CollectionMap,
    columns: Mapping[str, Array],
    failed: Mapping[str, str],
) -> None:
    """``columns`` comes from ``collection_columns``. ``failed`` gives the cause for other files."""
    count, folders, photos = len(collection.outlines), columns["folder"], any(collection.thumbnails)
    drawn = np.unique(np.linspace(0, count - 1, _MOST_PHOTOS if photos else _MOST_DRAWN).astype(np.int64))
    clusters = np.array([f"cluster {number}" for number in columns["cluster"]], object)
    groups = {"folder": folders} if 1 < len(set(folders)) < count else {}
    groups["cluster"] = clusters
    legends = {kind: _legend(np.unique(columns[kind], return_index=True)[1], groups[kind]) for kind in groups}

    def cards(kind: str, other: str) -> list[Card]:
        return [
            (
                _mean_drawing(collection, rows := np.flatnonzero(groups[kind] == name), colour),
                f"{kind.capitalize()} {columns[kind][rows[0]]}",
                counted(len(rows), "shape") + (_shares(groups[other][rows]) if other in groups else ""),
                _montage(collection, rows) if photos else None,
            )
            for name, colour in list(legends.get(kind, {}).items())[:_MOST_GROUPS]
        ]

    tags = [Tag(str(row), "", f"{columns['image'][row]}, {clusters[row]}") for row in drawn]
    maps = []
    for kind, legend in legends.items():
        colours = [legend[name] for name in groups[kind][drawn]]
        maps.append(_map(collection, drawn, survey.places[drawn], colours, tags, f"Coloured by {kind}"))
        maps[-1].legend = dict(list(legend.items())[:_MOST_GROUPS])
    folder_of = dict(zip(columns["image"], folders, strict=True))
    files = {key: [Path(image).name for image in columns[key]] for key in ("image", "nearest")}
    write_page(
        path,
        "collection.html",
        count=count,
        survey=survey,
        upright=collection.upright,
        photos=photos,
        notes=[f"The map shows {len(drawn):,} of the {count:,} shapes."] * (len(drawn) < count),
        failed=list(failed.items()),
        maps=maps,
        table=Table(
            {**columns, **files}, [str(row) for row in range(count)], legends.get("folder", {})
        ).filled(),
        clusters=cards("cluster", "folder"),
        folders=cards("folder", "cluster"),
        at_home=np.mean([folder_of[image] for image in columns["nearest"]] == folders),
    )


def _legend(firsts: Ints, names: Array) -> dict[str, str]:
    return dict(zip(names[firsts], distinct_colours(len(firsts)), strict=True))


def _map(
    collection: Collection, rows: Ints, places: Floats, colours: list[str], tags: list[Tag], title: str
) -> Drawing:
    """Each shape as it lies in its file, or each photo in a frame, small enough that most can be seen."""
    size = (np.ptp(places, axis=0).max() or 1) / (14 + 4 * np.sqrt(len(places)))
    centres = as_complex(places).conj() / size
    if any(collection.thumbnails):
        boxes = np.rint(_TILE * (np.tile(as_points(centres), 2) / 3.5 + [-0.5, -0.5, 0.5, 0.5]))
        drawing = Drawing.around(boxes.reshape(-1, 2), title)
        add_thumbnails(drawing, [collection.thumbnails[row] for row in rows], boxes)
        return drawing.add_boxes(boxes, [Pen(colour, 0.01, 2) for colour in colours], tags)
    outlines = collection.outlines.take(rows)
    posed = standard_outlines(outlines, standard_poses(outlines, upright=True))
    glyphs = standard_outlines(posed, Poses(-centres, np.ones(len(places))))
    return Drawing.around(glyphs.rings.values, title).add_outlines(
        glyphs, [Pen(colour, 0.45, 1) for colour in colours], tags
    )


def _montage(collection: Collection, rows: Ints) -> Drawing:
    """Six photos of a group, from its most typical to its least."""
    order = rows[collection.distances[np.ix_(rows, rows)].sum(axis=1).argsort()]
    shown = order[np.unique(np.linspace(0, len(rows) - 1, 6).astype(int))]
    y, x = np.divmod(np.arange(len(shown)), 3)
    drawing = Drawing(_TILE * np.array([0, 0, 3, 2]), "Members")
    return add_thumbnails(
        drawing, [collection.thumbnails[row] for row in shown], _TILE * np.c_[x, y, x + 1, y + 1]
    )


def _mean_drawing(collection: Collection, rows: Ints, colour: str) -> Drawing:
    outlines, _, distances, upright = collection
    mean, members = mean_shape(outlines.take(rows), distances[np.ix_(rows, rows)], upright)
    members = members[:: -(-len(members) // _MOST_MEMBERS)]
    drawing = Drawing.around(members.reshape(-1, 2), "Mean shape")
    drawing.add_outlines(Outlines.from_rings(list(members[:, None])), Pen("#98a2b366", 0, 0.7))
    return drawing.add_outlines(Outlines.from_rings([[mean]]), Pen(colour, 0.15, 2.2))


def _shares(names: Array) -> str:
    return ": " + ", ".join(f"{count} in {name}" for name, count in Counter(names.tolist()).most_common(3))
