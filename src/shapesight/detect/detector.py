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
        Each has a ``score`` from 0 to 1, and may have ``name``, ``label``, ``flags`` and ``embedding``.
        The outline of one that is ``trusted`` keeps close to it.
    planes
        The pixels against which the masks are refined to sub-pixel outlines. None if the masks are
        exact as they stand; they are then in the picture's own pixels and in reading order.
    height
        Where those outlines run; see ``HALFWAY``. At 0 they follow the masks.
    margin
        Pixels by which they then move outwards.
    """

    masks: Candidates
    planes: Planes | None = None
    height: float = HALFWAY
    margin: float = 0.0


class Detector(Protocol):
    """Segments a picture into instances. It must pickle, so that it can go to another process."""

    @property
    def names(self) -> tuple[str, ...]:
        """The classes that it gives, if any."""
        return ()

    @property
    def guided(self) -> bool:
        """Whether the user has shown it what to find, so that it is asked even about a mask."""
        return False

    def detect(
        self, picture: Picture, settings: FindSettings, mapper: Mapper, marks: "Annotations | None" = None
    ) -> Instances:
        """Find the objects. ``marks`` show some of them, and ``mapper`` spreads tiles over workers.

        The result must not depend on the mapper.
        """
