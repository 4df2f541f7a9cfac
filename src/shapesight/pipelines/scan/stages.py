"""One picture through the stages that need its pixels: calibrate, find, edit, name, measure, describe."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from shapesight.calibrate.reference import centres, flag_reference
from shapesight.calibrate.region import flag_cut
from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.core.ragged import Ragged
from shapesight.core.scale import Scale
from shapesight.core.types import Array
from shapesight.detect.finder import find_blocks
from shapesight.detect.settings import FindSettings
from shapesight.engine.runner import Context
from shapesight.geometry.channels import ChannelOptions
from shapesight.geometry.intensity import measure_intensity
from shapesight.geometry.table import measure_objects
from shapesight.odd.description import Description, describe
from shapesight.pipelines.scan.job import Job
from shapesight.pipelines.scan.photos import LabelsWithPhoto
from shapesight.pipelines.scan.scanned import ObjectBlock, PictureRow, ScannedPicture
from shapesight.relations.borders import Borders
from shapesight.relations.neighbours import neighbour_columns
from shapesight.summary.counting import Frame, counted

if TYPE_CHECKING:
    from shapesight.edits.picture import PictureEdits


def scan_picture(job: Job, picture: Picture, context: Context) -> ScannedPicture:
    """Find, name and measure a picture's objects. They go to ``context.keep`` block by block."""
    edits = job.edits_of(picture.name, picture.page)
    picture, scale = job.calibrated(picture, edits.scale if edits else None)
    photo = job.shown(picture) if isinstance(picture, LabelsWithPhoto) else picture
    find = partial(_find, job, picture, photo, edits, context)
    stages, named = _Stages(job, edits, has_intensity=photo is not picture or not job.finding.labels), None
    if job.calibration.reference is not None:
        found = Objects.concat(list(find(job.finding, scale)))
        named, stages = stages.name_together(found, job.calibration.reference.name)
        scale = job.calibration.from_reference(named, picture.name or "the picture", job.model.library)
    if named is not None and not any(job.limits):
        blocks: Iterable[ObjectBlock] = [stages.measure(replace(named, scale=scale))]
    else:  # Limits help to choose among candidates, so with a reference they call for a second search.
        blocks = context.mapper(stages.name_and_measure, find(job.limited(scale, picture), scale))

    census = _Census(job.channels if stages.has_intensity else None, photo, scale)
    for block in blocks:
        census.add(block.objects)
        context.keep(block, block.objects["y0"].max(initial=0))
    frame = Frame.of(picture, scale)
    if edits and (area := edits.counted_area(picture)) is not None:
        frame = frame._replace(area=area * scale.side(picture) ** 2)
    return replace(census.finish(), frame=frame)


def _find(
    job: Job,
    picture: Picture,
    photo: Picture,
    edits: "PictureEdits | None",
    context: Context,
    settings: FindSettings,
    scale: Scale,
) -> Iterator[Objects]:
    """The blocks of objects, as the user has edited them, on the picture that shows them."""
    judge = None if job.model.library is None else job.model.library.misfit
    settings = settings if photo is picture else replace(settings, channel=None)
    blocks = find_blocks(
        picture, settings, detector=job.detector, judge=judge, mapper=context.mapper, tile=context.tile
    )
    for objects in edits.apply(blocks, picture) if edits else blocks:
        yield replace(objects, picture=photo, scale=scale)


