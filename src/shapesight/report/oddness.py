"""The card that shows why an object is odd, and the report of ``shapesight odd``."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup
from PIL import Image

from shapesight.core.errors import InputError
from shapesight.core.outlines import Outlines
from shapesight.core.picture import Picture
from shapesight.core.pool import imap
from shapesight.core.types import Array, Ints
from shapesight.io.guards import PathLike
from shapesight.odd.evidence import Evidence
from shapesight.odd.inspection import Inspection
from shapesight.odd.judge import Oddness
from shapesight.odd.pose import Pose
from shapesight.report.backdrop import Backdrop, encode, screen_image
from shapesight.report.charts import histogram
from shapesight.report.drawing import BLUE, GREEN, GREY, RED, Drawing, Pen, Tag
from shapesight.report.page import render, write_page
from shapesight.report.table import Table, short_paths

LEGEND = {"this object": BLUE, "the usual one": GREEN, "the defect, and its value among the others": RED}

_CARDS, _DRAWN, _ROWS = 60, 240, 20_000
_CARD_PIXELS, _THUMBNAIL_PIXELS = 160_000, 16_000
_ODD_PIXELS, _SOUND_PIXELS = 1_100_000, 270_000  # In the viewer.
# From the anomaly map over its limit to red, green, blue and opacity.
_HEAT_LEVELS = 0.6, 0.9, 1.1, 2.0
_HEAT_COLOURS = (255, 255, 250, 220), (230, 210, 110, 0), (60, 40, 20, 60), (0, 0.25, 0.55, 0.7)


class _Drawn(NamedTuple):
    """All that the page shows of one file."""

    view: Drawing
    thumbnail: Drawing
    score: float
    card: Markup | None


def odd_card(
    evidence: Evidence, title: str, key: str = "", picture: Picture | None = None, *, alert: bool = True
) -> Markup:
    """The object over the usual one with its defect outlined, beside the spreads that drew attention.

    Put cards in ``<div class="cards wide">``. With a ``picture`` they are drawn on the object's chip, and
    show the heat map beside the nearest good example.
    """
    drawing = mark_place(_overlay(evidence, title, picture, _CARD_PIXELS), evidence)
    charts = [
        histogram(
            each.others,
            f"{each.label}: {each.value_text}; others {each.others_text}",
            colours=GREY,
            marks=each.value,
        )
        for each in evidence.spreads
        if len(each.others)
    ]
    photos = []
    if picture is not None and evidence.inspection is not None:
        photos.append(("Heat map", _heat_map(evidence.inspection, picture, drawing)))
    if evidence.nearest is not None:
        photos.append(
            ("Nearest good example", Backdrop.of(Picture(evidence.nearest), pixels=_CARD_PIXELS).uri)
        )
    named = evidence.inspection.defect if evidence.inspection and alert else ""
    text = f"{named}: {evidence.reason}" if named else evidence.reason
    context = {"drawing": drawing, "title": title, "text": text, "key": key, "alert": alert}
    return Markup(render("odd_card.html", charts=charts, photos=photos, **context))


def mark_place(drawing: Drawing, evidence: Evidence, tag: Tag | None = None) -> Drawing:
    """Outline the defect, or ring its place if it has no outline."""
    tags = None if tag is None else [tag]
    if evidence.defect:
        return drawing.add_outlines(Outlines.from_rings([evidence.defect]), Pen(RED, width=2), tags)
    if np.isfinite(evidence.place).all():
        radius = max(evidence.reach, 0.08 * np.ptp(evidence.outline[0], axis=0).max())
        drawing.add_circles(evidence.place, radius, Pen(RED, width=2), tags)
    return drawing


def write_oddness_report(
    path: PathLike,
    oddness: Oddness,
    columns: Mapping[str, Array],
    judged: Ints,
    picture_of: Callable[[int], Picture | None],
    *,
    good: int | None,
    notes: Sequence[str] = (),
    failures: Sequence[Any] = (),
) -> None:
    """Write the page for separate files.

    ``columns`` are those of the table, and ``judged`` is each of its rows' row in ``oddness``, or -1.
    ``good`` is the number of good examples, if there were any.
    """
    titles, scores = short_paths(columns["image"].tolist()), columns["oddness"]
    order = np.argsort(np.where(judged < 0, -np.inf, -scores), kind="stable")
    scored, odd = order[np.isfinite(scores[order])], int(oddness.odd.sum())

    def draw(rank: int) -> _Drawn:
        row = scored[rank]
        evidence, carded = oddness.evidence(judged[row]), rank < min(max(odd, 1), _CARDS)
        try:
            return _draw(evidence, titles[row], str(row), scores[row], picture_of(judged[row]), carded)
        except InputError:  # The file has changed since it was judged.
            return _draw(evidence, titles[row], str(row), scores[row], None, carded)

    drawn = list(imap(draw, range(min(len(scored), _DRAWN))))
    shown = [
        ("odd ones have a card", odd, _CARDS),
        ("are drawn", len(scored), _DRAWN),
        ("are listed", len(order), _ROWS),
    ]
    notes = [
        *notes,
        *(f"Only the oddest {most:,} of {count:,} {what}." for what, count, most in shown if count > most),
    ]
    if unjudged := len(oddness) - len(scored):
        notes.append(f"Not judged, as they are cut by the border or have too few fellows: {unjudged:,}.")
    rows = order[:_ROWS]
    columns = {**columns, "odd_reason": np.where(judged < 0, "not read", columns["odd_reason"])}
    write_page(
        path,
        "oddness.html",
        count=len(oddness),
        odd=odd,
        good=good,
        notes=notes,
        failures=failures,
        drawn=drawn,
        legend=LEGEND,
        spread=histogram(
            oddness.scores, "oddness; above 1 is odd", colours=np.where(oddness.odd, RED, GREY).tolist()
        ),
        table=Table(
            {name: column[rows] for name, column in columns.items()}, [str(row) for row in rows]
        ).filled(),
    )


def _draw(
    evidence: Evidence, title: str, key: str, score: float, picture: Picture | None, carded: bool
) -> _Drawn:
    """Selecting an odd one zooms the viewer to its defect, and a sound one is shown whole."""
    odd = score > 1
    view = Drawing.around(np.concatenate([*evidence.outline, *evidence.usual]), title)
    if picture is not None:
        view = Drawing.over(
            Backdrop.of(picture, pixels=_ODD_PIXELS if odd and carded else _SOUND_PIXELS), title
        )
    _add_rings(view, evidence, picture is not None)
    if odd and np.isfinite(evidence.place).all():
        mark_place(view, evidence, Tag(key, tip=evidence.reason))
    else:
        view.key = key
    thumbnail = _overlay(evidence, title, picture, _THUMBNAIL_PIXELS)
    thumbnail.key = key
    return _Drawn(
        view, thumbnail, score, odd_card(evidence, title, key, picture, alert=odd) if carded else None
    )


def _overlay(evidence: Evidence, title: str, picture: Picture | None, pixels: int) -> Drawing:
    points = np.concatenate([*evidence.outline, *evidence.usual, *evidence.defect])
    drawing = Drawing.around(points, title)
    if not evidence.usual:  # A whole photo needs no margin.
        drawing = Drawing(np.concatenate([points.min(axis=0), points.max(axis=0)]), title)
    if picture is not None:
        drawing.add_backdrop(Backdrop.of(picture, drawing.pixel_box, pixels=pixels))
    return _add_rings(drawing, evidence, picture is not None)


def _add_rings(drawing: Drawing, evidence: Evidence, on_photo: bool) -> Drawing:
    if not evidence.usual:
        return drawing
    pens = [Pen(BLUE, width=1) if on_photo else Pen(BLUE, fill=0.25), Pen(GREEN, dashed=True)]
    return drawing.add_outlines(Outlines.from_rings([evidence.outline, evidence.usual]), pens)


def _heat_map(found: Inspection, picture: Picture, drawing: Drawing) -> str:
    """The address of an image of the drawing's part of the picture, in grey, under the anomaly map."""
    box = picture.clip(drawing.pixel_box)
    image, step = screen_image(picture, box, _CARD_PIXELS)
    corner, right, below = (found.pose.undo(complex(*box[:2]) + offset) for offset in (0, step, 1j * step))
    affine = Pose(corner, right - corner, below - corner).affine
    source = Image.fromarray(found.heat.astype(np.float32))
    heat = np.asarray(source.transform(image.size, Image.Transform.AFFINE, affine, Image.Resampling.BICUBIC))
    tint = np.stack([np.interp(heat, _HEAT_LEVELS, each) for each in _HEAT_COLOURS], axis=2)
    mixed = tint[..., 3:] * tint[..., :3] + (1 - tint[..., 3:]) * np.asarray(image.convert("L"))[..., None]
    return Backdrop(encode(Image.fromarray(mixed.astype(np.uint8))), box, step).uri
