"""Relation graphs and complexes in reports."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from shapesight.core.types import Array, Ints
from shapesight.io.guards import PathLike
from shapesight.relations.complexes import Complexes
from shapesight.relations.graph import RelationGraph
from shapesight.report.backdrop import Backdrop
from shapesight.report.charts import histogram
from shapesight.report.drawing import AMBER, BLUE, GREEN, GREY, PALETTE, RED, Drawing, Pen, Tag
from shapesight.report.page import render, write_page
from shapesight.report.table import Table

_MOST_OBJECTS = 3000
_MOST_RELATIONS = 10_000
_MOST_COMPLEXES = 5000
_COMPLETE = PALETTE[-2]  # Late in the palette, so that it is seldom a name's colour too.
_KINDS = {"near": BLUE, "touching": GREEN, "bridge": AMBER}


def write_graph_report(path: PathLike, graph: RelationGraph) -> None:
    """The graph over its picture, beside its table. Of a large one, the part in the middle."""
    objects, picture = graph.objects, graph.objects.picture
    assert picture is not None
    centres = np.column_stack([objects["x"], objects["y"]])
    offsets = np.abs(centres - [picture.width / 2, picture.height / 2]).max(axis=1)
    ranks = offsets.argsort().argsort()
    rows = np.flatnonzero(
        (graph.edges[:, 0] < graph.edges[:, 1]) & (ranks[graph.edges].max(axis=1) < _MOST_OBJECTS)
    )
    rows = np.sort(rows[np.argsort(ranks[graph.edges[rows]].max(axis=1), kind="stable")[:_MOST_RELATIONS]])
    columns = {name: column[rows] for name, column in graph.columns.items()}
    kinds = np.where(columns["bridge"], "bridge", np.where(columns["border"] > 0, "touching", "near"))
    keys = [
        f"{source} to {target}" for source, target in zip(columns["source"], columns["target"], strict=True)
    ]

    shown = objects[ranks < _MOST_OBJECTS]
    labels = zip(shown["id"], shown["name"], strict=True)
    drawing = Drawing.over(Backdrop.of(picture), picture.name)
    drawing.add_outlines(
        shown.outlines, Pen(GREY), [Tag("", str(id_), f"{id_} {name}") for id_, name in labels]
    )
    pens = [Pen(_KINDS[kind], dashed=kind == "bridge") for kind in kinds]
    drawing.add_lines(list(centres[graph.edges[rows]]), pens, [Tag(key, tip=key) for key in keys])
    valencies = np.bincount(graph.edges[:, 0], minlength=len(objects))
    write_page(
        path,
        "relations.html",
        image=picture.name,
        figures=[
            ("Objects", len(objects)),
            ("Related pairs", len(graph) // 2),
            ("Touching", np.count_nonzero(graph.columns["border"]) // 2),
            ("Bridges", graph.columns["bridge"].sum() // 2),
        ],
        shown=len(rows),
        total=len(graph) // 2,
        drawing=drawing,
        table=Table(columns, keys).filled(),
        legend=_KINDS,
        charts=[
            histogram(valencies, "relations of an object"),
            histogram(graph.columns["distance"], "distance, in mean distances"),
            histogram(graph.columns["angle"] % 180, "direction (degrees)"),
        ],
    )


def draw_complexes(drawing: Drawing, complexes: Complexes) -> None:
    """Add a picture's complexes to its drawing, and ring the places of missing parts."""
    rows = _listed(complexes["missing"])
    names, missing, keys = (
        complexes["name"][rows],
        complexes["missing"][rows],
        np.array(_keys(complexes))[rows],
    )
    tips = [f"{name}, lacks {lacks}" if lacks else name for name, lacks in zip(names, missing, strict=True)]
    pens = [Pen(RED if lacks else _COMPLETE, 0.05, 2, dashed=True) for lacks in missing]
    drawing.add_outlines(complexes.hulls.take(rows), pens, map(Tag, keys, names, tips))
    vacancies = complexes.vacancies.take(rows)
    widths = np.minimum(complexes["x1"] - complexes["x0"], complexes["y1"] - complexes["y0"])[rows]
    tags = [Tag(tip=tips[row]) for row in vacancies.owners]
    drawing.add_circles(vacancies.values, widths[vacancies.owners] / 10, Pen(RED, 0.25, 2.5), tags)


def complexes_section(pictures: Sequence[Complexes]) -> Markup:
    """The scan report's table of the complexes of one or more pictures, the incomplete ones first."""
    names = ["image"] * (len(pictures) > 1) + [
        "id",
        "name",
        "score",
        "missing",
        "parts",
        "members",
        "angle",
        "scale",
    ]
    columns = {name: np.concatenate([each[name] for each in pictures]) for name in [*names, "mirrored"]}
    keys, rows = [key for each in pictures for key in _keys(each)], _listed(columns["missing"])
    table = Table({name: column[rows] for name, column in columns.items()}, [keys[row] for row in rows])
    incomplete = np.count_nonzero(columns["missing"])
    return Markup(
        render(
            "complexes.html", table=table.filled(), total=len(keys), shown=len(rows), incomplete=incomplete
        )
    )


def _listed(missing: Array) -> Ints:
    return np.argsort(missing == "", kind="stable")[:_MOST_COMPLEXES]


def _keys(complexes: Complexes) -> list[str]:
    return [f"complex {number} {complexes.page} {complexes.image}" for number in complexes["id"]]