@dataclass(frozen=True, eq=False)
class _Stages:
    """What is done to each block of one picture, on a worker.

    ``zoom`` is how much larger the picture shows things than the examples do, if a reference has told.
    """

    job: Job
    edits: "PictureEdits | None"
    has_intensity: bool
    zoom: float | None = None

    def name_and_measure(self, objects: Objects) -> ObjectBlock:
        return self.measure(self.name(objects))

    def name(self, objects: Objects) -> Objects:
        """Add the name columns. A detector that was taught names has seen more than the outline."""
        library = self.job.model.library
        if library is None or "name" in objects.columns:
            names = objects.columns.get("name", np.full(len(objects), "", object))
            return self._named(objects, {"name": names, "distance": np.full(len(objects), np.nan)})
        return self._named(objects, _unless_unknown(library.name(objects, zoom=self.zoom)))

    def name_together(self, objects: Objects, reference: str) -> "tuple[Objects, _Stages]":
        """Name all of a picture's objects so that they agree on one zoom, and keep that zoom."""
        library = self.job.model.library
        if library is None or "name" in objects.columns:
            return self.name(objects), self
        columns, zoom = library.name_together(objects, reference)
        return self._named(objects, _unless_unknown(columns)), replace(self, zoom=zoom)

    def measure(self, objects: Objects) -> ObjectBlock:
        """The picture is dropped, so that no pixels travel back from a worker."""
        job, picture, scale, points = self.job, objects.picture, objects.scale, centres(objects)
        assert picture is not None
        if self.has_intensity:
            objects = measure_objects(objects, channel=job.finding.channel)
        else:  # A label's number is no grey value.
            objects = measure_objects(replace(objects, picture=None))
            objects = replace(_with_empty_intensity(objects), picture=picture)
        objects = flag_cut(flag_reference(objects, scale))
        if picture.georef is not None:
            lon, lat = picture.georef.lonlat(points).T
            objects = objects.with_columns({"lon": lon, "lat": lat})
        description = Description.concat([])
        if job.judged:
            description = describe(objects, scale=scale.at(points), unit=scale.unit, normal=job.model.normal)
        if job.judged and job.look:
            from shapesight.name.features import embeddings

            description = replace(
                description, embeddings=np.nan_to_num(embeddings(objects)).astype(np.float16)
            )
        return ObjectBlock(replace(objects, picture=None, embeddings=None), description)

    def _named(self, objects: Objects, columns: dict[str, Array]) -> Objects:
        objects = objects.with_columns(columns)
        return self.edits.settle(objects) if self.edits else objects


def _with_empty_intensity(objects: Objects) -> Objects:
    names = measure_intensity(objects.runs.part(0, 0), Picture(np.zeros((1, 1), np.uint8)))
    columns = {**objects.columns, **dict.fromkeys(names, np.full(len(objects), np.nan))}
    return replace(objects, columns={name: columns[name] for name in _among_measures(objects.columns, names)})


def _among_measures(columns: Iterable[str], more: Iterable[str]) -> list[str]:
    """The names of the columns, with ``more`` after the last measurement."""
    names = list(columns)
    at = names.index("score") if "score" in names else len(names)
    return [*names[:at], *more, *names[at:]]


def _unless_unknown(columns: dict[str, Array]) -> dict[str, Array]:
    from shapesight.name.library import UNKNOWN

    known, nearest = columns.pop("known"), columns["name"]
    return columns | {
        "name": np.where(known, nearest, UNKNOWN),
        "runner_up": np.where(known, columns["runner_up"], nearest),
    }


class _Census:
    """What needs the whole picture, noted as its blocks go by."""

    def __init__(self, channels: ChannelOptions | None, picture: Picture, scale: Scale) -> None:
        self._channels = channels if channels and channels.applies_to(picture) else None
        self._picture, self._scale = picture, scale
        self._columns, self._references, self._borders = list[str](), 0, Borders()
        self._ids, self._centres, self._runs = list[Array](), list[Array](), list[Ragged]()

    def add(self, objects: Objects) -> None:
        self._columns = list(objects.columns)
        self._references += int(np.count_nonzero(~counted(objects))) if self._scale.references else 0
        self._ids.append(objects["id"])
        self._centres.append(centres(objects))
        self._borders.add(objects.runs)
        if self._channels is not None:
            self._runs.append(objects.runs)

    def finish(self) -> ScannedPicture:
        picture, scale, ids = self._picture, self._scale, np.concatenate(self._ids)
        points, channels, spots = np.concatenate(self._centres), dict[str, Array](), None
        if self._channels is not None:
            channels, spots = self._channels.measure(Ragged.concat(self._runs), ids, picture, scale)
        place = {"time": picture.position.time, "depth": picture.position.depth}
        row = PictureRow(
            *(picture.name, picture.page, picture.width, picture.height, len(ids)),
            *(scale.unit, scale.side(picture), scale.source, self._references),
            more={name: value for name, value in place.items() if value is not None},
        )
        return ScannedPicture(
            row,
            columns=_among_measures(self._columns, channels),
            neighbours=neighbour_columns(ids, points, self._borders, scale.at(points)),
            channels=channels,
            spots=spots,
            scale=scale,
        )
