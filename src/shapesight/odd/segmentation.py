"""The parts in a photo, found in one way for good examples and for what is compared with them."""

from dataclasses import dataclass, replace

import numpy as np

from shapesight.core.picture import Picture
from shapesight.core.runs import areas, boxes
from shapesight.core.shape import Shape
from shapesight.core.types import Array
from shapesight.detect.threshold.foreground import foreground_objects
from shapesight.filters.edges import edge_strength
from shapesight.filters.smoothing import smooth
from shapesight.odd.crop import area_of
from shapesight.odd.photo import Photo

DIRT = 0.25
"""Anything below this share of a part's area is not a part."""

WHOLE = 0.9
"""A part that the border cuts can be judged if it has this share of a good one's area."""

_GRAZING = 0.15  # The share of an outline that may run along the border.
_FRAGMENT = 0.7  # A piece below this share of a part's area may have broken off its neighbour.
_CRUMB = 0.05  # And one below this share is dirt, wherever it lies.
_CLUTTER = 1 / 3  # What the border cuts may be this large, as a share of the parts.
_FILLS = 0.4  # Parts that cover more of an untidy background leave too little of it to go by.
_STRAY_EDGES = 0.15  # Edges away from every piece, as a share of those at the pieces.


@dataclass(frozen=True, eq=False)
class Segmentation:
    """What stands out from a photo's background.

    Attributes
    ----------
    pieces
        Largest first.
    areas, cut
        Of each piece: its pixels, and whether the border cuts it.
    plain
        Whether the background is plain all round, so that the outlines can be trusted.
    """

    pieces: list[Shape]
    areas: Array
    cut: Array
    plain: bool

    @classmethod
    def of(cls, picture: Picture) -> "Segmentation":
        if picture.alpha and (shape := _opaque_part(picture)) is not None:
            return cls([shape], np.array([area_of(shape)]), np.zeros(1, bool), True)
        objects = foreground_objects(picture)
        if objects is None:
            return _in_margin(picture)
        return cls._sorted(list(objects), areas(objects.runs), objects.flagged("border"), True)

    @classmethod
    def _sorted(cls, pieces: list[Shape], sizes: Array, cut: Array, plain: bool) -> "Segmentation":
        order = np.argsort(-sizes, kind="stable")
        return cls([pieces[row] for row in order], sizes[order], cut[order], plain)

    def whole_parts(self) -> list[Shape]:
        """The pieces that are neither cut nor dirt."""
        least = DIRT * self.areas[~self.cut].max(initial=0)
        return [self.pieces[row] for row in np.flatnonzero(~self.cut & (self.areas >= least))]

    def solid_pieces(self) -> list[Shape]:
        """The pieces that are not dirt, cut or not."""
        least = DIRT * self.areas[~self.cut].max(initial=0)
        return [self.pieces[row] for row in np.flatnonzero(self.areas >= least)]

    def parts(self, area: float) -> list[Shape]:
        """The parts, given the area of the smallest sound one. Fragments are joined, and dirt is left out.

        A piece that the border cuts counts if it is about as large as that, and only grazes the border.
        """
        usable = ~self.cut & (self.areas > _CRUMB * area)
        for row in np.flatnonzero(self.cut & (self.areas > WHOLE * area)):
            usable[row] = _on_border(self.pieces[row]) < _GRAZING
        groups: list[list[Shape]] = []
        for row in np.flatnonzero(usable):
            piece = self.pieces[row]
            near = (group for group in groups if _gap(piece, group[0]) < 0.2 * area**0.5)
            group = next(near, None) if self.areas[row] < _FRAGMENT * area else None
            if group is None:
                groups.append([piece])
            else:
                group.append(piece)
        joined = [replace(group[0], rings=sum((piece.rings for piece in group), ())) for group in groups]
        return [part for part in joined if area_of(part) >= DIRT * area]

    def is_clear(self, photo: Photo) -> bool:
        """Whether the whole parts are all that the photo shows."""
        parts = self.whole_parts()
        if not parts or self.areas[self.cut].sum() > _CLUTTER * sum(map(area_of, parts)):
            return False
        if not self.plain and sum(map(area_of, parts)) > _FILLS * photo.size.real * photo.size.imag:
            return False
        edges = np.max([edge_strength(smooth(plane, 1.5)) for plane in photo.rgb.transpose(2, 0, 1)], axis=0)
        near = photo.cover(self.pieces, 4 + 0.06 * area_of(parts[0]) ** 0.5 / photo.step)
        strong = edges > 0.25 * np.quantile(edges[near], 0.98)
        return bool(strong[~near].sum() < _STRAY_EDGES * strong[near].sum())


def frame_shape(picture: Picture) -> Shape:
    """The whole picture as one shape."""
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float) * (picture.width, picture.height)
    return Shape((corners,), picture, picture.name)


def _opaque_part(picture: Picture) -> Shape | None:
    valid = picture.window(picture.box)[1]
    if valid is None or not valid.any() or valid[[0, -1]].mean() >= 0.5:
        return None
    return replace(Shape.from_mask(valid, source=picture.name), picture=picture)


def _in_margin(picture: Picture) -> Segmentation:
    """The pieces on an untidy background, found by giving the photo a margin of its border's usual colour."""
    photo = Photo.of(picture)
    rgb, margin = photo.rgb, 8 + max(photo.rgb.shape) // 20
    padded = np.empty((rgb.shape[0] + 2 * margin, rgb.shape[1] + 2 * margin, 3), np.uint8)
    padded[:] = np.median(np.concatenate([rgb[0], rgb[-1], rgb[:, 0], rgb[:, -1]]), axis=0)
    padded[margin:-margin, margin:-margin] = rgb
    objects = foreground_objects(Picture(padded))
    if objects is None:
        return Segmentation([], np.zeros(0), np.zeros(0, bool), False)
    bounds = boxes(objects.runs) - margin
    cut = (bounds[:, :2] <= 1).any(axis=1) | (bounds[:, 2:] >= np.subtract(rgb.shape[1::-1], 1)).any(axis=1)
    outlines = objects.outlines.with_points((objects.outlines.rings.values - margin) * photo.step)
    pieces = [Shape(tuple(outlines[row]), picture, picture.name) for row in range(len(objects))]
    return Segmentation._sorted(pieces, areas(objects.runs) * photo.step**2, cut, False)


def _on_border(shape: Shape) -> float:
    assert shape.picture is not None
    ring = max(shape.rings, key=len)
    return float((np.minimum(ring, shape.picture.box[2:] - ring).min(axis=1) < 2).mean())


def _gap(first: Shape, second: Shape) -> float:
    a, b = (max(shape.rings, key=len) for shape in (first, second))
    a, b = (ring[:: max(1, len(ring) // 100)] for ring in (a, b))
    return float(np.linalg.norm(a[:, None] - b, axis=2).min())
