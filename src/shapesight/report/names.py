"""The report of ``name``: each shape laid over the nearest example of its best names."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.types import Array, Ints
from shapesight.io.guards import PathLike
from shapesight.match.align import align
from shapesight.name.library import Library, Matches
from shapesight.report.charts import histogram
from shapesight.report.drawing import BLUE, GREY, RED, Drawing, Pen
from shapesight.report.page import write_page
from shapesight.report.table import Table

_MOST_SHOWN = 300
_MOST_ROWS = 50_000


def write_names_report(
    path: PathLike, outlines: Outlines, library: Library, matches: Matches, columns: Mapping[str, Array]
) -> None:
    """``columns`` is the table that was written, with ``image`` and the columns of ``Library.name``."""
    known, images = columns["known"], columns["image"]
    nearest, next_best = matches.distances[:, 0], np.nan_to_num(matches.distances[:, 1], nan=1.0)
    order = np.lexsort((-nearest / (next_best + 1e-9), known))
    shown, listed = order[:_MOST_SHOWN], np.sort(order[:_MOST_ROWS])
    notes = [
        f"Only the {len(rows):,} least sure shapes are {verb}; the CSV file has all {len(order):,}."
        for rows, verb in ((shown, "drawn"), (listed, "listed"))
        if len(rows) < len(order)
    ]
    write_page(
        path,
        "names.html",
        count=len(order),
        strangers=int((~known).sum()),
        examples=len(library),
        names=len(set(library.names)),
        upright=library.upright,
        notes=notes,
        legend={"the shape": BLUE, "a shape that no example fits": RED, "the example": GREY},
        groups=[
            {
                "key": str(row),
                "title": Path(images[row]).name,
                "image": images[row],
                "known": known[row],
                "mirrored": matches.mirrored[row],
                "overlays": _overlays(outlines.take(np.array([row])), library, matches, row),
            }
            for row in shown
        ],
        tally=Counter(columns["name"][known]).most_common(),
        spread=histogram(
            nearest, "Distance to the nearest example", colours=np.where(known, BLUE, RED).tolist()
        ),
        table=Table({key: cells[listed] for key, cells in columns.items()}, [str(row) for row in listed]),
    )


def _overlays(
    shape: Outlines, library: Library, matches: Matches, row: int
) -> list[tuple[Drawing, str, float]]:
    """The shape stays as it lies in its file, and each example is moved under it."""
    rows: Ints = matches.examples[row][matches.examples[row] >= 0]
    examples = library.examples.outlines.take(rows)
    examples = align(examples, shape, upright=library.upright).apply(examples)
    pen, overlays = Pen(BLUE if matches.misfits[row] <= 1 else RED), []
    for rank, name in enumerate(library.names[rows]):
        example = examples.part(rank, rank + 1)
        drawing = Drawing.around(np.concatenate([shape.rings.values, example.rings.values]), name)
        drawing.add_outlines(example, Pen(GREY, 0.35, 1)).add_outlines(shape, pen)
        overlays.append((drawing, name, matches.distances[row, rank]))
    return overlays
