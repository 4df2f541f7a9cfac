"""Where the planes of a TIFF stack lie."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from shapesight.core.types import Ints


@dataclass(frozen=True, eq=False)
class Plane:
    """The tiles or strips of one or more channels.

    Attributes
    ----------
    page : tifffile.TiffPage
        Describes their layout.
    mask : tifffile.TiffPage, optional
        Zero where there is no data.
    """

    page: Any
    offsets: Ints
    counts: Ints
    mask: Any = None

    @classmethod
    def of(cls, page: Any, mask: Any = None) -> "Plane":
        """All the samples of a page or frame."""
        offsets, counts = (np.array(each, np.int64) for each in (page.dataoffsets, page.databytecounts))
        return cls(page.keyframe, offsets, counts, mask)

    def sample(self, index: int) -> "Plane":
        """One sample of a page that stores its samples apart."""
        offsets, counts = (
            each.reshape(self.page.shaped[0], -1)[index] for each in (self.offsets, self.counts)
        )
        return Plane(self.page, offsets, counts)
