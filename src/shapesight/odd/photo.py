"""Photos in 8-bit colour, and the views of them that are embedded."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from PIL import Image, ImageDraw

from shapesight.core.picture import Picture
from shapesight.core.shape import Shape
from shapesight.core.types import Array, Bools, Box, Floats
from shapesight.filters.smoothing import smooth
from shapesight.geometry.pose import as_complex, as_points
from shapesight.odd.pose import Pose
from shapesight.pretrained.rgb import as_rgb

PATCH = 14
"""The side of the network's patches, in a view's pixels."""

_PIXELS = 640**2  # Of a stored photo.
_PATCHES, _FEWEST_PATCHES = 32**2, 8**2  # Of a view.
_ENLARGEMENT = 2.0
_EDGE = 0.7  # Patches beyond an outline that still show it.
_RIM = 0.04  # What lies this near a part, as a share of its size, counts with it.


@dataclass(frozen=True, eq=False)
class View:
    """A picture whose sides are multiples of ``PATCH``.

    Attributes
    ----------
    pose
        Takes a column and a row of patches, counted from the view's corner, to the picture's pixels.
    counted : (rows, columns) of bool
        The patches that can be odd.
    """

    rgb: Array
    pose: Pose
    counted: Bools


@dataclass(frozen=True, eq=False)
class Photo:
    """A picture or a part of it, reduced if it is large.

    Attributes
    ----------
    rgb : (rows, columns, 3) uint8
    corner, step
        Where the first pixel lies on the picture, and how many of the picture's pixels one spans.
    """

    rgb: Array
    corner: complex
    step: float

    @classmethod
    def of(cls, picture: Picture, box: Box | None = None) -> Self:
        box = picture.clip(box or picture.box)
        image = Image.fromarray(as_rgb(*picture.window(box)))
        step = max(1.0, (image.width * image.height / _PIXELS) ** 0.5)
        size = max(1, round(image.width / step)), max(1, round(image.height / step))
        return cls(np.asarray(image.resize(size, reducing_gap=3)), complex(*box[:2]), step)

    @classmethod
    def around(cls, shape: Shape, neighbours: Sequence[Shape] = ()) -> Self:
        """A shape's part of its picture, with its neighbours painted over in the background's colour."""
        assert shape.picture is not None
        points = np.concatenate(shape.rings)
        margin = 8 + 3 * _RIM * np.ptp(points, axis=0).max()
        photo = cls.of(shape.picture, (*(points.min(axis=0) - margin), *(points.max(axis=0) + margin)))
        if not neighbours:
            return photo
        own, others = photo.cover([shape], 0), photo.cover(neighbours, 2)
        rgb = np.where((others & ~own)[..., None], _median(photo.rgb, ~(own | others)), photo.rgb)
        return cls(rgb, photo.corner, photo.step)

    @property
    def size(self) -> complex:
        """The width and the height, in the picture's pixels."""
        return complex(self.rgb.shape[1], self.rgb.shape[0]) * self.step

    @cached_property
    def contrast(self) -> int:
        """The range of its values, noise apart."""
        return int(np.ptp(np.asarray(Image.fromarray(self.rgb).reduce(4)), axis=(0, 1)).max())

    def whole(self) -> View:
        patch = patch_size(self.size)
        columns, rows = (
            int(np.clip(round(side / patch), 2, 128)) for side in (self.size.real, self.size.imag)
        )
        rgb = np.asarray(Image.fromarray(self.rgb).resize((PATCH * columns, PATCH * rows)))
        pose = Pose(self.corner, self.size.real / columns, 1j * self.size.imag / rows)
        return View(rgb, pose, np.ones((rows, columns), bool))

    def posed(
        self, pose: Pose, size: tuple[int, int], shape: Shape, usual: Array | None, hidden: Sequence[Shape]
    ) -> View:
        """A part on a blank background, in ``size`` columns and rows of patches.

        What lies in or near its outline or the ``usual`` one, which is in patches, is kept and counted.
        With no usual outline, its convex hull serves. Patches beside ``hidden`` shapes are not counted.
        """
        background = _median(self.rgb, self.cover([shape], 12) & ~self.cover([shape], 3))
        image, pixel = Image.fromarray(self.rgb), abs(pose.across) / PATCH
        if pixel > 1.2 * self.step:  # A turn alone would alias.
            image = image.resize([max(1, round(side * self.step / pixel)) for side in image.size])
        factor, fine = image.width / self.size.real, (PATCH * size[0], PATCH * size[1])
        affine = pose.moved(1 / PATCH).rescaled(factor, -factor * self.corner).affine
        turned = image.transform(
            fine,
            Image.Transform.AFFINE,
            affine,
            Image.Resampling.BICUBIC,
            fillcolor=tuple(background.tolist()),
        )

        def cover(rings: Iterable[Array], reach: float) -> Bools:
            return _painted([PATCH * ring for ring in rings], fine, PATCH * reach)

        def centres(mask: Bools) -> Bools:
            return mask[PATCH // 2 :: PATCH, PATCH // 2 :: PATCH]

        own, rim = (
            [*map(pose.undo, _rings([shape]))],
            _EDGE if usual is None else max(_EDGE, _RIM * max(size)),
        )
        rings = [_hull(own) if usual is None else usual, *own]
        kept = smooth(cover(rings, rim + 0.5), 3.0)[..., None]
        rgb = np.rint(kept * np.asarray(turned) + (1 - kept) * background).clip(0, 255).astype(np.uint8)
        counted = centres(cover(rings, rim)) & ~centres(cover(map(pose.undo, _rings(hidden)), 1.5))
        return View(rgb, pose, counted)

    def to_arrays(self) -> dict[str, Any]:
        return {"rgb": self.rgb, "place": np.array([self.corner.real, self.corner.imag, self.step])}

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Any]) -> Self:
        """Raises ValueError if they are not a photo's."""
        rgb, (x, y, step) = np.asarray(stored["rgb"]), map(float, stored["place"])
        if rgb.dtype != np.uint8 or rgb.shape[2:] != (3,) or not 0 < rgb.size <= 6 * _PIXELS:
            raise ValueError("its photo is not one")
        if not (np.isfinite([x, y]).all() and 1 <= step < 1e6):
            raise ValueError("its photo has no place")
        return cls(rgb, complex(x, y), step)

    def cover(self, shapes: Sequence[Shape], reach: float) -> Bools:
        rings = [(ring - self.corner) / self.step for ring in _rings(shapes)]
        return _painted(rings, (self.rgb.shape[1], self.rgb.shape[0]), reach)


