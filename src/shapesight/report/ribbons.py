"""The report of a run of ``ribbons``."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from shapesight.core.types import Array
from shapesight.detect.masks.given import outline_runs
from shapesight.io.guards import PathLike
from shapesight.report.charts import histogram
from shapesight.report.drawing import AMBER, BLUE, GREEN, Drawing, Pen, Tag
from shapesight.report.numbers import format_number, heading_of
from shapesight.report.overview import overview
from shapesight.report.page import write_page
from shapesight.report.paths import lighten
from shapesight.report.table import Table
from shapesight.ribbons.network import Ribbons

_MOST_ROWS, _MOST_POINTS = 20_000, 400_000  # Of the whole page.
_MOST_LISTED = 10_000
_COLUMNS = "image", "page", "id", "piece", "length", "width", "angle", "junctions", "flags", "unit"
_LEGEND = {"centre line": GREEN, "edge": BLUE, "junction": AMBER}


class RibbonView(NamedTuple):
    """One picture as the report shows it: its longest ribbons, their rows and the keys that link them."""

    drawing: Drawing
    columns: dict[str, Array]
    keys: list[str]


def view_ribbons(ribbons: Ribbons, shown: int) -> RibbonView:
    """A view for a page that shows so many pictures."""
    picture = ribbons.picture
    title = picture.name + (f", page {picture.page}" if picture.page else "")
    rows = np.sort(np.argsort(-ribbons["length"], kind="stable")[: _MOST_ROWS // shown])
    columns = {name: ribbons[name][rows] for name in _COLUMNS}
    tags = [
        Tag(
            f"{title}#{number}",
            tip=f"{number}: {format_number(length)} {unit} long, {format_number(width, 3)} wide",
        )
        for number, length, width, unit in zip(
            *map(columns.__getitem__, ("id", "length", "width", "unit")), strict=True
        )
    ]
    drawing = Drawing.over(overview(picture, shown), title)
    if len(rows):
        edges = outline_runs(ribbons.pieces.take(np.unique(columns["piece"]) - 1)).outlines
        met = np.setdiff1d([ribbons["start_junction"][rows], ribbons["end_junction"][rows]], 0) - 1
        drawing.add_outlines(lighten(edges, _MOST_POINTS // shown), Pen(BLUE, 0.15, 0.8))
        drawing.add_lines(ribbons.lines.take(rows), Pen(GREEN), tags)
        drawing.add_dots(
            np.column_stack([ribbons.junctions[axis][met] for axis in "xy"]), Pen(AMBER, width=7)
        )
    return RibbonView(drawing, columns, [tag.key for tag in tags])


def write_ribbon_report(
    path: PathLike, views: Sequence[RibbonView], images: Mapping[str, Array], lead: str
) -> None:
    """Write the page, given the columns of ``images.csv``."""
    done = images["status"] == "ok"
    count, units = int(images["count"][done].sum()), set(images["unit"][done])
    unit = next(iter(units)) if len(units) == 1 else ""
    figures: list[tuple[Any, ...]] = [("Pictures", done.sum()), ("Ribbons", count)]
    figures += [("Junctions", int(images["junctions"][done].sum()))]
    figures += [(f"Total length ({unit})", images["length"][done].sum())] * bool(unit)
    figures += [("Failed", (~done).sum(), True)] * (not done.all())
    keys, notes = [key for view in views for key in view.keys], []
    if len(views) < done.sum() or len(keys) < count:
        notes.append(
            f"Shown: the {len(keys):,} longest ribbons of {len(views):,} pictures. ribbons.csv has them all."
        )
    if len(done) > _MOST_LISTED:
        notes.append(f"The first {_MOST_LISTED:,} pictures are listed; images.csv has them all.")
    columns = {name: np.concatenate([view.columns[name] for view in views]) for name in _COLUMNS if views}
    charts = [name for name in ("length", "width", "angle") if keys and (unit or name == "angle")]
    listed = {name: column[:_MOST_LISTED] for name, column in images.items()}
    write_page(
        path,
        "ribbons.html",
        lead=lead,
        figures=figures,
        notes=notes,
        legend=_LEGEND,
        drawings=[view.drawing for view in views],
        table=_table(columns, unit, keys) if keys else None,
        charts=[histogram(columns[name], heading_of(name, unit)) for name in charts],
        images=_table(listed, unit, None),
    )


def _table(columns: Mapping[str, Array], unit: str, keys: list[str] | None) -> Table:
    """A unit that all rows share moves into the headings."""
    shown = {heading_of(name, unit): cells for name, cells in columns.items() if name != "unit" or not unit}
    if not columns["page"].any():
        del shown["page"]
    return Table(shown, keys).filled()
