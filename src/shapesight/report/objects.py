"""A report of any table of objects, filtered or not."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from shapesight.calibrate.reference import centres
from shapesight.core.errors import InputError, UsageError
from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.geometry.table import locate, measure_objects
from shapesight.io.guards import PathLike
from shapesight.report.scan import ScanReport
from shapesight.summary.counting import Frame, pictures_of
from shapesight.summary.statistics import Statistics


def write_report(objects: Objects, path: PathLike) -> None:
    """Write the page that ``scan`` writes, for just these objects.

    Parameters
    ----------
    objects
        From ``scan``, ``find`` or ``measure``: all of them or some, of one picture or of several.
    path
        An ``.html`` file.
    """
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{path}: a report must be an .html file")
    statistics, parts, rows = Statistics(), [], []
    for whole in objects.by_picture():
        for image, page, places in pictures_of(whole):
            part = _completed(whole[places], image, page)
            rows.append(_row(part, image, page))
            frame = None if part.picture is None else Frame.of(part.picture, part.scale)
            statistics.start(image, page, rows[-1]["unit"], frame)
            statistics.add(part)
            parts.append(replace(part, picture=None))

    def reopen(image: str, page: int) -> Picture:
        if objects.picture is None and (image, page) not in objects.sources:
            raise InputError("these objects have no picture")
        return objects.picture or objects.sources[image, page].open()

    report = ScanReport(rows, {})
    for part in parts:
        report.add(part)
    report.write(path, reopen, statistics=statistics, has_tables=False)


def _completed(objects: Objects, image: str, page: int) -> Objects:
    """With the columns that a scan would have given."""
    count, scale = len(objects), objects.scale
    if "x" not in objects.columns:
        objects = objects.with_columns(locate(objects))
    if "length" not in objects.columns:
        objects = measure_objects(objects, scale=scale.at(centres(objects)), unit=scale.unit)
    blanks = {name: np.full(count, "", object) for name in ("name", "odd_reason")}
    usual = {"id": np.arange(1, count + 1), "odd": np.zeros(count, bool), **blanks}
    place = {"image": np.full(count, image, object), "page": np.full(count, page)}
    return objects.with_columns(usual | dict(objects.columns) | place)


def _row(objects: Objects, image: str, page: int) -> dict[str, Any]:
    picture, scale = objects.picture, objects.scale
    reach = np.ceil(objects.outlines.rings.values.max(axis=0, initial=0)).astype(int) + 1
    width, height = reach.tolist() if picture is None else picture.box[2:]
    return {
        **{
            "image": image,
            "page": page,
            "width": width,
            "height": height,
            "count": len(objects),
            "status": "ok",
        },
        "unit": objects["unit"][0] if len(objects) else scale.unit,
        "scale": scale.side(picture) if picture else float(np.sqrt(np.prod(scale.pixel))),
        "scale_source": scale.source,
    }
