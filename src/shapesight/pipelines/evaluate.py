"""Comparing a scan's objects with annotations: ``shapesight evaluate``."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import count
from pathlib import Path

import numpy as np

from shapesight.core.errors import InputError, UsageError
from shapesight.core.objects import Objects
from shapesight.evaluation.comparison import Evaluation, Found, compare
from shapesight.io.annotations.base import CORNERS, UNREADABLE, Annotations, Page, Size
from shapesight.io.annotations.reading import read_annotations
from shapesight.io.guards import PathLike
from shapesight.io.outputs import output_folder
from shapesight.io.tables import read_table, read_table_blocks, write_table


def evaluate(scanned: PathLike | Objects, truth: PathLike, *, overlap: float = 0.5) -> Evaluation:
    """Count a scan's hits, misses and false alarms.

    Parameters
    ----------
    scanned
        The output folder of a scan, or the objects of one picture that was read from a file.
    truth
        A table of boxes or points, a folder of label images, or the export of a labelling tool.
    overlap
        The least intersection over union at which a found box counts for a true one.
    """
    if not 0 < overlap <= 1:
        raise UsageError(f"overlap must be above 0 and at most 1, got {overlap:g}")
    sizes, found = _from_objects(scanned) if isinstance(scanned, Objects) else _read_scan(Path(scanned))
    files: dict[Path, Size] = {}
    for (path, _), size in sizes.items():
        files[path] = size if files.get(path, UNREADABLE) == UNREADABLE else files[path]
    truths = read_annotations(truth, files)
    for path, page in truths:
        if (path, page) not in sizes and files[path] != UNREADABLE:
            raise InputError(f"{truth}: annotates page {page} of {path}, which the scan does not have")
    scored = [page for page in sizes if page in truths and sizes[page] != UNREADABLE]
    if not scored:
        raise InputError(f"{truth}: annotates none of the pictures that were scanned")
    pages = [(str(path), page, sizes[path, page]) for path, page in scored]
    pairs = [(found.get(page, Found.nothing()), truths[page]) for page in scored]
    return compare(pages, pairs, overlap, [*_remarks(sizes, truths), *truths.remarks])


def write_evaluation(evaluation: Evaluation, folder: PathLike, *, report: bool = True) -> None:
    """Write ``evaluation.csv``, ``confusion.csv`` and ``evaluation.html`` into a folder."""
    with output_folder(Path(folder), "evaluate") as out:
        write_table(out.path("evaluation.csv"), evaluation.columns)
        write_table(out.path("confusion.csv"), evaluation.confusion)
        if report:
            from shapesight.report.evaluation import write_report

            write_report(evaluation, out.path("evaluation.html"))


def _remarks(sizes: Mapping[Page, Size], truths: Mapping[Page, Annotations]) -> list[str]:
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


def _read_scan(folder: Path) -> tuple[dict[Page, Size], dict[Page, Found]]:
    if not (folder / "images.csv").is_file() or not (folder / "objects.csv").is_file():
        raise UsageError(f"{folder}: needs the images.csv and objects.csv that shapesight scan writes")
    images = read_table(folder / "images.csv", ("image", "page", "width", "height", "status"))
    sides = np.column_stack([images.numbers(key, allow_empty=True) for key in ("width", "height")])
    sides[np.isnan(sides).any(axis=1) | (images.text("status") != "ok")] = UNREADABLE
    pages = zip(map(Path, images.text("image")), images.integers("page").tolist(), strict=True)
    sizes = {page: (int(width), int(height)) for page, (width, height) in zip(pages, sides, strict=True)}
    return sizes, _read_found(folder / "objects.csv")


def _read_found(path: Path) -> dict[Page, Found]:
    rows, parts = defaultdict(list), []
    numbers = count()
    for table in read_table_blocks(path, ("image", "page", "id", *CORNERS), rows=20_000):
        names = table.text("name") if "name" in table else np.full(len(table), "", object)
        parts.append((np.column_stack([table.numbers(key) for key in CORNERS]), names, table.integers("id")))
        for page in zip(table.text("image"), table.integers("page").tolist(), strict=True):
            rows[page].append(next(numbers))
    boxes, names, ids = map(np.concatenate, zip(*parts, strict=True))
    return {(Path(image), page): Found(boxes[at], names[at], ids[at]) for (image, page), at in rows.items()}


def _from_objects(objects: Objects) -> tuple[dict[Page, Size], dict[Page, Found]]:
    picture = objects.picture
    if picture is None or not picture.name:
        raise UsageError("annotations go by file name, so the objects must come from a picture's file")
    page = Path(picture.name), picture.page
    boxes = np.column_stack([objects[key] for key in CORNERS])
    names = objects.columns.get("name", np.full(len(objects), "", object))
    return {page: (picture.width, picture.height)}, {page: Found(boxes, names, objects["id"])}
