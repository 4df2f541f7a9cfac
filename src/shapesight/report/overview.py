"""Sharing a page's room for pictures among a batch."""

import numpy as np

from shapesight.core.picture import Picture
from shapesight.report.backdrop import Backdrop

MOST_PICTURES = 100
_PAGE_PIXELS, _PAGE_BYTES = 100_000_000, 8_000_000
_USUAL_PIXELS, _MOST_PIXELS = 4_200_000, 17_000_000


def spread_over(count: int, most: int) -> list[int]:
    """At most ``most`` of ``count`` places, evenly spaced from the first to the last.

    >>> spread_over(9, 3), spread_over(2, 3)
    ([0, 4, 8], [0, 1])
    """
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()


def overview(picture: Picture, shown: int) -> Backdrop:
    """The whole of a picture, for a page that shows so many."""
    wanted = np.clip(picture.width * picture.height // 15, _USUAL_PIXELS, _MOST_PIXELS)
    return Backdrop.of(
        picture, pixels=min(int(wanted), _PAGE_PIXELS // shown), most_bytes=_PAGE_BYTES // shown
    )
