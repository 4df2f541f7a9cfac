"""Teaching a detector what to find, from annotated pictures and from marks."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from shapesight.core.errors import InputError, UsageError
from shapesight.core.pool import imap
from shapesight.detect.auto import teaching
from shapesight.detect.auto.exploring import marked_regions
from shapesight.detect.auto.training_set import MarkedRegion, spread_order
from shapesight.detect.image.planes import Planes
from shapesight.detect.image.usable import usable_area
from shapesight.detect.settings import FindSettings
from shapesight.engine.progress import Progress
from shapesight.io.annotations.reading import read_annotations
from shapesight.io.guards import PathLike
from shapesight.io.inputs import find_inputs
from shapesight.io.pictures import open_pictures
from shapesight.model.file import Model
from shapesight.pipelines.detectors import Marked, check_detector, open_page, read_like
from shapesight.pretrained import weights

_MOST_PICTURES = 100  # More would not fit in a model.


def teach_finding(
    sources: list[Path],
    truth: PathLike | None,
    like: PathLike | None,
    before: Model,
    detector: str,
    channel: int | str | None,
    progress: Progress,
) -> dict[str, Any]:
    """The fields of a ``Taught`` that change."""
    check_detector(detector)
    if before.scorer is not None:
        raise UsageError("a model of the classic detector keeps no pictures, so it cannot be added to")
    channel = before.detector.channel if before.detector and channel is None else channel
    paths = [entry.path for entry in find_inputs(sources, skip=truth)] if sources else []
    annotated = {} if truth is None else _read_truth(truth, paths, progress)
    marked = {} if like is None else read_like(like, paths, progress)
    unannotated = len(set(map(str, paths)) - {name for name, _ in [*annotated, *marked]})
    pictures = [*annotated.values(), *marked.values()]
    needs_networks = (
        marked or before.detector or channel is not None or any(marks.is_point.any() for _, marks in pictures)
    )
    if detector == "classic" and needs_networks:
        raise UsageError(
            "the classic detector is taught afresh, from the boxes or outlines of all objects in all channels"
        )
    if detector == "classic" or not (needs_networks or weights.available()):
        if detector != "classic":
            progress.note(f"The classic detector is taught, because {weights.known_missing()}.")
        return {**_teach_classic(annotated, progress), "unannotated": unannotated}

    def regions_of(row: int) -> list[MarkedRegion]:
        opener, marks = pictures[row]
        return marked_regions(Planes.of(usable_area(opener()), channel), marks, FindSettings())

    progress.begin("Teaching", teaching.STEPS)
    regions = [
        each for own in imap(regions_of, sorted(spread_order(len(pictures))[:_MOST_PICTURES])) for each in own
    ]
    taught, report = teaching.teach_detector(
        [*(before.detector.regions if before.detector else ()), *regions], progress.advance
    )
    if before.detector is None and len(taught.regions) == len(regions) > len(pictures):  # Tiles overlap.
        report = replace(
            report,
            pictures=len(pictures),
            objects=sum(int((~marks.is_counter_example).sum()) for _, marks in pictures),
        )
    return {"detector": replace(taught, channel=channel), "lesson": report, "unannotated": unannotated}


def _read_truth(truth: PathLike, paths: list[Path], progress: Progress) -> Marked:
    pages = read_annotations(truth, paths)
    for remark in pages.remarks:
        progress.note(remark)
    if not any(len(each.boxes) for each in pages.values()):
        raise InputError(f"{truth}: marks no object in these pictures")
    return {
        (str(path), page): (partial(open_page, open_pictures, path, page), each)
        for (path, page), each in pages.items()
        if each.listed
    }


def _teach_classic(annotated: Marked, progress: Progress) -> dict[str, Any]:
    from shapesight.detect.teach.teaching import STEPS, learn_scorer
    from shapesight.detect.teach.training_set import AnnotatedPicture

    progress.begin("Teaching", STEPS)
    result = learn_scorer([AnnotatedPicture(*each) for each in annotated.values()], progress.advance)
    return {
        "scorer": result.scorer,
        "lesson": teaching.Report(result.pictures, result.objects, 0, result.accuracy, result.ceiling),
    }
