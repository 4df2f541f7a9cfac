"""Annotated pictures, and the parts of them that teaching has time to look at."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PIL import Image

from shapesight.core.picture import Picture
from shapesight.core.pool import imap
from shapesight.core.types import Floats
from shapesight.detect.image.planes import Planes
from shapesight.detect.image.tiles import centred_in
from shapesight.detect.image.usable import usable_area
from shapesight.detect.propose.pyramid import Pyramid, PyramidTile
from shapesight.detect.threshold.first_pass import FirstPass, first_pass
from shapesight.io.annotations.base import Annotations

_MOST_PIXELS = 16_000_000  # Over all the levels that are searched.
_AMPLE_PIXELS, _AMPLE_OBJECTS = 7_000_000, 3000  # Resized copies are added until there is this much.
_FACTORS = 0.7, 0.45, 1.35
_BEST_SEEN = 44  # Pixels across: a finer level adds cost and no better candidate.


@dataclass(frozen=True, eq=False)
class AnnotatedPicture:
    """A way to open a picture, and what it holds."""

    open: Callable[[], Picture]
    annotations: Annotations


@dataclass(frozen=True, eq=False)
class TrainingPicture:
    """The tiles of one picture, or of a resized copy of it, and the annotations that they cover.

    ``first`` is kept only for a picture at its own size.
    """

    source: int
    annotations: Annotations
    tiles: list[PyramidTile]
    first: FirstPass | None


def longer_sides(boxes: Floats) -> Floats:
    return (boxes[:, 2:] - boxes[:, :2]).max(axis=1)


def size_range(sources: Sequence[AnnotatedPicture]) -> tuple[tuple[float, float], tuple[int, int]]:
    """The sides and the levels to search. The fewer objects there are, the less they say of the others."""
    sides = np.concatenate([longer_sides(source.annotations.boxes) for source in sources])
    doubt = 1.7 + 8 / np.sqrt(len(sides))
    small, large = np.quantile(sides, 0.03), sides.max()
    finest = max(0, int(np.ceil(np.log2(small / _BEST_SEEN))))
    coarsest = max(finest, int(np.log2(max(large * doubt / 32, 1))))
    return (float(sides.min() / doubt), float(large * doubt)), (finest, coarsest)


def prepare_pages(sources: Sequence[AnnotatedPicture], levels: tuple[int, int]) -> list[TrainingPicture]:
    """As many pictures as there is time for, spread over the list; then resized copies if they are few."""
    order = np.argsort(np.arange(len(sources)) * 0.618034 % 1, kind="stable").tolist()
    share = _MOST_PIXELS / min(len(sources), 20)
    pages, pixels = [], 0.0
    for page in imap(
        lambda index: _page(index, sources[index].open(), sources[index].annotations, levels, share), order
    ):
        pages.append(page)
        pixels += sum(tile.pixels for tile in page.tiles)
        if pixels > _MOST_PIXELS:
            break
    originals, each = list(pages), pixels
    objects = sum(len(page.annotations.boxes) for page in pages)
    for copies, factor in enumerate(_FACTORS, 1):
        pixels += each * factor**2
        if pixels > _AMPLE_PIXELS or objects * copies > _AMPLE_OBJECTS:
            break
        pages += imap(partial(_resized, factor, levels, share), originals)
    return pages


def _page(
    index: int, picture: Picture, annotations: Annotations, levels: tuple[int, int], share: float
) -> TrainingPicture:
    first = first_pass(Planes.of(usable_area(picture), None), map)
    pyramid = Pyramid(first.planes, first.tone, map)
    used = [level for level in pyramid.levels if levels[0] <= level <= levels[1]] or [pyramid.levels[0]]
    finest = pyramid.tiles(used[-1])
    # Of a picture too large, take the tiles with the most objects, and ignore the rest.
    boxes = np.array([tile.core for tile in finest]) << used[-1]
    counts = np.array([centred_in(annotations.boxes, box).sum() for box in boxes])
    order = np.argsort(-counts, kind="stable")
    taken = 1 + np.count_nonzero(np.cumsum([finest[row].pixels for row in order])[1:] <= 2 * share)
    seen = np.any([centred_in(annotations.boxes, box) for box in boxes[order[:taken]]], axis=0)
    if taken < len(finest):
        names = None if annotations.names is None else annotations.names[seen]
        annotations = Annotations(
            annotations.boxes[seen],
            names,
            np.vstack([annotations.ignore, boxes[order[taken:]], annotations.boxes[~seen]]),
        )
    tiles = [finest[row] for row in order[:taken]]
    for level in used[:-1]:
        cores = boxes[order[:taken]] >> level
        tiles += [tile for tile in pyramid.tiles(level) if centred_in(cores, tile.core).any()]
    return TrainingPicture(index, annotations, tiles, first)


def _resized(factor: float, levels: tuple[int, int], share: float, page: TrainingPicture) -> TrainingPicture:
    picture, annotations = page.first.planes.picture if page.first else None, page.annotations
    assert picture is not None
    values, valid = picture.window(picture.box)
    size = max(1, round(picture.width * factor)), max(1, round(picture.height * factor))
    channels = (
        values.astype(np.float32) if valid is None else np.where(valid[..., None], values, np.float32("nan"))
    )
    planes = [
        Image.fromarray(np.float32(each)).resize(size, Image.Resampling.BILINEAR)
        for each in channels.T.swapaxes(1, 2)
    ]
    pixels = np.dstack([np.asarray(plane) for plane in planes])
    if valid is None and values.dtype.kind in "iu":
        pixels = pixels.round().astype(values.dtype)
    annotations = Annotations(annotations.boxes * factor, annotations.names, annotations.ignore * factor)
    return replace(_page(page.source, Picture(pixels), annotations, levels, share), first=None)
