"""Objects beyond a threshold that the user gives."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from shapesight.core.picture import Picture, grey
from shapesight.core.pool import Mapper
from shapesight.core.ragged import Ragged
from shapesight.core.runs import areas
from shapesight.detect.detector import Detector, Instances
from shapesight.detect.image.planes import Planes
from shapesight.detect.masks.given import exact_instances, where_runs
from shapesight.detect.settings import FindSettings

if TYPE_CHECKING:
    from shapesight.io.annotations.base import Annotations


@dataclass(frozen=True)
class ThresholdDetector(Detector):
    """Each connected component of the pixels beyond ``threshold`` is one object."""

    threshold: float

    def detect(
        self, picture: Picture, settings: FindSettings, mapper: Mapper, marks: "Annotations | None" = None
    ) -> Instances:
        components = _beyond(Planes.of(picture, settings.channel), self.threshold, settings.polarity)
        return exact_instances(components, bool(settings.split))


def _beyond(planes: Planes, threshold: float, polarity: str) -> Ragged:
    """The objects past the user's threshold. Unless told, they lie on the side that has fewer pixels."""

    def side(bright: bool) -> Ragged:
        compare = np.greater if bright else np.less
        return where_runs(planes.picture, lambda values: compare(grey(planes.chosen(values)), threshold))

    if polarity != "auto":
        return side(polarity == "bright")
    return min(side(True), side(False), key=lambda runs: areas(runs).sum())