def patch_size(size: complex) -> float:
    """The side of a patch, in the picture's pixels, for a view of this width and height."""
    area = size.real * size.imag
    return float((area / np.clip(area * (_ENLARGEMENT / PATCH) ** 2, _FEWEST_PATCHES, _PATCHES)) ** 0.5)


def _rings(shapes: Iterable[Shape]) -> list[Array]:
    return [as_complex(ring) for shape in shapes for ring in shape.rings]


def _hull(rings: Sequence[Array]) -> Array:
    import shapely

    return as_complex(
        shapely.get_coordinates(shapely.multipoints(as_points(np.concatenate(rings))).convex_hull)
    )


def _painted(rings: Sequence[Array], size: tuple[int, int], reach: float) -> Bools:
    """The pixels inside the rings, holes too, or within ``reach`` of them."""
    image = Image.new("1", size)
    draw = ImageDraw.Draw(image)
    for ring in rings:
        points = as_points(ring[:: max(1, len(ring) // 200)]).tolist()
        draw.polygon([*map(tuple, points)], 1)
        if reach:
            draw.line([*map(tuple, points + points[:1])], 1, round(2 * reach))
            for x, y in points:
                draw.ellipse((x - reach, y - reach, x + reach, y + reach), 1)
    return np.asarray(image)


def _median(rgb: Array, where: Bools) -> Floats:
    sample = rgb[::2, ::2][where[::2, ::2]]
    return np.median(sample if len(sample) else rgb[0], axis=0).astype(np.uint8)
