"""One picture through the stages that need its pixels: find, name, calibrate, measure, describe."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from shapesight.calibrate.reference import centres
from shapesight.core.errors import InputError
from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.core.scale import Scale
from shapesight.core.types import Array
from shapesight.detect.finder import find_blocks
from shapesight.engine.runner import Context, Page
from shapesight.geometry.table import measure_objects
from shapesight.odd.description import Description, describe
from shapesight.pipelines.scan.job import Job
from shapesight.relations.borders import Borders
from shapesight.relations.neighbours import neighbour_columns

MAX_OBJECTS = 10_000_000
"""In one picture."""


class ObjectBlock(NamedTuple):
    """Measured and named objects, without their picture, and what oddness needs of them."""

    objects: Objects
    description: Description


@dataclass(frozen=True)
class PictureRow:
    """A row of ``images.csv``. ``scale`` is the side of a pixel in ``unit``."""

    image: str
    page: int
    width: int = 0
    height: int = 0
    count: int = 0
    unit: str = ""
    scale: float = math.nan
    status: str = "ok"
    error: str = ""

    def to_json(self) -> dict[str, Any]:
        """What a failure left unknown is NaN, so that nobody takes it for an empty picture."""
        unknown = dict.fromkeys(("width", "height", "count"), math.nan) if self.error else {}
        return {**vars(self), **unknown}


@dataclass(frozen=True, eq=False)
class ScannedPicture:
    """One picture's objects, before they are compared with the rest of the batch.

    Attributes
    ----------
    columns
        The names of the blocks' columns.
    blocks
        In memory or on disk. There is at least one, unless the picture failed.
    neighbours
        The columns that need the whole picture, for all its objects.
    """

    row: PictureRow
    columns: Sequence[str] = ()
    blocks: Iterable[ObjectBlock] = ()
    neighbours: Mapping[str, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, page: "Page[ScannedPicture]") -> "ScannedPicture":
        """What the runner made of ``scan_picture``."""
        if page.result is None:
            return cls(PictureRow(str(page.path), page.number, status="failed", error=page.error))
        return replace(page.result, blocks=page.parts)

    def renamed(self, image: str, error: str) -> Self:
        """The same picture, as the outputs call it."""
        blocks = self.blocks if image == self.row.image else _Renamed(self.blocks, image)
        return replace(self, row=replace(self.row, image=image, error=error), blocks=blocks)


Scanned = ScannedPicture


@dataclass(frozen=True)
class _Renamed:
    blocks: Iterable[ObjectBlock]
    image: str

    def __iter__(self) -> Iterator[ObjectBlock]:
        for block in self.blocks:
            names = np.full(len(block.objects), self.image, object)
            yield block._replace(objects=block.objects.with_columns({"image": names}))


def scan_picture(job: Job, picture: Picture, context: Context) -> ScannedPicture:
    """Find, name and measure a picture's objects. They go to ``context.keep`` block by block."""
    picture, label = job.prepare(picture), picture.name or "the picture"
    library, mapper, tile = job.model.library, context.mapper, context.tile
    judge = None if library is None else library.misfit
    find = partial(find_blocks, picture, detector=job.detector, judge=judge, mapper=mapper, tile=tile)
    scale, named = job.scale_of(picture), None
    if job.reference is not None:
        named = list(find(job.finding, finish=partial(_name, job)))
        scale = job.reference.scale(replace(Objects.concat(named), picture=picture), label)
    if named is not None and not any(job.limits):
        blocks: Iterable[ObjectBlock] = (
            _measure(job, scale, replace(part, picture=picture)) for part in named
        )
    else:  # Limits help to choose among candidates, so with a reference they call for a second search.
        blocks = find(job.limited(scale, picture), finish=partial(_name_and_measure, job, scale))

    census = _Census(label)
    for block in blocks:
        context.keep(census.add(block), block.objects["y0"].max(initial=0))
    size = picture.width, picture.height
    row = PictureRow(picture.name, picture.page, *size, census.count, scale.unit, scale.side(picture))
    return ScannedPicture(row, census.columns, neighbours=census.neighbours(scale))


class _Census:
    """What is needed of a whole picture, noted as its blocks go by."""

    def __init__(self, label: str) -> None:
        self.count, self.columns = 0, list[str]()
        self._label, self._borders = label, Borders()
        self._ids: list[Array] = []
        self._centres: list[Array] = []

    def add(self, block: ObjectBlock) -> ObjectBlock:
        objects = block.objects
        self.count, self.columns = self.count + len(objects), list(objects.columns)
        if self.count > MAX_OBJECTS:
            raise InputError(f"{self._label}: has more than {MAX_OBJECTS:,} objects; set a min size")
        self._ids.append(objects["id"])
        self._centres.append(centres(objects))
        self._borders.add(objects.runs)
        return block

    def neighbours(self, scale: Scale) -> dict[str, Array]:
        points = np.concatenate(self._centres)
        return neighbour_columns(np.concatenate(self._ids), points, self._borders, scale.at(points))


def _name_and_measure(job: Job, scale: Scale, objects: Objects) -> ObjectBlock:
    return _measure(job, scale, replace(_name(job, objects), picture=objects.picture))


def _name(job: Job, objects: Objects) -> Objects:
    """Add the name columns. The picture is dropped, so that no pixels travel back from a worker."""
    columns: dict[str, Any] = {
        "name": np.full(len(objects), "", object),
        "distance": np.full(len(objects), np.nan),
    }
    if "name" in objects.columns:  # A taught scorer has seen more than the outline.
        columns["name"] = objects["name"]
    elif job.model.library is not None:
        from shapesight.name.library import UNKNOWN

        columns = job.model.library.name(objects)
        known, nearest = columns.pop("known"), columns["name"]
        columns["name"] = np.where(known, nearest, UNKNOWN)
        columns["runner_up"] = np.where(known, columns["runner_up"], nearest)
    return replace(objects.with_columns(columns), picture=None)


def _measure(job: Job, scale: Scale, objects: Objects) -> ObjectBlock:
    step = scale.at(centres(objects))
    objects = measure_objects(replace(objects, scale=scale), scale=step, unit=scale.unit)
    if objects.picture is not None and objects.picture.georef is not None:
        lon, lat = objects.picture.georef.lonlat(centres(objects)).T
        objects = objects.with_columns({"lon": lon, "lat": lat})
    description = Description.concat([])
    if job.judged:
        description = describe(objects, scale=step, unit=scale.unit, normal=job.model.normal)
    return ObjectBlock(replace(objects, picture=None), description)
