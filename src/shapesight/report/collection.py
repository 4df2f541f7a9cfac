"""The report of ``compare``: a map of the collection, its clusters and their mean shapes."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.types import Array, Floats, Ints
from shapesight.geometry.pose import Poses, as_complex, standard_outlines, standard_poses
from shapesight.io.guards import PathLike
from shapesight.match.survey import CollectionMap, mean_shape
from shapesight.report.drawing import PALETTE, Drawing, Pen, Tag, name_colours
from shapesight.report.numbers import counted
from shapesight.report.page import write_page
from shapesight.report.table import Table

_MOST_DRAWN = 2000
_MOST_GROUPS = 100
_MOST_MEMBERS = 25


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
    outlines: Outlines,
    distances: Floats,
    survey: CollectionMap,
    columns: Mapping[str, Array],
    upright: bool,
) -> None:
    """``columns`` comes from ``collection_columns``."""
    count, folders = len(outlines), columns["folder"]
    drawn = np.unique(np.linspace(0, count - 1, _MOST_DRAWN).astype(np.int64))
    colours = {"cluster": np.array(PALETTE)[survey.clusters % len(PALETTE)]}
    folder_colours = name_colours(folders) if 1 < len(set(folders)) < count else {}
    if folder_colours:
        colours["folder"] = np.array([folder_colours[folder] for folder in folders])

    def cards(kind: str, other: str) -> list[tuple[Drawing, str, str]]:
        groups = [np.flatnonzero(columns[kind] == value) for value in np.unique(columns[kind])[:_MOST_GROUPS]]
        return [
            (
                _mean_drawing(outlines, distances, rows, colours[kind][rows[0]], upright),
                f"{kind.capitalize()} {columns[kind][rows[0]]}",
                counted(len(rows), "shape")
                + (_shares(other, columns[other][rows]) if folder_colours else ""),
            )
            for rows in groups
        ]

    tags = [Tag(str(row), "", f"{columns['image'][row]}, cluster {columns['cluster'][row]}") for row in drawn]
    glyphs = _glyphs(outlines.take(drawn), survey.places[drawn])
    maps = [
        Drawing.around(glyphs.rings.values, f"Coloured by {kind}").add_outlines(
            glyphs, [Pen(str(colour), 0.45, 1) for colour in tints[drawn]], tags
        )
        for kind, tints in reversed(colours.items())
    ]
    folder_of = dict(zip(columns["image"], folders, strict=True))
    files = {key: [Path(image).name for image in columns[key]] for key in ("image", "nearest")}
    write_page(
        path,
        "collection.html",
        count=count,
        survey=survey,
        upright=upright,
        notes=[f"The map shows {len(drawn):,} of the {count:,} shapes."] * (len(drawn) < count),
        maps=maps,
        legend=dict(list(folder_colours.items())[:-1]) if len(folder_colours) <= len(PALETTE) + 1 else {},
        table=Table({**columns, **files}, [str(row) for row in range(count)]).filled(),
        clusters=cards("cluster", "folder"),
        folders=cards("folder", "cluster") if folder_colours else [],
        at_home=np.mean([folder_of[image] for image in columns["nearest"]] == folders),
    )


def _glyphs(outlines: Outlines, places: Floats) -> Outlines:
    """Each shape as it lies in its file, at its place, small enough that most can be seen."""
    posed = standard_outlines(outlines, standard_poses(outlines, upright=True))
    size = (np.ptp(places, axis=0).max() or 1) / (14 + 4 * np.sqrt(len(places)))
    placed = Poses(-as_complex(places).conj() / size, np.ones(len(places)))
    return standard_outlines(posed, placed)


def _mean_drawing(outlines: Outlines, distances: Floats, rows: Ints, colour: str, upright: bool) -> Drawing:
    mean, members = mean_shape(outlines.take(rows), distances[np.ix_(rows, rows)], upright)
    members = members[:: -(-len(members) // _MOST_MEMBERS)]
    drawing = Drawing.around(members.reshape(-1, 2), "Mean shape")
    drawing.add_outlines(Outlines.from_rings(list(members[:, None])), Pen("#98a2b366", 0, 0.7))
    return drawing.add_outlines(Outlines.from_rings([[mean]]), Pen(str(colour), 0.15, 2.2))


def _shares(kind: str, values: Array) -> str:
    common = Counter(values.tolist()).most_common(3)
    label = "cluster " if kind == "cluster" else ""
    return ": " + ", ".join(f"{count} in {label}{value}" for value, count in common)
