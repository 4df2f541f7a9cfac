"""An object's pixels, cut out of its picture and freed of the light."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from PIL import Image

from shapesight.core.errors import InputError
from shapesight.core.outlines import Outlines
from shapesight.core.picture import Picture
from shapesight.core.runs import paint, rasterise
from shapesight.core.shape import Shape
from shapesight.core.types import Bools, Box, Floats
from shapesight.filters.smoothing import smooth
from shapesight.odd.description import pixel_of
from shapesight.odd.photo import Photo

_AREA, _EXTENT = 128**2, 1024  # The most pixels that a crop spends on the object, and along it.
_MARGIN = 12
_RIM = 4  # Pixels beyond the outline that still count, in case it misses a bright edge or a fine tip.
_SHADING = 6.0  # What changes more slowly than a blur this wide is taken for light.


@dataclass(frozen=True, eq=False)
class Crop:
    """The part of a picture that holds one object, reduced if the object is large.

    Attributes
    ----------
    shape
        The outline, without the picture.
    pixels : (channels, rows, columns) float16
        In a range of 1. A silhouette has no channels.
    corner, step
        Where the first pixel lies on the picture, and how many of the picture's pixels one spans.
    photo
        The same part in colour and finer, for its embedding.
    """

    shape: Shape
    pixels: Floats
    corner: complex
    step: float
    photo: Photo | None = None

    @classmethod
    def of(cls, shape: Shape, others: Sequence[Shape] = (), *, photo: bool = False) -> Self:
        """``others`` are shapes on the same picture, which are kept out of the ``photo``."""
        points = np.concatenate(shape.rings)
        step = max(np.sqrt(area_of(shape) / _AREA), np.ptp(points, axis=0).max() / _EXTENT, pixel_of(shape))
        corner = np.floor(points.min(axis=0) / step - _MARGIN) * step
        width, height = np.ceil((points.max(axis=0) - corner) / step + _MARGIN).astype(int).tolist()
        pixels = np.empty((0, height, width), np.float16)
        if shape.picture is not None:
            values = _reduced(shape.picture, corner, step, (width, height))
            pixels = ((values - values.mean()) / (np.ptp(values) or 1)).astype(np.float16)
        coloured = Photo.around(shape, neighbours_of(shape, others)) if photo and shape.picture else None
        return cls(Shape(shape.rings, source=shape.source), pixels, complex(*corner), float(step), coloured)

    @property
    def area(self) -> float:
        return area_of(self.shape)

    def to_arrays(self) -> dict[str, Any]:
        place = np.array([self.corner.real, self.corner.imag, self.step])
        stored = {"rings": list(self.shape.rings), "pixels": self.pixels, "place": place}
        return stored | ({"photo": self.photo.to_arrays()} if self.photo else {})

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Any]) -> Self:
        try:
            rings = tuple(np.array(ring, np.float64) for ring in stored["rings"])
            pixels, (x, y, step) = np.array(stored["pixels"], np.float16), map(float, stored["place"])
            _, height, width = pixels.shape
            points = np.concatenate(rings) - (x, y)
            if not (
                all(ring.ndim == 2 and len(ring) >= 3 and ring.shape[1] == 2 for ring in rings)
                and 2 * _MARGIN <= min(height, width) <= max(height, width) <= 2 * _EXTENT
                and ((points > 0) & (points < (step * width, step * height))).all()
                and (np.ptp(points, axis=0).max() >= step / 2)
                and np.isfinite(pixels).all()
                and Shape(rings).outlines.ring_areas().sum() > 0
            ):
                raise ValueError("its outline and its pixels do not agree")
            photo = Photo.from_arrays(stored["photo"]) if "photo" in stored else None
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"a good example is damaged: {error}") from error
        return cls(Shape(rings), pixels, complex(x, y), step, photo)

    def layers(self, channels: int) -> Floats:
        """What is compared, as (layers, rows, columns), in units of the object's contrast.

        So the strength of the light does not count, nor do shadows, neighbours and specks around it.
        """
        if not channels or not len(self.pixels):
            return smooth(self._cover(self.shape.outlines), 1.0)[None]
        # Holes are filled, since the finder may take a highlight or a print for one.
        rings, areas = self.shape.rings, self.shape.outlines.ring_areas()
        cover = self._cover(
            Outlines.from_rings([[ring] for ring, area in zip(rings, areas, strict=True) if area > 0])
        )
        near = _grown(cover > 0, _RIM)
        pixels, around, inside = self.pixels.astype(np.float32), _grown(near, _RIM) & ~near, cover > 0.5
        if len(pixels) != channels:  # A grey photo among colour ones, or the other way round.
            pixels = pixels.mean(axis=0, keepdims=True).repeat(channels, axis=0)
        if not (around.any() and inside.any()):
            return np.zeros_like(pixels)
        values = pixels - np.median(pixels[:, around], axis=1)[:, None, None]
        contrast = np.sqrt(np.mean(values[:, inside] ** 2)) + np.float32(1e-9)
        detail = np.stack([smooth(layer, 1.0) - smooth(layer, _SHADING) for layer in values])
        return detail * (smooth(near, 1.0) / contrast)

    def _cover(self, outlines: Outlines) -> Floats:
        """The share of each pixel that the outlines cover."""
        _, height, width = self.pixels.shape
        points = (outlines.rings.values - (self.corner.real, self.corner.imag)) * (2 / self.step)
        fine = paint(rasterise(outlines.with_points(points)), (0, 0, 2 * width, 2 * height)).clip(0, 1)
        return (fine[::2, ::2] + fine[1::2, ::2] + fine[::2, 1::2] + fine[1::2, 1::2]).astype(np.float32) / 4


def area_of(shape: Shape) -> float:
    return float(abs(shape.outlines.ring_areas().sum()))


def box_of(shape: Shape, margin: float) -> Box:
    """A shape's bounding box, with a margin that is a share of its longer side."""
    points = np.concatenate(shape.rings)
    reach = 2 + margin * np.ptp(points, axis=0).max()
    x0, y0, x1, y1 = np.r_[points.min(axis=0) - reach, points.max(axis=0) + reach].astype(int).tolist()
    return x0, y0, x1, y1


