"""Objects as a picture and a table in a notebook, which runs no script and loads no stylesheet."""

import numpy as np

from shapesight.core.objects import Objects
from shapesight.report.backdrop import Backdrop
from shapesight.report.drawing import Drawing, Tag, name_colours, object_pens
from shapesight.report.page import render
from shapesight.report.paths import lighten
from shapesight.report.table import Table

_MOST_OUTLINES, _MOST_LABELS, _MOST_ROWS = 3000, 150, 10
_FIRST_COLUMNS = "id", "name", "x", "y", "unit", "length", "width", "area", "oddness", "odd_reason", "flags"


def objects_html(objects: Objects) -> str:
    """The first picture with numbered outlines, and the first rows of the main columns."""
    drawn, first = next(objects.by_picture(empty=False), objects)[:_MOST_OUTLINES], objects[:_MOST_ROWS]
    table = Table({name: first[name] for name in _FIRST_COLUMNS if name in objects.columns})
    return render(
        "notebook.html", objects=objects, drawn=len(drawn), drawing=_drawing(drawn), table=table.filled()
    )


def _drawing(objects: Objects) -> Drawing | None:
    if objects.picture is not None:
        drawing = Drawing.over(Backdrop.of(objects.picture, pixels=1_000_000), objects.picture.name)
    elif len(objects):
        drawing = Drawing.around(objects.outlines.rings.values)
    else:
        return None
    numbers = objects.columns.get("id", np.arange(1, len(objects) + 1))
    tags = [Tag(label=str(number) * (len(objects) <= _MOST_LABELS), tip=str(number)) for number in numbers]
    pens = object_pens(objects.columns, len(objects), name_colours(objects.columns.get("name", ())))
    return drawing.add_outlines(lighten(objects.outlines, 100_000), pens, tags)
