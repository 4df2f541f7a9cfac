"""The card that shows why an object is odd, and the report of ``shapesight odd``."""

from collections.abc import Callable, Mapping
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from shapesight.core.outlines import Outlines
from shapesight.core.picture import Picture
from shapesight.core.types import Array
from shapesight.io.guards import PathLike
from shapesight.odd.evidence import Evidence
from shapesight.odd.judge import Oddness
from shapesight.report.backdrop import Backdrop
from shapesight.report.charts import histogram
from shapesight.report.drawing import BLUE, GREEN, GREY, RED, Drawing, Pen
from shapesight.report.page import render, write_page
from shapesight.report.table import Table

LEGEND = {"this object": BLUE, "the usual one": GREEN, "the place, and its value among the others": RED}

_CARDS, _GALLERY, _ROWS = 60, 240, 20_000


class _Thumbnail(NamedTuple):
    drawing: Drawing
    title: str
    score: float
    key: str


def odd_card(
    evidence: Evidence, title: str, key: str = "", picture: Picture | None = None, *, alert: bool = True
) -> Markup:
    """The object over the usual one with the place ringed, beside the spreads that drew attention.

    Put cards in ``<div class="cards wide">``. With a ``picture`` they are drawn on the object's chip.
    """
    drawing = mark_place(_overlay(evidence, title, picture), evidence)
    charts = [
        histogram(
            each.others,
            f"{each.label}: {each.value_text}; others {each.others_text}",
            colours=GREY,
            marks=each.value,
        )
        for each in evidence.spreads
    ]
    context = {"drawing": drawing, "title": title, "text": evidence.reason, "key": key, "alert": alert}
    return Markup(render("odd_card.html", charts=charts, **context))


def mark_place(drawing: Drawing, evidence: Evidence) -> Drawing:
    """Ring the defect, if it has a place."""
    if np.isfinite(evidence.place).all():
        radius = max(evidence.reach, 0.08 * np.ptp(evidence.outline[0], axis=0).max())
        drawing.add_circles(evidence.place, radius, Pen(RED, width=2))
    return drawing


def write_oddness_report(
    path: PathLike,
    oddness: Oddness,
    columns: Mapping[str, Array],
    picture_of: Callable[[int], Picture | None],
    compared_with: str,
) -> None:
    """Write the page for separate shapes. ``columns`` are those of the table, ``image`` among them."""
    names, scores = columns["image"], oddness.scores
    order = np.argsort(-scores, kind="stable")
    scored = order[np.isfinite(scores[order])]
    odd = int(oddness.odd.sum())
    cards = [
        odd_card(oddness.evidence(row), _title(names[row]), str(row), picture_of(row), alert=odd > 0)
        for row in scored[: min(max(odd, 1), _CARDS)]
    ]
    gallery = [
        _Thumbnail(_overlay(oddness.evidence(row), names[row]), _title(names[row]), scores[row], str(row))
        for row in scored[:_GALLERY]
    ]
    shown = [("odd shapes have a card", odd, _CARDS), ("shapes are drawn", len(scored), _GALLERY)]
    shown.append(("shapes are listed", len(order), _ROWS))
    notes = [f"Only the oddest {most:,} of {count:,} {what}." for what, count, most in shown if count > most]
    if len(scored) < len(order):
        notes.append(f"Not judged, because the border of the photo cuts them: {len(order) - len(scored):,}.")
    rows = order[:_ROWS]
    write_page(
        path,
        "oddness.html",
        count=len(order),
        odd=odd,
        compared_with=compared_with,
        notes=notes,
        cards=cards,
        legend=LEGEND,
        gallery=gallery,
        spread=histogram(
            scores, "oddness; above 1 is odd", colours=np.where(oddness.odd, RED, GREY).tolist()
        ),
        table=Table({name: column[rows] for name, column in columns.items()}, [str(row) for row in rows]),
    )


def _overlay(evidence: Evidence, title: str, picture: Picture | None = None) -> Drawing:
    drawing = Drawing.around(np.concatenate([*evidence.outline, *evidence.usual]), title)
    if picture is not None:
        drawing.add_backdrop(Backdrop.of(picture, drawing.pixel_box, pixels=160_000))
    pens = [Pen(BLUE, fill=0.25) if picture is None else Pen(BLUE, width=1), Pen(GREEN, dashed=True)]
    return drawing.add_outlines(Outlines.from_rings([evidence.outline, evidence.usual]), pens)


def _title(path: str) -> str:
    """A card is narrow and cuts its title at the end, where a path says most."""
    return PurePath(path).name
