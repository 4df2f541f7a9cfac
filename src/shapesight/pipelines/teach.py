"""Teaching: from a folder of examples, from annotated scenes, from ribbon masks or from good parts."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from shapesight.core.errors import InputError, UsageError
from shapesight.core.picture import Picture
from shapesight.engine.batch import Batch
from shapesight.io.annotations.reading import read_annotations
from shapesight.io.guards import PathLike
from shapesight.io.inputs import find_inputs
from shapesight.io.outputs import check_output_file
from shapesight.io.pictures import open_pictures
from shapesight.model.file import MARK, Model, save_model

if TYPE_CHECKING:
    from shapesight.detect.teach.teaching import TeachingResult


@dataclass(frozen=True, eq=False)
class Taught(Model):
    """A model that has just been taught.

    Attributes
    ----------
    lesson
        If it was taught from annotated scenes: how many were used, and the accuracy to expect.
    unannotated
        The number of pictures that the annotations never mention. They were left out.
    """

    lesson: "TeachingResult | None" = None
    unannotated: int = 0


def teach(
    source: PathLike | Iterable[PathLike] | None = None,
    output: PathLike | None = None,
    *,
    truth: PathLike | None = None,
    ribbons: bool | str = False,
    normal: PathLike | None = None,
    upright: bool = False,
    method: str | None = None,
    batch: Batch | None = None,
) -> Taught:
    """Make a model, which ``scan`` and the others take as ``model``.

    Parameters
    ----------
    source
        A folder with a sub-folder for each name and one example a file. With ``truth``: the pictures,
        as files or folders.
    output : path, optional
        Where to save the model.
    truth : path, optional
        A table of boxes, a COCO file, or a folder of label images or LabelMe, YOLO or Pascal VOC files.
        Every object in an annotated picture must be marked, or lie in an ignore region.
    ribbons : bool or str, default False
        Whether to learn a kind of ribbon, or its name. ``truth`` is then a folder of its masks.
    normal : path, optional
        A folder of known good examples, to keep in the model.
    upright, method
        How a folder of examples names shapes; see ``Library``.
    """
    sources = [Path(source)] if isinstance(source, str | os.PathLike) else [*map(Path, source or ())]
    _check_choices(sources, truth, ribbons, normal, upright or method is not None)
    if output is not None:
        given = [*sources, *(Path(each) for each in (normal, truth) if each is not None)]
        files = [each for each in given if each.is_file()]
        check_output_file(output, files, MARK)
    model, batch = Taught(), batch or Batch()
    if ribbons:
        from shapesight.pipelines.ribbons import teach_ribbons
        from shapesight.ribbons.finder import UNNAMED

        name = ribbons if isinstance(ribbons, str) else UNNAMED
        model = Taught(ribbons=teach_ribbons(sources, truth, name=name, batch=batch))
    elif truth is not None:
        model = _from_scenes(sources, truth, batch)
    elif sources:
        from shapesight.name.library import DEFAULT_METHOD
        from shapesight.pipelines.naming import read_examples

        model = Taught(library=read_examples(sources[0], upright, method or DEFAULT_METHOD, batch))
    if normal is not None:
        from shapesight.pipelines.odd import read_normal

        model = replace(model, normal=read_normal(normal, batch))
    if output is not None:
        save_model(model, output)
    return model


def _check_choices(sources: list[Path], truth: object, ribbons: object, normal: object, naming: bool) -> None:
    if not sources and (normal is None or truth is not None):
        raise UsageError(
            "give a folder of examples, pictures with their truth, or a folder of normal examples"
        )
    if truth is None and ribbons:
        raise UsageError("teaching ribbons needs their masks as the truth")
    if truth is None and len(sources) > 1:
        raise UsageError("give one folder of examples; or, for annotated pictures, their truth too")
    if naming and (truth is not None or not sources):
        raise UsageError("upright and method apply only to a folder of examples")


def _from_scenes(sources: list[Path], truth: PathLike, batch: Batch) -> Taught:
    from shapesight.detect.teach.teaching import STEPS, learn_scorer
    from shapesight.detect.teach.training_set import AnnotatedPicture

    paths = [entry.path for entry in find_inputs(sources, skip=truth)]
    truths = {page: each for page, each in read_annotations(truth, paths).items() if each.listed}
    if not any(len(each.boxes) for each in truths.values()):
        raise InputError(f"{truth}: marks no object in these pictures")
    batch.begin("Teaching", STEPS)
    lesson = learn_scorer(
        [AnnotatedPicture(partial(_open_page, *page), each) for page, each in truths.items()], batch.advance
    )
    return Taught(
        scorer=lesson.scorer, lesson=lesson, unannotated=len(paths) - len({path for path, _ in truths})
    )


def _open_page(path: Path, page: int) -> Picture:
    return next(islice(open_pictures(path), page, None))
