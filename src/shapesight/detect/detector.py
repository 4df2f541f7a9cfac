"""The one seam for finding: a detector takes a picture and optional marks, and gives masks and scores."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from shapesight.core.picture import Picture
from shapesight.core.pool import Mapper
from shapesight.detect.candidates import Candidates
from shapesight.detect.image.planes import Planes
from shapesight.detect.settings import FindSettings

if TYPE_CHECKING:
    from shapesight.io.annotations.base import Annotations

HALFWAY = 0.5
"""Where an outline usually runs, between the background's level, 0, and the object's, 1."""


@dataclass(frozen=True, eq=False)
class Instances:
    """The objects that a detector found, as masks.

    Attributes
    ----------
    masks
        Each has a ``score`` from 0 to 1, and may have a ``name``, a ``label`` and ``flags``.
    planes
        The pixels against which the masks are refined to sub-pixel outlines. None if the masks are
        exact as they stand; they are then in the picture's own pixels and in reading order.
    height
        Where those outlines run; see ``HALFWAY``. At 0 they follow the masks.
    """

    masks: Candidates
    planes: Planes | None = None
    height: float = HALFWAY


class Detector(Protocol):
    """Segments a picture into instances. It must pickle, so that it can go to another process."""

    def detect(
        self, picture: Picture, settings: FindSettings, mapper: Mapper, marks: "Annotations | None" = None
    ) -> Instances:
        """Find the objects. ``marks`` show some of them, and ``mapper`` spreads tiles over workers.

        The result must not depend on the mapper.
        """
