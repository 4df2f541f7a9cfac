"""The report of ``evaluate``: the figures, the confusion table, and the mistakes on their pictures."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

import numpy as np

from shapesight.core.errors import InputError, UsageError
from shapesight.core.picture import Picture
from shapesight.core.pool import imap
from shapesight.core.types import Floats, Ints
from shapesight.evaluation.comparison import FALSE_ALARM, HIT, IGNORED, MISS, WRONG_NAME, Evaluation
from shapesight.io.annotations.base import CORNERS
from shapesight.io.guards import PathLike
from shapesight.report.backdrop import Backdrop
from shapesight.report.drawing import AMBER, GREEN, GREY, PALETTE, RED, Drawing, Pen, Tag
from shapesight.report.overview import MOST_PICTURES, overview, spread_over
from shapesight.report.page import write_page
from shapesight.report.table import Table, short_paths

_COLOURS = {HIT: GREEN, MISS: AMBER, FALSE_ALARM: RED, WRONG_NAME: PALETTE[3], IGNORED: GREY}
_GALLERIES = {MISS: "Misses", FALSE_ALARM: "False alarms", WRONG_NAME: "Wrong names"}
_MOST_ROWS, _MOST_CARDS, _LONGEST_TITLE = 20_000, 48, 32
_POINT_REACH = 3  # A missed point is drawn as a box that reaches so many pixels from it.
_NEAR = 0.1  # From this overlap on, a mistake is a box of the wrong size more than a wrong place.


class _Card(NamedTuple):
    drawing: Drawing
    title: str
    text: str
    key: str


def write_report(evaluation: Evaluation, path: PathLike) -> None:
    """Write the page. Where there is too much to show, mistakes come first and the page says so."""
    view = _PictureMistakes(evaluation)
    files = [
        list(pages) for _, pages in groupby(sorted(view.shown), lambda index: evaluation.pages[index][0])
    ]
    drawings, cards = {}, {}
    for file_drawings, file_cards in imap(view.draw_file, files):
        drawings.update(file_drawings)
        cards.update(file_cards)
    notes = list(evaluation.remarks)
    if len(view.rows) < len(view.outcomes) or len(drawings) < len(evaluation.pages):
        notes.append(
            f"The figures count everything. Shown are {len(view.rows):,} of {len(view.outcomes):,} rows of"
            f" evaluation.csv, on the {len(drawings):,} pictures with the most mistakes."
        )
    if unread := [drawing.title for drawing in drawings.values() if not drawing.backdrops]:
        notes.append(
            f"{len(unread):,} of the pictures, such as {unread[0]}, could not be read and are left blank."
            " They may have been moved since the scan."
        )
    galleries = [
        (title, evaluation.count(outcome), [cards[row] for row in view.featured[outcome]])
        for outcome, title in _GALLERIES.items()
    ]
    write_page(
        path,
        "evaluation.html",
        evaluation=evaluation,
        figures=list(_figures(evaluation)),
        notes=notes,
        drawings=[drawings[index] for index in view.shown],
        table=view.table(),
        colours={outcome: colour for outcome, colour in _COLOURS.items() if evaluation.count(outcome)},
        confusion=Table(evaluation.confusion),
        galleries=galleries,
    )


def _figures(evaluation: Evaluation) -> Iterator[tuple[str, str | int, bool]]:
    """The headline figures, and whether each is shown in red."""
    shares = {
        "F1": evaluation.f1,
        "Detection probability": evaluation.detection_probability,
        "Precision": evaluation.precision,
        "F1 with names": evaluation.f1_named,
    }
    yield from ((label, f"{share:.3f}", False) for label, share in shares.items() if not np.isnan(share))
    for outcome, title in _GALLERIES.items():
        if outcome != WRONG_NAME or evaluation.named:
            yield title, evaluation.count(outcome), evaluation.count(outcome) > 0


class _PictureMistakes:
    """The part of an evaluation that fits on a page.

    Attributes
    ----------
    shown
        Places in ``evaluation.pages``, those with the most mistakes first.
    rows, featured
        The rows that are drawn and listed, and for each kind of mistake those that get a card.
    """

    def __init__(self, evaluation: Evaluation) -> None:
        self.pages, self.columns, self.read = evaluation.pages, evaluation.columns, evaluation.read
        self.titles = short_paths([image for image, _, _ in self.pages])
        self.outcomes = self.columns["outcome"]
        self.found, self.true = (
            np.column_stack([self.columns[f"{side}{key}"] for key in CORNERS]) for side in ("", "true_")
        )
        places = {page[:2]: index for index, page in enumerate(self.pages)}
        self.page_of = np.array(
            [places[key] for key in zip(self.columns["image"], self.columns["page"], strict=True)], int
        )
        right = (self.outcomes == HIT) | (self.outcomes == IGNORED)
        mistakes = np.bincount(self.page_of[~right], minlength=len(self.pages))
        self.shown: list[int] = np.argsort(-mistakes, kind="stable")[:MOST_PICTURES].tolist()
        rows = np.flatnonzero(np.isin(self.page_of, self.shown))
        self.rows = rows[np.lexsort((-mistakes[self.page_of[rows]], right[rows]))][:_MOST_ROWS]
        kinds = {outcome: self.rows[self.outcomes[self.rows] == outcome] for outcome in _GALLERIES}
        self.featured = {
            outcome: rows[spread_over(len(rows), _MOST_CARDS)] for outcome, rows in kinds.items()
        }

    def table(self) -> Table:
        rows, titles = self.rows, np.array(list(map(self._title, range(len(self.pages)))), object)
        columns = {key: self.columns[key][rows] for key in ("outcome", "true_name", "name", "id", "overlap")}
        used = {key: column for key, column in columns.items() if not len(rows) or (column != "").any()}
        return Table(used | {"picture": titles[self.page_of[rows]]}, list(map(str, rows)), _COLOURS)

    def draw_file(self, indices: Sequence[int]) -> tuple[dict[int, Drawing], dict[int, _Card]]:
        """The drawings of these pages of one file, and the cards of their featured rows."""
        drawings, cards = {}, {}
        for index, picture in self._pictures(indices):
            rows = self.rows[self.page_of[self.rows] == index]
            drawings[index] = drawing = Drawing((0, 0, *self.pages[index][2]), self._title(index))
            if picture is not None:
                drawing.add_backdrop(overview(picture, len(self.shown)))
            pens = [self._pen(row, bold=self.outcomes[row] != HIT) for row in rows]
            tags = [Tag(str(row), tip=f"{self.outcomes[row]}: {self._describe(row)}") for row in rows]
            drawing.add_boxes(self._boxes(rows), pens, tags)
            for row in np.intersect1d(rows, np.concatenate(list(self.featured.values()))):
                cards[row] = self._card(row, rows, picture)
        return drawings, cards

    def _pictures(self, indices: Sequence[int]) -> Iterator[tuple[int, Picture | None]]:
        waiting = {self.pages[index][1]: index for index in indices}
        with suppress(InputError, UsageError):
            for picture in self.read(self.pages[indices[0]][0]):
                if picture.page in waiting:
                    yield waiting.pop(picture.page), picture
                if not waiting:
                    break
        yield from ((index, None) for index in waiting.values())

    def _card(self, row: int, others: Ints, picture: Picture | None) -> _Card:
        box = self._boxes(np.array([row]))[0]
        reach = max(0.5 * (box[2:] - box[:2]).max(), 6)
        drawing = Drawing.around(np.array([box[:2] - reach / 2, box[2:] + reach / 2]))
        if picture is not None:
            drawing.add_backdrop(Backdrop.of(picture, drawing.pixel_box, pixels=30_000))
        near = self._boxes(others)
        meets = ((near[:, :2] < box[2:]) & (near[:, 2:] > box[:2])).all(axis=1)
        rows = np.append(others[meets & (others != row)], row)
        drawing.add_boxes(self._boxes(rows), [self._pen(each, bold=each == row) for each in rows])
        title = self._title(self.page_of[row])
        short = title if len(title) <= _LONGEST_TITLE else f"{title[:8]}…{title[-10:]}"
        overlap = self.columns["overlap"][row]
        text = f"overlap {overlap:.2f} in {short}" if overlap >= _NEAR else short
        return _Card(drawing, self._describe(row), text, str(row))

    def _boxes(self, rows: Ints) -> Floats:
        boxes = np.where(np.isnan(self.found[rows]), self.true[rows], self.found[rows])
        is_point = (boxes[:, :2] == boxes[:, 2:]).all(axis=1, keepdims=True)
        return boxes + is_point * _POINT_REACH * np.array([-1, -1, 1, 1])

    def _pen(self, row: int, *, bold: bool) -> Pen:
        return Pen(_COLOURS[self.outcomes[row]], width=2 if bold else 0.9, dashed=self.outcomes[row] == MISS)

    def _describe(self, row: int) -> str:
        true, name = self.columns["true_name"][row], self.columns["name"][row]
        if self.outcomes[row] == WRONG_NAME:
            return f"{true} named {name or 'nothing'}"
        return true or name or "object"

    def _title(self, index: int) -> str:
        page = self.pages[index][1]
        return f"{self.titles[index]}, page {page}" if page else self.titles[index]
