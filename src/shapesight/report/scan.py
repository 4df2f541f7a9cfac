"""The report of a scan."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.core.pool import imap
from shapesight.core.types import Array
from shapesight.io.guards import PathLike
from shapesight.odd.evidence import Evidence
from shapesight.report.charts import Scatter, histogram, scatter
from shapesight.report.drawing import RED, Tag, name_colours, object_pens
from shapesight.report.numbers import counted, decimals_of, heading_of
from shapesight.report.overview import spread_over
from shapesight.report.page import write_page
from shapesight.report.sample import CHARTED, Place, Sample, Shown, join_columns
from shapesight.report.summary import Overview, limits, scale_sentences, yield_figures
from shapesight.report.table import Table, short_paths
from shapesight.report.views import (
    Painter,
    PictureView,
    Tile,
    Traces,
    gallery_choice,
    object_keys,
    picture_key,
)

if TYPE_CHECKING:
    from shapesight.relations.complexes import Complexes
    from shapesight.summary.inspection import Inspection
    from shapesight.summary.statistics import Statistics

_MOST_PICTURE_ROWS, _MOST_DOTS = 10_000, 1500

Reopen = Callable[[str, int], Picture]
"""Opens a scanned picture again, given its ``image`` and ``page``."""


class ScanReport:
    """Collects a scan block by block, in bounded memory, and writes one page of under 30 MB.

    Parameters
    ----------
    rows
        The rows of ``images.csv``, failed pictures included.
    evidence
        The cases against the oddest few dozen objects, oddest first.
    """

    def __init__(self, rows: Sequence[Mapping[str, Any]], evidence: Mapping[Place, Evidence]) -> None:
        self._rows, self._evidence = rows, evidence
        self._sample = Sample(rows, evidence)
        self._titles = _short_titles(rows)

    def add(self, objects: Objects) -> None:
        """Take the next block of objects, with its final columns."""
        self._sample.add(objects)

    def write(
        self,
        path: PathLike,
        reopen: Reopen,
        complexes: "Sequence[Complexes]" = (),
        *,
        statistics: "Statistics | None" = None,
        inspection: "Inspection | None" = None,
        traces: Traces | None = None,
        has_tables: bool = True,
    ) -> None:
        """Write the page. ``reopen`` is called once for each picture shown, in order, from this thread.

        ``traces`` show where scales were measured. ``has_tables`` says that the tables lie beside the page.
        """
        sample, shown = self._sample, list(self._sample.pictures.values())
        colours = name_colours(sample.names)
        listed = join_columns([each.columns for each in shown])
        decimals = {name: decimals_of(listed.get(name, ())) for name in ("length", "width")}
        gallery = gallery_choice(shown, sample.names)
        painter = Painter(self._titles, colours, self._evidence, gallery, len(shown), decimals, traces or {})
        overview = Overview(statistics, colours) if statistics and shown else None
        views = list(imap(lambda pair: painter.view(*pair), _with_pictures(shown, reopen)))
        odd_cards = {place: card for view in views for place, card in view.odd_cards.items()}
        failed = [
            (title, row["error"])
            for title, row in zip(self._titles, self._rows, strict=True)
            if row["status"] != "ok"
        ]
        sizes, unit = _in_commonest_unit(sample.charted())
        tints = [colours[name] for name in sizes.get("name", ())]
        legend = {name: colours[name] for name, _ in sample.names.most_common(200) if name}
        alerts = ["odd"] * bool(sample.odd_names) + ["did not pass"] * bool(inspection and inspection.failed)
        write_page(
            path,
            "scan.html",
            titles=self._titles,
            sample=sample,
            colours=colours,
            figures=self._figures(len(failed), overview)
            + (yield_figures(inspection, len(self._rows)) if inspection else []),
            scales=list(scale_sentences(self._rows)),
            has_tables=has_tables,
            overview=overview,
            limits=limits(inspection) if inspection else [],
            rejected=self._rejected() if inspection and shown else None,
            failed=failed,
            odd=sample.odd_names.total(),
            odd_cards=[odd_cards[place] for place in self._evidence if place in odd_cards],
            drawings=[view.drawing for view in views],
            objects=self._object_table(shown, colours),
            legend=legend | ({" or ".join(alerts): RED} if alerts else {}),
            notes=list(self._left_out(shown, views, len(failed))),
            charts=[
                histogram(sizes[name], heading_of(name, unit), colours=tints) for name in CHARTED if sizes
            ],
            charted=len(tints),
            proportions=_proportions(shown, colours, unit),
            gallery=_gallery(views, sample.names),
            complexes=_draw_complexes(complexes, dict(zip(sample.pictures, views, strict=True))),
            pictures=self._picture_table(overview),
        )

    def _figures(self, failed: int, overview: Overview | None) -> list[tuple[str, Any, bool]]:
        names, odd = self._sample.names, self._sample.odd_names.total()
        count = overview.count if overview else self._sample.total
        figures: list[tuple[str, Any, bool]] = [("Objects", count, False), ("Odd", odd, odd > 0)]
        if any(names):
            figures.append(
                ("Names", len((overview.names if overview else set(names)) - {"", "unknown"}), False)
            )
            figures += [("Unknown", names["unknown"], False)] * (names["unknown"] > 0)
        if overview and overview.median_length:
            figures.append(("Median length", overview.median_length, False))
        if len(self._rows) > 1 and not any("passed" in row for row in self._rows):
            figures.append(("Pictures", len(self._rows), False))
        return figures + [("Not scanned", failed, True)] * (failed > 0)

    def _left_out(self, shown: list[Shown], views: list[PictureView], failed: int) -> Iterator[str]:
        scanned, listed = len(self._rows) - failed, sum(len(each.outlines) for each in shown)
        if len(shown) < scanned:
            yield (
                f"{len(shown)} of the {scanned:,} pictures are shown: "
                "those that did not pass or have the oddest objects, and others spaced evenly."
            )
        if listed < self._sample.total:
            sampled = any(len(each.outlines) < each.row["count"] for each in shown)
            which = "the oddest and an even sample" if sampled else "all those of the pictures shown"
            close_up = ", and those in the dashed close-up" * any(each.close_up for each in shown)
            yield f"{listed:,} of the {self._sample.total:,} objects are shown: {which}{close_up}."
        if unread := sum(not view.drawing.backdrops for view in views):
            yield f"{counted(unread, 'picture')} could not be read again, so only the outlines are shown."

    def _object_table(self, shown: list[Shown], colours: dict[str, str]) -> Table:
        columns = join_columns([each.columns for each in shown])
        if not columns:
            return Table({})
        if "passed" in columns:
            columns["passed"] = np.where(columns["passed"], "yes", "no")
        units = set(columns["unit"])
        unit = columns.pop("unit")[0] if len(units) == 1 else ""
        headed = {heading_of(name, unit): cells for name, cells in columns.items()}
        if len(self._rows) > 1:
            titles = np.array([self._titles[each.index] for each in shown], object)
            headed = {"picture": titles.repeat([len(each.outlines) for each in shown])} | headed
        keys = [key for each in shown for key in object_keys(each)]
        return Table(headed, keys, {name: colour for name, colour in colours.items() if name}).filled()

    def _picture_table(self, overview: Overview | None) -> Table:
        rows = self._rows[:_MOST_PICTURE_ROWS]
        shown = {each.index for each in self._sample.pictures.values()}
        columns: dict[str, Any] = {"picture": self._titles[: len(rows)]}
        columns["status"] = ["shown" if index in shown else row["status"] for index, row in enumerate(rows)]
        columns["passed"] = [{True: "yes", False: "no"}.get(row.get("passed", ""), "") for row in rows]
        columns |= overview.by_picture(rows) if overview else {"count": [float(row["count"]) for row in rows]}
        columns |= {
            name: [float(row.get(name, "nan")) for row in rows] for name in ("width", "height", "scale")
        }
        columns |= {
            name: [row.get(name, "") for row in rows] for name in ("unit", "scale_source", "fail_reason")
        }
        keys = [picture_key(index) if index in shown else "" for index in range(len(rows))]
        return Table(columns, keys).filled()

    def _rejected(self) -> Table:
        """The objects shown that did not pass, and the pictures whose failure they do not explain."""
        shown = {each.index: each for each in self._sample.pictures.values()}
        rows: list[tuple[str, str, str, str]] = []
        for index, (title, row) in enumerate(zip(self._titles, self._rows, strict=True)):
            if row["status"] != "ok" or row.get("passed", True) or len(rows) > _MOST_PICTURE_ROWS:
                continue
            columns, keys = (shown[index].columns, object_keys(shown[index])) if index in shown else ({}, [])
            own = [
                (
                    keys[at],
                    title,
                    f"{columns['name'][at] or 'object'} {columns['id'][at]}",
                    columns["fail_reason"][at],
                )
                for at in np.flatnonzero(~columns.get("passed", np.ones(0, bool)))
            ]
            if not own or not row["fail_reason"].startswith(own[0][2]):
                rows.append((picture_key(index) if index in shown else "", title, "", row["fail_reason"]))
            rows += own
        keys, *cells = np.array(rows, object).reshape(-1, 4).T.tolist()
        return Table(dict(zip(("picture", "object", "reason"), cells, strict=True)), keys)


def _in_commonest_unit(columns: dict[str, Array]) -> tuple[dict[str, Array], str]:
    """Pixels and metres cannot share an axis."""
    if not len(columns.get("unit", ())):
        return {}, ""
    unit = Counter(columns["unit"].tolist()).most_common(1)[0][0]
    rows = columns["unit"] == unit
    return {name: cells[rows] for name, cells in columns.items()}, unit


def _proportions(shown: list[Shown], colours: dict[str, str], unit: str) -> Scatter | None:
    """Width against length for some of the listed objects. Two kinds under one name show as two clouds."""
    columns = join_columns([each.columns for each in shown])
    if not columns:
        return None
    keys, rows = [key for each in shown for key in object_keys(each)], np.flatnonzero(columns["unit"] == unit)
    rows = rows[spread_over(len(rows), _MOST_DOTS)]
    pens = object_pens(columns, len(keys), colours)
    return scatter(
        np.column_stack([columns["length"], columns["width"]])[rows],
        (heading_of("length", unit), heading_of("width", unit)),
        colours=[pens[row].colour for row in rows],
        tags=[Tag(keys[row], tip=f"{columns['name'][row]} {columns['id'][row]}") for row in rows],
    )


def _gallery(views: list[PictureView], counts: Counter[str]) -> dict[str, list[Tile]]:
    """The tiles of each name, commonest name first; within it the odd ones, then the rest by length."""
    tiles = [tile for view in views for tile in view.tiles]
    gallery: dict[str, list[Tile]] = {}
    for tile in sorted(tiles, key=lambda tile: (-counts[tile.name], tile.name, not tile.odd, tile.size)):
        gallery.setdefault(tile.name, []).append(tile)
    return gallery


def _draw_complexes(complexes: "Sequence[Complexes]", views: Mapping[tuple[str, int], PictureView]) -> str:
    """Add the complexes to the pictures that are shown, and return their section of the page."""
    if not complexes:
        return ""
    from shapesight.report.relations import complexes_section, draw_complexes

    for found in complexes:
        if view := views.get((found.image, found.page)):
            draw_complexes(view.drawing, found)
    return complexes_section(complexes)


def _with_pictures(shown: list[Shown], reopen: Reopen) -> Iterator[tuple[Shown, Picture | None]]:
    for each in shown:
        try:
            yield each, reopen(each.row["image"], each.row["page"])
        except InputError:  # It was moved since it was scanned; its outlines can still be shown.
            yield each, None


def _short_titles(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    """Each picture's path below the folder that holds them all, with its page if it is one of a stack."""
    paths = short_paths([row["image"] or "picture" for row in rows])
    stacks = {row["image"] for row in rows if row["page"]}
    return [
        path + (f", page {row['page']}" if row["image"] in stacks else "")
        for path, row in zip(paths, rows, strict=True)
    ]
