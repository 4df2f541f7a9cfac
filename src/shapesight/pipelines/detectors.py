"""Choosing the detector for a batch, from the user's settings, model and marks."""

import functools
import os
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from shapesight.core.errors import InputError, UsageError
from shapesight.core.picture import Picture
from shapesight.core.pool import imap
from shapesight.detect.auto.detector import AutoDetector, PageKey
from shapesight.detect.classic import ClassicDetector
from shapesight.detect.detector import Detector
from shapesight.detect.settings import FindSettings
from shapesight.engine.progress import Progress
from shapesight.io.pictures import open_pictures
from shapesight.model.file import Model
from shapesight.pretrained import weights

if TYPE_CHECKING:
    from shapesight.detect.auto.examples import Examples
    from shapesight.io.annotations.base import Annotations

DETECTORS = "auto", "classic"

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Marked = dict[PageKey, tuple[Callable[[], Picture], "Annotations"]]
"""For each marked picture, how to open it, and its marks."""


def falling_back(job: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run a job again if it finds the weights missing. ``choose_detector`` then gives the classic detector.

    So plain pictures never wait for a download, and no batch is done half one way and half the other.
    """

    @functools.wraps(job)
    def run(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        known = weights.known_missing()
        given: Any = [list(each) if isinstance(each, Iterator) else each for each in arguments]
        try:
            return job(*given, **options)
        except weights.WeightsMissing:
            if known or weights.available():  # A worker process may have been the one to fail.
                raise
        return job(*given, **options)

    return run


def check_detector(name: str) -> None:
    if name not in DETECTORS:
        raise UsageError(f"the detector must be {' or '.join(DETECTORS)}, got {name!r}")


def choose_detector(
    name: str,
    model: Model,
    finding: FindSettings,
    like: Any = None,
    inputs: Sequence[Path | Picture] = (),
    progress: Progress | None = None,
    read: Callable[[Path], Any] = open_pictures,
) -> Detector:
    """``like`` is a file of marks, or the marks of the only input. ``read`` opens a file's pages."""
    check_detector(name)
    progress = progress or Progress()
    if like is not None and (model.scorer is not None or finding.labels or finding.threshold is not None):
        raise UsageError("marks do not go with label images, a threshold, or a model of the classic detector")
    if model.scorer is not None:
        return ClassicDetector(model.scorer)
    if model.detector is not None and model.detector.needs_networks:
        if name == "classic":
            raise UsageError(
                "this model was taught on the pretrained networks, which the classic detector lacks"
            )
        for checkpoint in weights.CHECKPOINTS:
            weights.locate(checkpoint)
    networks = name == "auto" and not weights.known_missing()
    if name == "auto" and not networks:
        progress.note(f"The classic detector is used, because {weights.known_missing()}.")
    if like is None and model.detector is None:
        return AutoDetector() if networks else ClassicDetector()
    from shapesight.detect.auto.scoring import class_names

    marked = {} if like is None else read_like(like, inputs, progress, read)
    names = [each for _, marks in marked.values() if marks.names is not None for each in marks.names]
    names += model.detector.names if model.detector else ()
    examples = (
        {}
        if not marked or _is_all_there_is(marked, inputs, read)
        else _examples(marked, finding, networks, progress)
    )
    return AutoDetector(
        model.detector,
        {key: marks for key, (_, marks) in marked.items()},
        examples,
        networks,
        class_names(names),
    )


def detector_name(detector: Detector | None) -> str:
    """For ``run.json`` and the resume key."""
    return "auto" if isinstance(detector, AutoDetector) and detector.networks else "classic"


def read_like(
    like: Any,
    inputs: Sequence[Path | Picture],
    progress: Progress,
    read: Callable[[Path], Any] = open_pictures,
) -> Marked:
    from shapesight.io.annotations.marks import as_marks, read_marks

    if isinstance(like, str | os.PathLike):
        pages = read_marks(like, [each for each in inputs if isinstance(each, Path)])
        for remark in pages.remarks:
            progress.note(remark)
        return {
            (str(path), page): (functools.partial(open_page, read, path, page), marks)
            for (path, page), marks in pages.items()
        }
    if len(inputs) != 1:
        raise UsageError("marks for several pictures must be a file that names the picture of each")
    picture, marks = (
        inputs[0] if isinstance(inputs[0], Picture) else open_page(read, inputs[0], 0),
        as_marks(like),
    )
    middles = (marks.boxes[:, :2] + marks.boxes[:, 2:]) / 2
    if not len(middles) or (middles < 0).any() or (middles > picture.box[2:]).any():
        raise InputError(f"{picture.name or 'the picture'}: needs marks, all within its pixels {picture.box}")
    return {(picture.name, picture.page): (lambda: picture, marks)}


def open_page(read: Callable[[Path], Any], path: Path, page: int) -> Picture:
    for picture in islice(read(path), page, None):
        return picture
    raise InputError(f"{path}: has no page {page}")


def _is_all_there_is(marked: Marked, inputs: Sequence[Path | Picture], read: Callable[[Path], Any]) -> bool:
    """Whether the one marked picture is the whole batch, so that no other needs its examples."""
    if len(marked) != 1 or len(inputs) != 1:
        return False
    if isinstance(only := inputs[0], Picture):
        return (only.name, only.page) in marked
    return (str(only), 0) in marked and next(islice(read(only), 1, None), None) is None


def _examples(
    marked: Marked, finding: FindSettings, networks: bool, progress: Progress
) -> "dict[PageKey, Examples]":
    from shapesight.detect.auto.exploring import examples_in
    from shapesight.detect.image.planes import Planes
    from shapesight.detect.image.usable import usable_area

    def examples(task: tuple[Callable[[], Picture], "Annotations"]) -> "Examples":
        found = examples_in(Planes.of(usable_area(task[0]()), finding.channel), task[1], finding, networks)
        progress.advance()
        return found

    progress.begin("Reading the marks", len(marked))
    return dict(zip(marked, imap(examples, marked.values()), strict=True))
