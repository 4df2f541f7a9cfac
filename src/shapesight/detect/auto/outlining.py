"""Where a taught model's outlines run, as its annotations showed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapesight.core.pool import imap
from shapesight.core.ragged import Ragged
from shapesight.core.types import Array
from shapesight.detect.auto.pool import bare
from shapesight.detect.auto.search import Search
from shapesight.detect.detector import HALFWAY
from shapesight.detect.outline.bands import outline_all
from shapesight.detect.outline.speckle import lowered
from shapesight.geometry.boxes import match_boxes, pair_overlaps
from shapesight.io.annotations.base import CORNERS, Annotations

_HEIGHTS = HALFWAY, 0.3, 0.0
_CLEARLY = 0.005  # The gain in mean IoU that each step away from the halfway line must bring.
_MOST_MARGIN = 3.0


class OutlineStyle(NamedTuple):
    """The ``height`` and the ``margin`` of ``Instances``."""

    height: float = HALFWAY
    margin: float = 0.0


def learn_style(regions: Sequence[tuple[Search, Annotations, Ragged]]) -> OutlineStyle:
    """From each region's search, its objects, and the masks that were found there.

    Boxes choose only the height. People draw them loosely, so a margin is learnt from outlines alone.
    """

    def tried(height: float) -> tuple[float, float]:
        found, true, drawn, factors = (
            np.concatenate(each) for each in zip(*(_paired(*each, height) for each in regions), strict=True)
        )
        outward = np.array([-1, -1, 1, 1])
        gaps = ((true - found) * outward).mean(axis=1) * factors
        margin = float(np.median(gaps[drawn]).clip(-_MOST_MARGIN, _MOST_MARGIN)) if drawn.sum() >= 10 else 0.0
        margin *= abs(margin) > 0.25
        return float(pair_overlaps(found + margin / factors[:, None] * outward, true).sum()), margin

    fits, margins = zip(*imap(tried, _HEIGHTS), strict=True)
    count = sum(len(objects.boxes) for _, objects, _ in regions)
    best = int((np.array(fits) / max(count, 1) - _CLEARLY * np.arange(len(_HEIGHTS))).argmax())
    return OutlineStyle(_HEIGHTS[best], margins[best])


def _paired(search: Search, objects: Annotations, masks: Ragged, height: float) -> tuple[Array, ...]:
    """The boxes of the matched outlines and of their objects, which were outlined, and the pixel's size."""
    chosen = bare(masks, score=np.ones(len(masks)))
    outlined = outline_all(search.first.planes, chosen, lowered(height, search.first, chosen.boxes()))
    found = np.column_stack([outlined[name] for name in CORNERS])
    matches = match_boxes(found, objects.boxes, 0.4)
    rows = np.flatnonzero(matches >= 0)
    return (
        found[matches[rows]],
        objects.boxes[rows],
        objects.runs().sizes[rows] > 0,
        np.full(len(rows), 2.0**search.region.level),
    )
