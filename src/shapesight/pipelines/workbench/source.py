"""One open picture, and the detector's answers about it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from threading import Lock

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.core.ragged import Ragged
from shapesight.core.scale import Scale
from shapesight.core.types import Floats
from shapesight.detect.auto.detector import AutoDetector
from shapesight.detect.auto.prepared import PreparedPicture, prepare
from shapesight.detect.classic import ClassicDetector
from shapesight.detect.masks.given import is_mask, outline_runs
from shapesight.io.annotations.base import Annotations
from shapesight.pipelines.scan.job import Job
from shapesight.pipelines.scan.scenes import scene_objects
from shapesight.pretrained import weights

_TEXTS = "image", "flags", "name"
_COLUMNS = "image", "page", "id", "x", "y", "x0", "y0", "x1", "y1", "score", "flags", "name"


class Source:
    """The picture is prepared for prompts on first need, which takes seconds; later answers are quick."""

    def __init__(self, job: Job, picture: Picture) -> None:
        self.job, self.picture = job, job.shown(picture)
        self._searched, self._scale = job.calibrated(picture)
        self._unmasked, self._lock = picture, Lock()
        self._prepared: PreparedPicture | None = None
        self._scanned: Objects | None = None

    @cached_property
    def _has_networks(self) -> bool:
        """The first to ask may wait for their download."""
        return self._wants_networks and weights.available()

    @property
    def _wants_networks(self) -> bool:
        return isinstance(self.job.detector, AutoDetector)

    @property
    def prepared(self) -> PreparedPicture:
        with self._lock:
            if self._prepared is None:
                detector = AutoDetector(self.job.model.detector, networks=self._has_networks)
                if isinstance(self.job.detector, AutoDetector):
                    detector = replace(detector, names=self.job.detector.names)
                settings = self.job.limited(self._scale, self._searched)
                self._prepared = prepare(self._searched, settings, detector)
            return self._prepared

    @cached_property
    def is_given(self) -> bool:
        """Whether the picture or the settings decide what its objects are, so that marks do not."""
        finding, model = self.job.finding, self.job.model
        is_taught = model.scorer is not None or model.library is not None
        return is_taught or finding.labels or finding.threshold is not None or is_mask(self._searched)

    @property
    def learns(self) -> bool:
        """Whether marks change what is found here at once. A very large picture waits for the final scan."""
        return not self.is_given and self.prepared.whole

    @property
    def remark(self) -> str:
        """What the user should know about the finds, once there are some."""
        if self._scanned is None:
            return ""
        if self.is_given:
            return "These objects come from a mask or from your options, so examples do not change them."
        if not self.learns:
            return "This picture is large for its objects, so your examples change it only when you finish."
        return f"The classic detector is used, because {weights.known_missing()}." * self._wants_networks

    def scale(self, by_hand: Scale | None) -> Scale:
        """A scale that was set by hand yields only to one that the settings give."""
        return self._scale if by_hand is None or self.job.calibration.is_given else by_hand

    def outline(self, box: Floats) -> Objects:
        """The one object at a point, which is a box of no size, or in a box."""
        return _plain(self.prepared.outline(box), self.picture)

    def find(
        self,
        marks: Annotations | None,
        others: Sequence[tuple["Source", Annotations]],
        min_score: float | None,
    ) -> Objects:
        """The objects that a scan would find, given these marks and those in other pictures."""
        if self.learns and (marks or others or self._has_networks):
            elsewhere = [(source.prepared, each) for source, each in others]
            return _plain(self.prepared.find(marks, min_score, elsewhere), self.picture)
        if self._scanned is None:
            self._scanned = _plain(self._scan(), self.picture)
        return self._scanned[self._scanned["score"] >= (min_score or 0)]

    def _scan(self) -> Objects:
        try:
            return scene_objects(self.job, self._unmasked)
        except weights.WeightsMissing:
            return scene_objects(replace(self.job, detector=ClassicDetector()), self._unmasked)


def no_objects() -> Objects:
    """A table with the columns of ``Source.find``, and no rows."""
    empty = outline_runs(Ragged(np.empty((0, 3), np.int32), np.zeros(1, np.int64)))
    columns = {name: np.empty(0, object if name in _TEXTS else float) for name in _COLUMNS}
    return replace(empty, columns=columns, subpixel=True)


def _plain(objects: Objects, picture: Picture) -> Objects:
    """With the same few columns whatever found them, and without the pixels, which may be let go."""
    count = len(objects)
    missing = {"image": np.full(count, picture.name, object), "page": np.full(count, picture.page)}
    missing |= {"id": np.arange(1, count + 1), "score": np.ones(count)}
    known = {name: np.full(count, "", object) for name in _TEXTS} | missing | dict(objects.columns)
    return replace(objects, columns={name: known[name] for name in _COLUMNS}, picture=None)
