"""What oddness keeps of each object: a few hundred bytes, so that a whole batch can be judged at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.outlines import Outlines
from shapesight.core.picture import Picture
from shapesight.core.pool import imap
from shapesight.core.ragged import Ragged, offsets_of
from shapesight.core.runs import areas, owners_at
from shapesight.core.shape import Shape
from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.core.units import PIXELS
from shapesight.detect.masks.given import is_mask
from shapesight.geometry.pose import as_complex, as_points, resample
from shapesight.geometry.table import TOO_SMALL
from shapesight.odd.fitting import outward_normals
from shapesight.odd.inspection import Inspection
from shapesight.odd.surface import SURFACE, measurable, measure_surfaces, shows_pixels
from shapesight.odd.traits import SIZES, TRAITS, Parts, measure_traits

POINTS, HOLE_POINTS = 96, 48
CHUNK = 512
"""Rows worked on at a time, which keeps the temporary arrays in the cache."""

_COLUMNS = {"area": "area", "length": "feret_max"}
_UNSURE = 0.1  # The share of an outline that may follow no edge.
_FINE = 3  # Each point is the mean of this many, so it matters little where the steps fall on a corner.
_CONTACT = 3.0  # Pixels from a neighbour within which the outline of a split object is a guess.


def _ring_type(points: int) -> np.dtype[Any]:
    """Points about ``centre`` (pixels), in units of ``radius`` (the unit of length)."""
    return np.dtype([("points", "<f2", (points, 2)), ("centre", "<f4", 2), ("radius", "<f4")])


_HOLE = _ring_type(HOLE_POINTS)
_ROW = np.dtype(
    [
        ("outer", _ring_type(POINTS)),
        ("guessed", "u1", POINTS // 8),
        ("traits", "<f4", len(TRAITS)),
        ("to_pixels", "<f4", (2, 2)),  # Takes a step in the unit of length to one in pixels.
        ("grain", "<f4"),  # How far the pixel grid may move the outline, in the unit of length.
        ("cut", "?"),  # The outline is not compared: the border cuts it, or it is not the object's own.
        ("speck", "?"),  # Too small to have a shape, so it is described as a disc of its area.
        ("unsure", "?"),  # Part of the outline follows no edge in the picture.
        ("surface", SURFACE),
    ]
)


@dataclass(frozen=True, eq=False)
class Description:
    """A record for each object, and for those that have holes a record of the largest.

    Attributes
    ----------
    free_size
        Whether the objects may have been drawn or photographed at different scales.
    inspections
        For each object, what comparing its pixels with good ones found. Empty if none was compared.
    embeddings : (n, channels) float16, optional
        The detector's. Zeros for an object that has none.
    photos
        Descriptions of whole photos, where no object can bear the verdict.
    """

    rows: Array
    holes: Ragged
    unit: str = PIXELS
    free_size: bool = False
    inspections: tuple[Inspection | None, ...] = ()
    embeddings: Array | None = None
    photos: tuple["Description", ...] = ()

    @classmethod
    def concat(cls, parts: Sequence["Description"]) -> Self:
        """Join descriptions in the order given."""
        if not parts:
            return cls(np.zeros(0, _ROW), Ragged(np.zeros(0, _HOLE), np.zeros(1, np.int64)))
        rows = np.concatenate([part.rows for part in parts])
        first = next((part for part in parts if len(part)), parts[0])
        inspections: tuple[Inspection | None, ...] = ()
        if any(part.inspections for part in parts):
            inspections = tuple(each for part in parts for each in part.inspections or [None] * len(part))
        embeddings = next((part.embeddings for part in parts if part.embeddings is not None), None)
        if embeddings is not None:
            none = np.zeros((1, embeddings.shape[1]), np.float16)
            embeddings = np.concatenate(
                [none.repeat(len(part), 0) if part.embeddings is None else part.embeddings for part in parts]
            )
        holes, photos = (
            Ragged.concat([part.holes for part in parts]),
            sum((part.photos for part in parts), ()),
        )
        return cls(rows, holes, first.unit, first.free_size, inspections, embeddings, photos)

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: Ints) -> "Description":
        inspections = tuple(self.inspections[row] for row in rows) if self.inspections else ()
        embeddings = None if self.embeddings is None else self.embeddings[rows]
        holes = self.holes.take(rows)
        return replace(
            self, rows=self.rows[rows], holes=holes, inspections=inspections, embeddings=embeddings
        )

    def as_inspected(
        self, inspections: Sequence[Inspection | None], *, outlined: bool = True
    ) -> "Description":
        """With these inspections. Objects that are not ``outlined`` are judged by them alone."""
        rows = self.rows.copy()
        rows["cut"] |= not outlined
        return replace(self, rows=rows, inspections=tuple(inspections))

    @property
    def inspected_oddness(self) -> Floats:
        """NaN for an object that was not inspected."""
        if not self.inspections:
            return np.full(len(self), np.nan, np.float32)
        return np.array([np.nan if each is None else each.oddness for each in self.inspections], np.float32)

    def row(self, index: int) -> "Description":
        return self.take(np.array([range(len(self))[index]]))

    @property
    def guessed(self) -> Bools:
        """Which points of each outer ring lie where the object was cut from a neighbour."""
        return np.unpackbits(self.rows["guessed"], axis=1).view(bool)

    def trait(self, name: str) -> Floats:
        return self.rows["traits"][:, list(TRAITS).index(name)]

    @property
    def pixel_sizes(self) -> Floats:
        """The side of a pixel at each object, in the unit of length."""
        return np.abs(np.linalg.det(self.rows["to_pixels"])) ** -0.5

    def scaled(self, factor: float, unit: str) -> "Description":
        """The same objects with every length multiplied by ``factor``, in another unit."""
        rows, holes = self.rows.copy(), self.holes.values.copy()
        for lengths in rows["outer"]["radius"], holes["radius"], rows["grain"]:
            lengths *= factor
        rows["to_pixels"] /= factor
        scaled = replace(self, rows=rows, holes=Ragged(holes, self.holes.offsets), unit=unit)
        for name, power in SIZES.items():
            scaled.trait(name)[:] += power * np.log(factor)
        return scaled


class Inspector(Protocol):
    """Compares objects with good examples while their picture is at hand."""

    def inspect(
        self, description: Description, shapes: Sequence[Shape], picture: Picture | None = None
    ) -> Description: ...


def ring_points(records: Array) -> Array:
    """The rings of some records as complex points."""
    return records["points"].astype(np.float32).view(np.complex64)[..., 0]


def describe(
    objects: Objects, *, scale: Floats | None = None, unit: str = PIXELS, normal: Inspector | None = None
) -> Description:
    """Describe a block of objects for ``odd.judge.judge``.

    Parameters
    ----------
    scale : (2, 2) or (n, 2, 2), optional
        Takes a step in pixels to one in ``unit``.
    normal
        Good examples. Pixels are compared with theirs now, while the picture is at hand.
    """
    scales = np.broadcast_to(np.eye(2) if scale is None else scale, (len(objects), 2, 2))
    unscaled = ~(np.abs(np.linalg.det(np.nan_to_num(scales))) > 0)  # Off the Earth's disc.
    scales = np.where(unscaled[:, None, None], np.eye(2), scales)
    description = replace(_describe_objects(objects, scales), unit=unit)
    rows, split = description.rows, objects.flagged("split")
    rows["cut"] = objects.flagged("border") | unscaled
    rows["grain"] *= (0.6 if objects.subpixel else 1) * np.where(split, 2, 1)
    if split.any():
        rows["guessed"][split] = np.packbits(_contacts(objects.runs, rows[split], split), axis=1)
    if normal is not None:
        shapes, picture = list(objects), objects.picture
        if picture and (shows_pixels(objects) or not ("label" in objects.columns or is_mask(picture))):
            shapes = [replace(shape, picture=picture) for shape in shapes]
        return normal.inspect(description, shapes, objects.picture)
    for name, column in _COLUMNS.items():
        if (
            column in objects.columns and objects.scale.unit == unit
        ):  # So that a reason quotes the table's own number.
            values = np.nan_to_num(objects[column])
            description.trait(name)[values > 0] = np.log(values[values > 0])
    _add_surfaces(rows, objects)
    return replace(description, embeddings=objects.embeddings)


def describe_shapes(shapes: Sequence[Shape], normal: Inspector | None = None) -> Description:
    """Describe separate shapes, whose sizes may differ for no reason."""
    outlines = Outlines.from_rings([shape.rings for shape in shapes])
    description = describe_outlines(outlines, np.broadcast_to(np.eye(2), (len(shapes), 2, 2)))
    pixels = [pixel_of(shape) for shape in shapes]
    description.rows["grain"] *= pixels
    description.rows["cut"] = [is_cut(shape) for shape in shapes]
    description = replace(description, unit=PIXELS if any(pixels) else "units", free_size=True)
    return description if normal is None else normal.inspect(description, shapes)


def describe_outlines(outlines: Outlines, scales: Floats) -> Description:
    """Describe outlines traced on pixels, given (n, 2, 2) maps from pixels to the unit of length."""

    def part(start: int) -> Description:
        stop = min(start + CHUNK, len(outlines))
        return _describe_part(outlines.part(start, stop), scales[start:stop])

    return Description.concat(list(imap(part, range(0, len(outlines), CHUNK))))


def _describe_objects(objects: Objects, scales: Floats) -> Description:
    sizes = areas(objects.runs)
    specks, others = np.flatnonzero(sizes < TOO_SMALL), np.flatnonzero(sizes >= TOO_SMALL)
    if not len(specks):
        return describe_outlines(objects.outlines, scales)
    circle = as_points(np.exp(2j * np.pi * np.arange(POINTS) / POINTS)) / np.sqrt(np.pi)
    rows = describe_outlines(Outlines.from_rings([[circle]]), np.eye(2)[None]).rows.repeat(len(objects))
    (a, b), (c, d) = scales[specks].transpose(1, 2, 0)
    determinants, points = a * d - b * c, objects.outlines.take(specks).points
    sides = np.sqrt(np.abs(determinants) * sizes[specks].clip(0.5))
    rows["speck"], rows["grain"][specks] = True, np.sqrt(np.abs(determinants))
    rows["to_pixels"][specks] = np.reshape(
        np.column_stack([d, -b, -c, a]) / determinants[:, None], (-1, 2, 2)
    )
    rows["outer"]["centre"][specks] = (
        np.add.reduceat(points.values, points.offsets[:-1]) / points.sizes[:, None]
    )
    rows["outer"]["radius"][specks] *= sides
    for name, power in SIZES.items():
        rows["traits"][specks, list(TRAITS).index(name)] += power * np.log(sides)
    shaped = describe_outlines(objects.outlines.take(others), scales[others])
    rows[others], holes = shaped.rows, np.zeros(len(objects), np.int64)
    holes[others] = shaped.holes.sizes
    return Description(rows, Ragged(shaped.holes.values, offsets_of(holes)))


def _describe_part(outlines: Outlines, scales: Floats) -> Description:
    determinants = np.linalg.det(scales)
    # A scale that mirrors would turn every ring inside out.
    scales = scales * np.column_stack([np.ones(len(scales)), np.sign(determinants)])[:, :, None]
    points = outlines.points
    (a, b), (c, d) = np.repeat(scales, points.sizes, axis=0).transpose(1, 2, 0)
    x, y = points.values.T
    outlines = outlines.with_points(np.column_stack([a * x + b * y, c * x + d * y]))
    to_pixels = np.linalg.inv(scales)

    parts = Parts.of(outlines)
    by_area = np.lexsort((parts.areas, outlines.owners))
    hole, outer = by_area[outlines.offsets[:-1]], by_area[outlines.offsets[1:] - 1]
    rows = np.zeros(len(outlines), _ROW)
    rows["outer"] = _ring_records(outlines.rings.take(outer), to_pixels, POINTS)
    rows["traits"] = measure_traits(outlines, parts, ring_points(rows["outer"]), rows["outer"]["radius"])
    rows["to_pixels"], rows["grain"], rows["surface"] = to_pixels, np.sqrt(np.abs(determinants)), np.nan

    holed = parts.areas[hole] < 0
    holes = _ring_records(outlines.rings.take(hole[holed]), to_pixels[holed], HOLE_POINTS)
    holes["points"] = holes["points"][:, ::-1]
    return Description(rows, Ragged(holes, np.concatenate([[0], np.cumsum(holed)])))


def _ring_records(rings: Ragged, to_pixels: Floats, count: int) -> Array:
    fine = as_complex(resample(rings, count * _FINE))
    points = sum(fine[:, part::_FINE] for part in range(_FINE)) / _FINE
    centres = np.mean(points, axis=1)
    points = points - centres[:, None]
    radii = np.sqrt((points.real**2 + points.imag**2).mean(axis=1)).clip(1e-30)
    records = np.zeros(len(rings), _ring_type(count))
    records["points"], records["radius"] = as_points(points * (1 / radii[:, None])), radii
    records["centre"] = np.einsum("nij,nj->ni", to_pixels, as_points(centres))
    return records


def in_pixels(points: Array, records: Array, to_pixels: Floats) -> Floats:
    """Complex (n, k) points in the planes of n rings, as (n, k, 2) on the picture."""
    steps = as_points(points * records["radius"][:, None]) @ to_pixels.swapaxes(1, 2)
    return steps + records["centre"][:, None]


def _add_surfaces(rows: Array, objects: Objects) -> None:
    """Write what the objects' pixels say into their rows."""
    some = measurable(objects)
    some = some[~rows["cut"][some]]
    if not len(some):
        return
    outer, contacts = rows["outer"][some], np.unpackbits(rows["guessed"][some], axis=1).view(bool)
    rings = in_pixels(ring_points(outer), outer, rows["to_pixels"][some])
    surfaces, unseen = measure_surfaces(objects, rings, outer["centre"], some)
    # What lies between two objects that were cut apart is no spot on either.
    surfaces["spots"][contacts.any(axis=1)] = np.nan
    unseen &= objects.subpixel
    rows["surface"][some], rows["guessed"][some] = surfaces, np.packbits(contacts | unseen, axis=1)
    rows["unsure"][some] = (unseen & ~contacts).mean(axis=1) > _UNSURE