def neighbours_of(shape: Shape, others: Sequence[Shape]) -> list[Shape]:
    """Those of the others that lie near a shape, and are neither the shape nor one of its pieces."""
    x0, y0, x1, y1 = box_of(shape, 0.2)
    apart = (other for other in others if not any(other.rings[0] is ring for ring in shape.rings))
    boxes = ((other, box_of(other, 0)) for other in apart)
    return [other for other, box in boxes if box[0] < x1 and box[1] < y1 and box[2] > x0 and box[3] > y0]


def _reduced(picture: Picture, corner: Floats, step: float, size: tuple[int, int]) -> Floats:
    """The picture from ``corner`` on, in pixels ``step`` wide. Past its edge, the edge is repeated."""
    low, high = np.floor(corner).astype(int), np.ceil(corner + np.multiply(size, step)).astype(int) + 1
    x0, y0, x1, y1 = picture.clip((*low, *high))
    values = np.nan_to_num(picture.window((x0, y0, x1, y1))[0].astype(np.float32), posinf=0, neginf=0)
    values = np.pad(values, [(y0 - low[1], high[1] - y1), (x0 - low[0], high[0] - x1), (0, 0)], "edge")
    box = (*(corner - low), *(corner - low + np.multiply(size, step)))
    channels = (Image.fromarray(np.ascontiguousarray(channel)) for channel in values.transpose(2, 0, 1))
    return np.array([channel.resize(size, Image.Resampling.BILINEAR, box) for channel in channels])


def _grown(mask: Bools, pixels: int) -> Bools:
    """The margin of a crop is empty, so nothing wraps round."""
    for axis in (0, 1) * pixels:
        mask = mask | np.roll(mask, 1, axis) | np.roll(mask, -1, axis)
    return mask
