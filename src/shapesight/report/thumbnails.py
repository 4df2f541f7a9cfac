"""Small pictures of photographed objects, for the reports of ``name`` and ``compare``."""

from collections.abc import Sequence

import numpy as np

from shapesight.core.picture import Picture
from shapesight.core.types import Floats
from shapesight.name.features import Features
from shapesight.report.backdrop import Backdrop
from shapesight.report.drawing import Drawing

_BYTES = 8000


def thumbnail(features: Features, row: int) -> Backdrop | None:
    """An object's crop, if it has one."""
    if features.crops is None or not features.photographed[row]:
        return None
    return Backdrop.of(Picture(np.ascontiguousarray(features.crops[row, ..., :3])), most_bytes=_BYTES)


def add_thumbnails(drawing: Drawing, thumbnails: Sequence[Backdrop | None], boxes: Floats) -> Drawing:
    """Put each that there is into its ``x0, y0, x1, y1``, which are rounded to whole units."""
    for each, (x0, y0, x1, y1) in zip(thumbnails, np.rint(boxes).astype(int).tolist(), strict=True):
        if each is not None:
            drawing.add_backdrop(each._replace(box=(x0, y0, x1, y1)))
    return drawing
