"""The report of ``name``: each shape over, or each photo beside, the nearest example of its best names."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.types import Array, Ints
from shapesight.io.guards import PathLike
from shapesight.match.align import align
from shapesight.name.library import UNKNOWN, Library, Matches
from shapesight.report.backdrop import Backdrop
from shapesight.report.charts import histogram
from shapesight.report.drawing import BLUE, GREY, RED, Drawing, Pen
from shapesight.report.numbers import decimals_of, fixed
from shapesight.report.page import write_page
from shapesight.report.table import Table, short_paths
from shapesight.report.thumbnails import thumbnail

_MOST_SHOWN = 300
_MOST_ROWS = 50_000

Card = tuple[Drawing, str, str]


def write_names_report(
    path: PathLike,
    outlines: Outlines,
    thumbnails: Sequence[Backdrop | None],
    library: Library,
    matches: Matches,
    columns: Mapping[str, Array],
    failed: Mapping[str, str],
) -> None:
    """``columns`` are ``image`` and those of ``Library.name``. ``failed`` gives the cause for other files."""
    known, images = columns["known"], columns["image"]
    nearest, titles = matches.distances[:, 0], short_paths(images.tolist())
    order = np.lexsort((matches.margins, known))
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
        notes=[*library.notes, *notes],
        failed=list(failed.items()),
        photos=any(thumbnails) and library.examples.features.crops is not None,
        legend={"the shape": BLUE, "a shape that no example fits": RED, "the example": GREY},
        groups=[
            {
                "key": str(row),
                "title": titles[row],
                "image": images[row],
                "known": known[row],
                "mirrored": matches.mirrored[row],
                "cards": _photos(thumbnails[row], library, matches, row)
                or _overlays(outlines.take(np.array([row])), library, matches, row),
            }
            for row in shown
        ],
        tally=Counter(columns["name"][known]).most_common(),
        spread=histogram(
            nearest, "Distance to the nearest example's outline", colours=np.where(known, BLUE, RED).tolist()
        ),
        table=Table({key: cells[listed] for key, cells in columns.items()}, [str(row) for row in listed]),
    )


def _photos(photo: Backdrop | None, library: Library, matches: Matches, row: int) -> list[Card]:
    """The photo and then its examples; nothing unless all have a thumbnail."""
    rows = matches.examples[row][matches.examples[row] >= 0]
    pictures = [each for each in (photo, *(thumbnail(library.examples.features, at) for at in rows)) if each]
    if len(pictures) <= len(rows):
        return []
    titles = [library.names[rows[0]] if matches.misfits[row] <= 1 else UNKNOWN, *library.names[rows]]
    texts = "this photo", "example", "second", "third"
    return [
        (Drawing.over(each, title), title, text)
        for each, title, text in zip(pictures, titles, texts, strict=False)
    ]


def _overlays(shape: Outlines, library: Library, matches: Matches, row: int) -> list[Card]:
    """The shape stays as it lies in its file, and each example is moved under it."""
    rows: Ints = matches.examples[row][matches.examples[row] >= 0]
    examples = library.examples.outlines.take(rows)
    examples = align(examples, shape, upright=library.upright).apply(examples)
    pen, overlays = Pen(BLUE if matches.misfits[row] <= 1 else RED), []
    decimals = decimals_of(matches.distances[:, 0])
    for rank, name in enumerate(library.names[rows]):
        example = examples.part(rank, rank + 1)
        drawing = Drawing.around(np.concatenate([shape.rings.values, example.rings.values]), name)
        drawing.add_outlines(example, Pen(GREY, 0.35, 1)).add_outlines(shape, pen)
        overlays.append((drawing, name, fixed(matches.distances[row, rank], decimals)))
    return overlays
