"""What a scan's report draws from one picture: the overview, the odd ones' cards and the gallery's tiles."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture
from shapesight.core.types import Array
from shapesight.odd.evidence import Evidence
from shapesight.report.backdrop import Backdrop
from shapesight.report.drawing import AMBER, Drawing, Pen, Tag, object_pens
from shapesight.report.numbers import fixed
from shapesight.report.oddness import mark_place, odd_card
from shapesight.report.overview import overview, spread_over
from shapesight.report.paths import lighten
from shapesight.report.sample import Place, Shown

_MOST_NAMES = 40
_TILES_OF_A_NAME, _MOST_TILES = 32, 320
_TILE_PIXELS, _TILE_POINTS = 12_000, 500

Traces = Mapping[tuple[str, int], Sequence[ArrayLike]]
"""Polylines in pixels, by ``image`` and ``page``."""


class Tile(NamedTuple):
    """One object in the gallery."""

    name: str
    size: float
    drawing: Drawing
    number: int
    text: str
    key: str
    odd: bool


class PictureView(NamedTuple):
    drawing: Drawing
    odd_cards: dict[Place, Any]
    tiles: list[Tile]


@dataclass(frozen=True)
class Painter:
    """Draws the pictures of one report.

    Attributes
    ----------
    titles
        Of every picture in the batch.
    gallery
        The keys of the objects that get a tile.
    pictures
        How many pictures share the page.
    decimals
        The places to which the table rounds ``length`` and ``width``.
    traces
        The lines along which each picture's scale was measured.
    """

    titles: Sequence[str]
    colours: Mapping[str, str]
    evidence: Mapping[Place, Evidence]
    gallery: set[str]
    pictures: int
    decimals: Mapping[str, int]
    traces: Traces

    def view(self, shown: Shown, picture: Picture | None) -> PictureView:
        """Without a picture that can be read, the outlines stand alone."""
        try:
            return self._view(shown, picture)
        except InputError:
            return self._view(shown, None)

    def _view(self, shown: Shown, picture: Picture | None) -> PictureView:
        row, columns, keys = shown.row, shown.columns, object_keys(shown)
        title = self.titles[shown.index]
        drawing = Drawing((0, 0, row["width"], row["height"]), title, picture_key(shown.index))
        view = PictureView(drawing, {}, [])
        if picture is not None:
            drawing.add_backdrop(overview(picture, self.pictures))
        if shown.close_up:
            tag = Tag(f"{drawing.key}:close-up", "close-up", "Every object in this box is outlined")
            drawing.add_boxes(shown.close_up, Pen("#ffffff", dashed=True), [tag])
            if picture is not None:
                drawing.add_backdrop(Backdrop.of(picture, shown.close_up, pixels=2_300_000))
        lines = [np.asarray(line, float) for line in self.traces.get((row["image"], row["page"]), ())]
        drawing.add_lines(lines, Pen(AMBER, width=3), [Tag(tip="The scale was measured here")] * len(lines))
        if not keys:
            return view

        pens = object_pens(columns, len(keys), self.colours)
        drawing.add_outlines(
            shown.outlines, pens, map(Tag, keys, map(str, columns["id"]), _tips(columns, self.decimals))
        )
        for at in np.flatnonzero(np.isin(columns["id"], shown.wanted) & columns["odd"]).tolist():
            place = row["image"], row["page"], int(columns["id"][at])
            evidence = self.evidence[place]
            heading = f"{columns['name'][at] or 'Object'} {place[2]}" + f" in {title}" * (
                len(self.titles) > 1
            )
            view.odd_cards[place] = odd_card(evidence, heading, keys[at], picture)
            mark_place(drawing, evidence)
        view.tiles.extend(
            _tile(shown, at, pens[at], key, picture, self.decimals["length"])
            for at, key in enumerate(keys)
            if key in self.gallery
        )
        return view


def picture_key(index: int) -> str:
    return f"p{index}"


def object_keys(shown: Shown) -> list[str]:
    return [f"{shown.index}:{number}" for number in shown.columns.get("id", ())]


def gallery_choice(shown: Sequence[Shown], counts: Counter[str]) -> set[str]:
    """The keys of a few objects of each common name, spread evenly from the shortest to the longest."""
    members: dict[str, list[tuple[float, str]]] = {name: [] for name, _ in counts.most_common(_MOST_NAMES)}
    for each in shown:
        for at, key in enumerate(object_keys(each)):
            members.get(each.columns["name"][at], []).append((each.columns["length"][at], key))
    most = min(_TILES_OF_A_NAME, _MOST_TILES // max(len(members), 1))
    return {group[at][1] for group in map(sorted, members.values()) for at in spread_over(len(group), most)}


def _tips(columns: Mapping[str, Array], decimals: Mapping[str, int]) -> list[str]:
    shown = [columns[name].tolist() for name in ("id", "name", "length", "width", "unit")]
    failures = columns.get("fail_reason", columns["odd_reason"])
    shown.append(np.where(failures == "", columns["odd_reason"], failures).tolist())
    return [
        f"{name or 'Object'} {number} · {fixed(length, decimals['length'])} \N{MULTIPLICATION SIGN} "
        f"{fixed(width, decimals['width'])} {unit}" + f" · {reason}" * bool(reason)
        for number, name, length, width, unit, reason in zip(*shown, strict=True)
    ]


def _tile(shown: Shown, at: int, pen: Pen, key: str, picture: Picture | None, decimals: int) -> Tile:
    name, length, number, unit, odd = (
        shown.columns[each][at] for each in ("name", "length", "id", "unit", "odd")
    )
    drawing = Drawing.around(shown.outlines.points[at], f"{name or 'Object'} {number}")
    if picture is not None:
        drawing.add_backdrop(Backdrop.of(picture, drawing.pixel_box, pixels=_TILE_PIXELS))
    drawing.add_outlines(
        lighten(shown.outlines.part(at, at + 1), _TILE_POINTS), pen._replace(fill=0, width=1.25)
    )
    return Tile(name, length, drawing, number, f"{fixed(length, decimals)} {unit}", key, odd)