def _contacts(runs: Ragged, rows: Array, split: Bools) -> Bools:
    """Which points of the split objects' outer rings lie near a pixel of another object."""
    points = as_complex(in_pixels(ring_points(rows["outer"]), rows["outer"], rows["to_pixels"]))
    beyond = points + np.reshape([_CONTACT / 2, _CONTACT], (2, 1, 1)) * outward_normals(points)
    owners = owners_at(runs, np.floor(beyond.real).astype(np.int64), np.floor(beyond.imag).astype(np.int64))
    near = ((owners >= 0) & (owners != np.flatnonzero(split)[:, None])).any(axis=0)
    return np.any([np.roll(near, shift, axis=1) for shift in range(-2, 3)], axis=0)


def pixel_of(shape: Shape) -> float:
    """1 for an outline that steps from pixel to pixel, and 0 for a polygon, whose unit is unknown."""
    ring = as_complex(max(shape.rings, key=len))
    step = np.median(np.abs(np.diff(ring)))
    return float(shape.picture is not None or (len(ring) >= 12 and 0.5 <= step <= 1.2))


def is_cut(shape: Shape) -> bool:
    """Whether the edge of its photo cuts the shape. A silhouette is often cropped to fit, so is not."""
    if shape.picture is None:
        return False
    points = np.concatenate(shape.rings)
    return bool(points.min() < 0.5 or (points.max(axis=0) > np.subtract(shape.picture.box[2:], 0.5)).any())
