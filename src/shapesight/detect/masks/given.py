"""Pictures that already say where their objects are: label images and masks."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.objects import Objects
from shapesight.core.outlines import Outlines
from shapesight.core.picture import Picture
from shapesight.core.pool import Mapper, map_ranges
from shapesight.core.ragged import Ragged
from shapesight.core.runs import connect, reading_order
from shapesight.core.tracing import mask_outlines, pixel_edges
from shapesight.core.types import Array, Bools
from shapesight.detect.candidates import Candidates
from shapesight.detect.detector import Detector, Instances
from shapesight.detect.settings import FindSettings
from shapesight.io.labels import bands, borders, picture_runs, read_label_image

if TYPE_CHECKING:
    from shapesight.io.annotations.base import Annotations


def outline_runs(runs: Ragged) -> Objects:
    """Objects that are exactly these pixels."""
    parts = map_ranges(
        lambda start, stop: mask_outlines(pixel_edges(runs.part(start, stop))), len(runs), least=500
    )
    return Objects(runs, Outlines.concat(parts))


class LabelDetector(Detector):
    """The objects of a label image; see ``io.labels``."""

    def detect(
        self, picture: Picture, settings: FindSettings, mapper: Mapper, marks: "Annotations | None" = None
    ) -> Instances:
        runs, labels, _ = read_label_image(picture, settings.polarity)
        order = reading_order(runs)
        return _exact(runs.take(order), label=labels[order])


class MaskDetector(Detector):
    """Each connected component of a two-valued picture is one object."""

    def detect(
        self, picture: Picture, settings: FindSettings, mapper: Mapper, marks: "Annotations | None" = None
    ) -> Instances:
        components = mask_runs(picture, settings.polarity)
        if components is None:
            raise InputError(f"{picture.name or 'the picture'}: has more than two values, so it is no mask")
        return exact_instances(components, bool(settings.split))


def is_mask(picture: Picture) -> bool:
    return _two_colours(picture) is not None


def exact_instances(components: Ragged, split: bool) -> Instances:
    """Connected components in reading order as objects, cut at their necks if asked."""
    if not split:
        return _exact(components)
    from shapesight.detect.split.declump import split_clumps

    runs, origins = split_clumps(components)
    order, was_cut = reading_order(runs), np.bincount(origins)[origins] > 1
    return _exact(runs.take(order), flags=np.where(was_cut[order], "split", "").astype(object))


def _exact(runs: Ragged, **columns: Array) -> Instances:
    level, score = np.zeros(len(runs), np.int8), np.ones(len(runs))
    return Instances(Candidates(runs, {"level": level, "score": score, **columns}))


def mask_runs(picture: Picture, polarity: str) -> Ragged | None:
    """The 8-connected objects of a picture with at most two values; None for any other picture."""
    colours = _two_colours(picture)
    if colours is None:
        return None
    if len(colours) < 2:
        return connect(np.empty((0, 3), np.int32))
    dark, bright = sorted(colours, key=lambda colour: colour.sum(dtype=np.float64))
    is_bright = polarity == "bright" or (polarity == "auto" and _holds_border(picture, dark, bright))
    foreground = bright if is_bright else dark
    return where_runs(picture, lambda values: _equal(values, foreground))


def where_runs(picture: Picture, test: Callable[[Array], Bools]) -> Ragged:
    """The 8-connected objects made of the valid pixels that pass ``test``."""
    return connect(picture_runs(picture, test)[0])


def _equal(values: Array, colour: Array) -> Bools:
    same = values[..., 0] == colour[0]
    for channel in range(1, len(colour)):
        same &= values[..., channel] == colour[channel]
    return same


def _two_colours(picture: Picture) -> list[Array] | None:
    """The picture's colours, unless it has more than two. A photo is turned away by its first rows."""
    colours: list[Array] = []
    for _, values, valid in bands(picture, first_rows=4):
        unseen = np.ones(values.shape[:2], bool) if valid is None else valid.copy()
        for colour in colours:
            unseen &= ~_equal(values, colour)
        while unseen.any():
            if len(colours) == 2:
                return None
            colours.append(values[np.unravel_index(unseen.argmax(), unseen.shape)])
            unseen &= ~_equal(values, colours[-1])
    return colours


def _holds_border(picture: Picture, dark: Array, bright: Array) -> bool:
    """Whether the dark value is the background: it holds the corners, or else the border."""
    votes = [(_equal(side, dark).astype(int) - _equal(side, bright)).ravel() for side, _ in borders(picture)]
    corners = sum(vote[0] + vote[-1] for vote in votes[:2])
    return bool(corners > 0 if corners else sum(vote.sum() for vote in votes) >= 0)
