"""Comparing a scan's objects with annotations: ``shapesight evaluate``."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapesight.core.errors import InputError, UsageError
from shapesight.core.objects import Objects
from shapesight.core.picture import Picture
from shapesight.evaluation.comparison import Evaluation, Found, compare
from shapesight.io.annotations.base import CORNERS, UNREADABLE, Annotations, Size
from shapesight.io.annotations.reading import read_annotations
from shapesight.io.guards import PathLike, reading
from shapesight.io.outputs import locate_inputs, output_folder, shown_path
from shapesight.io.tables import read_table, read_table_blocks, write_table
from shapesight.pipelines.record import RECORD

_Page = tuple[str, int]
"""A picture as the scan's tables call it, and its page."""


class _Scan(NamedTuple):
    """What a scan found, and the ways from an ``image`` of its tables to the file and to its pages."""

    sizes: dict[_Page, Size]
    found: dict[_Page, Found]
    locate: Callable[[str], Path]
    read: Callable[[str], Iterable[Picture]]


def evaluate(scanned: PathLike | Objects, truth: PathLike, *, overlap: float = 0.5) -> Evaluation:
    """Count a scan's hits, misses and false alarms.

    Parameters
    ----------
    scanned
        The output folder of a scan, or the objects that ``scan`` found in files.
    truth
        A table of boxes or points, a folder of label images, or the export of a labelling tool.
    overlap
        The least intersection over union at which a found box counts for a true one.
    """
    if not 0 < overlap <= 1:
        raise UsageError(f"overlap must be above 0 and at most 1, got {overlap:g}")
    scan = _from_objects(scanned) if isinstance(scanned, Objects) else _read_scan(Path(scanned))
    sizes, files = scan.sizes, dict[Path, Size]()
    paths = {image: scan.locate(image) for image, _ in sizes}
    for (image, _), size in sizes.items():
        if files.get(paths[image], UNREADABLE) == UNREADABLE:
            files[paths[image]] = size
    annotated, images = read_annotations(truth, files), {path: image for image, path in paths.items()}
    truths = {(images[path], page): each for (path, page), each in annotated.items()}
    for image, page in truths:
        if (image, page) not in sizes and files[paths[image]] != UNREADABLE:
            raise InputError(f"{truth}: annotates page {page} of {image}, which the scan does not have")
    scored = [page for page in sizes if page in truths and sizes[page] != UNREADABLE]
    if not scored:
        raise InputError(f"{truth}: annotates none of the pictures that were scanned")
    pairs = [(scan.found.get(page, Found.nothing()), truths[page]) for page in scored]
    # The report may be mailed, so the remarks name files without their folders.
    folders = {f"{Path(path).parent}{os.sep}" for path in (truth, *files) if Path(path).is_absolute()}
    pattern = re.compile("|".join(map(re.escape, sorted(folders, key=len, reverse=True))))
    remarks = [*_remarks(sizes, truths), *(pattern.sub("", remark) for remark in annotated.remarks)]
    evaluation = compare([(*page, sizes[page]) for page in scored], pairs, overlap)
    return replace(evaluation, remarks=remarks, read=scan.read)


def write_evaluation(evaluation: Evaluation, folder: PathLike, *, report: bool = True) -> None:
    """Write ``evaluation.csv``, ``confusion.csv`` and ``evaluation.html`` into a folder."""
    with output_folder(Path(folder), "evaluate") as out:
        shown = {image: shown_path(image, folder) for image, _, _ in evaluation.pages}
        images = [shown[image] for image in evaluation.columns["image"]]
        write_table(out.path("evaluation.csv"), {**evaluation.columns, "image": images})
        write_table(out.path("confusion.csv"), evaluation.confusion)
        if report:
            from shapesight.report.evaluation import write_report

            write_report(evaluation, out.path("evaluation.html"))


def _remarks(sizes: Mapping[_Page, Size], truths: Mapping[_Page, Annotations]) -> list[str]:
    """What the figures leave out or assume."""
    read = [page for page, size in sizes.items() if size != UNREADABLE]
    groups = {
        "Left out, since the scan failed on them": [page for page in sizes if sizes[page] == UNREADABLE],
        "Left out, since they are not annotated": [page for page in read if page not in truths],
        "Taken to hold no objects, since the annotations do not mention them": [
            page for page in read if page in truths and not truths[page].listed
        ],
    }
    return [
        f"{reason}: {len(pages):,} of {len(sizes):,} pictures, such as {pages[0][0]}."
        for reason, pages in groups.items()
        if pages
    ]


def _read_scan(folder: Path) -> _Scan:
    if not (folder / "images.csv").is_file() or not (folder / "objects.csv").is_file():
        raise UsageError(f"{folder}: needs the images.csv and objects.csv that shapesight scan writes")
    images = read_table(folder / "images.csv", ("image", "page", "width", "height", "status"))
    sides = np.column_stack([images.numbers(key, allow_empty=True) for key in ("width", "height")])
    sides[np.isnan(sides).any(axis=1) | (images.text("status") != "ok")] = UNREADABLE
    pages = zip(images.text("image"), images.integers("page").tolist(), strict=True)
    sizes = {page: (int(width), int(height)) for page, (width, height) in zip(pages, sides, strict=True)}
    locate = locate_inputs(folder)
    return _Scan(sizes, _read_found(folder / "objects.csv"), locate, partial(_as_scanned, folder, locate))


def _as_scanned(folder: Path, locate: Callable[[str], Path], image: str) -> Iterator[Picture]:
    """A file's pages as the scan showed them, so that the report shows nothing that a mask hid."""
    from shapesight.pipelines.scan.job import Job

    record, path = folder / RECORD, locate(image)
    with reading(record):
        settings = json.loads(record.read_bytes())["settings"] if record.exists() else {}
    mask, photos = (settings.get(key) and locate(settings[key]) for key in ("mask", "photos"))
    job = Job(
        mask=mask,
        invert_mask=bool(settings.get("invert_mask")),
        project=settings.get("project"),
        photos=photos,
    )
    job = job.for_batch([path])
    return map(job.shown, job.read(path))


def _read_found(path: Path) -> dict[_Page, Found]:
    rows, parts = defaultdict(list), []
    numbers = count()
    for table in read_table_blocks(path, ("image", "page", "id", *CORNERS), rows=20_000):
        names = table.text("name") if "name" in table else np.full(len(table), "", object)
        parts.append((np.column_stack([table.numbers(key) for key in CORNERS]), names, table.integers("id")))
        for page in zip(table.text("image"), table.integers("page").tolist(), strict=True):
            rows[page].append(next(numbers))
    boxes, names, ids = map(np.concatenate, zip(*parts, strict=True))
    return {page: Found(boxes[at], names[at], ids[at]) for page, at in rows.items()}


def _from_objects(objects: Objects) -> _Scan:
    sizes, found, openers = {}, {}, defaultdict(list)
    for each in objects.by_picture():
        if (picture := each.picture) is None or not picture.name:
            raise UsageError("annotations go by file name, so the objects must come from a picture's file")
        page = picture.name, picture.page
        boxes = np.column_stack([each[key] for key in CORNERS])
        names = each.columns.get("name", np.full(len(each), "", object))
        sizes[page], found[page] = (picture.width, picture.height), Found(boxes, names, each["id"])
        # The pictures of a batch are opened again when needed, rather than all kept.
        openers[picture.name].append(
            each.sources[page].open if objects.picture is None else partial(replace, picture)
        )
    return _Scan(sizes, found, Path, lambda image: (opener() for opener in openers[image]))
