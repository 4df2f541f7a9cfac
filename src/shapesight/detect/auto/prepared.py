"""A picture whose slow work is done, so that each click is answered at once."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from shapesight.core.blas import serial_blas
from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.core.pool import imap
from shapesight.core.runs import shift
from shapesight.core.types import Array, Floats
from shapesight.detect.auto.detector import AutoDetector
from shapesight.detect.auto.examples import Examples
from shapesight.detect.auto.exploring import closed_up, explore, level_for, wanted
from shapesight.detect.auto.marks import masks_of, sides_of
from shapesight.detect.auto.regions import read_region
from shapesight.detect.auto.scoring import Guide, class_names, score_region
from shapesight.detect.auto.search import Search
from shapesight.detect.auto.tiled import chosen
from shapesight.detect.candidates import Candidates
from shapesight.detect.classic import plain_instances
from shapesight.detect.detector import Instances
from shapesight.detect.finder import outlined
from shapesight.detect.image.planes import Planes
from shapesight.detect.image.tiles import widen
from shapesight.detect.image.usable import usable_area
from shapesight.detect.settings import FindSettings
from shapesight.detect.threshold.first_pass import first_pass
from shapesight.io.annotations.base import Annotations
from shapesight.pretrained.weights import WeightsMissing

_NEAR = 200  # Half the side of what is searched round a click in a large picture.


class PreparedPicture:
    """Made by ``prepare``. Its methods may be called from several threads.

    Attributes
    ----------
    whole
        Whether ``find`` covers the picture. In a large scene of small objects it sees only an overview.
    """

    def __init__(self, picture: Picture, settings: FindSettings, detector: AutoDetector) -> None:
        self._picture, self._settings, self._detector = picture, settings, detector
        self._planes = Planes.of(usable_area(picture), settings.channel)
        self._first, self._lock = first_pass(self._planes, imap), threading.Lock()
        self._plain = None if detector.guided else plain_instances(self._first, settings, imap)
        whole, best = explore(self._planes, settings, detector.guide(), None, detector.networks)
        self._overview, top = whole, whole.search.region.level
        self._level = level_for(best.size * 2**best.search.region.level, top) if best.size else top
        self._search, self.whole = closed_up(whole), self._level == top
        self._search.pool()

    @serial_blas()
    def outline(self, box: Sequence[float] | Floats) -> Objects:
        """The one object in a box ``x0, y0, x1, y1``, or under a click, which is a box of no size."""
        mark, search = Annotations(np.array([box], float)), self._search
        if not self.whole:
            search = self._search_near(mark)
        own = search.region.own(mark)
        with self._lock:
            runs = shift(masks_of(search, own, prompt=True), *search.region.corner)
        columns: dict[str, Array] = {
            "level": np.full(len(runs), search.region.level, np.int8),
            "score": np.ones(len(runs)),
        }
        return self._outlined(
            replace(self._detector, names=()).instances(Candidates(runs, columns), self._first)
        )

    @serial_blas()
    def find(
        self,
        marks: Annotations | None = None,
        min_score: float | None = None,
        others: Sequence[tuple["PreparedPicture", Annotations]] = (),
    ) -> Objects:
        """The objects like the ``marks`` here and those in ``others``; with no marks, those of a scan."""
        marks = marks if marks is not None and len(marks.boxes) else None
        examples = {
            (str(index), 0): other.examples(own)
            for index, (other, own) in enumerate(others)
            if len(own.boxes)
        }
        if self._plain is not None and marks is None and not examples:
            return self._outlined(self._plain)
        detector, region = replace(self._detector, examples=examples), self._search.region
        guide, own = detector.guide(), marks and region.own(marks)
        names = class_names([*guide.names, *(() if marks is None or marks.names is None else marks.names)])
        with self._lock:
            self._fit_to(own)
            masks = chosen(score_region(self._search, guide, own), region, min_score)
        return self._outlined(replace(detector, names=names).instances(masks, self._first))

    def examples(self, marks: Annotations) -> Examples:
        with self._lock:
            own = self._search.region.own(marks)
            self._fit_to(own)
            return score_region(self._search, Guide(), own).examples

    def _fit_to(self, marks: Annotations | None) -> None:
        """Look closer, once, if the marked objects are far smaller than the ones that were expected."""
        if (objects := wanted(marks)) is not None and not objects.is_point.all():
            self._search.close_up(1.5 * float(np.median(sides_of(objects.boxes[~objects.is_point]))) + 1)

    def _search_near(self, mark: Annotations) -> Search:
        level = max(self._level, level_for(max(sides_of(mark.boxes)[0] / 4, 1), self._search.region.level))
        x, y = (int(each) >> level for each in (mark.boxes[0, :2] + mark.boxes[0, 2:]) / 2)
        region = read_region(
            self._planes,
            level,
            widen((x, y, x, y), _NEAR, *self._planes.size(level)),
            self._search.region.span,
        )
        search = Search(region, self._settings, self._detector.networks)
        search.close_up(1, 1.0)
        return search

    def _outlined(self, found: Instances) -> Objects:
        return Objects.concat(list(outlined(found, self._picture, self._settings)))


@serial_blas()
def prepare(
    picture: Picture, settings: FindSettings, detector: AutoDetector | None = None
) -> PreparedPicture:
    """Search a picture, which takes seconds. By default the networks are used if their weights can be had."""
    if detector is None:
        with suppress(WeightsMissing):
            return PreparedPicture(picture, settings, AutoDetector())
    return PreparedPicture(picture, settings, detector or AutoDetector(networks=False))
