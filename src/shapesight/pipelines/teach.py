"""Teaching: from a folder of examples, annotated pictures, marks, ribbon masks or good parts."""

import os
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from shapesight.core.errors import UsageError
from shapesight.engine.progress import Progress
from shapesight.io.guards import PathLike
from shapesight.io.outputs import output_files
from shapesight.model.file import MARK, Model, load_model, save_model

if TYPE_CHECKING:
    from shapesight.detect.auto.teaching import Report


@dataclass(frozen=True, eq=False)
class Taught(Model):
    """A model that has just been taught.

    Attributes
    ----------
    lesson
        If it was taught to find objects: how many were used, and the accuracy to expect.
    unannotated
        The number of pictures that the annotations never mention. They were left out.
    """

    lesson: "Report | None" = None
    unannotated: int = 0


def teach(
    source: PathLike | Iterable[PathLike] | None = None,
    output: PathLike | None = None,
    *,
    truth: PathLike | None = None,
    like: PathLike | None = None,
    model: PathLike | Model | None = None,
    detector: str = "auto",
    channel: int | str | None = None,
    ribbons: bool | str = False,
    normal: PathLike | None = None,
    false_alarms: float | str | None = None,
    defects: PathLike | None = None,
    upright: bool = False,
    method: str | None = None,
    progress: Progress | None = None,
) -> Taught:
    """Make a model, which ``scan`` and the others take as ``model``.

    Parameters
    ----------
    source
        A folder with a sub-folder for each name and one example a file. With ``truth`` or ``like``: the
        pictures, as files or folders.
    output : path, optional
        Where to save the model.
    truth : path, optional
        Boxes, points or outlines of the objects in the pictures, in any format that ``evaluate`` reads.
    like : path, optional
        Marks on only some of the objects, as ``scan`` takes them.
    model : path or Model, optional
        A model to add to. Its pictures are taught again with the new ones, and its other parts are kept
        unless they are taught anew.
    detector : {"auto", "classic"}
        A model of the classic detector needs no pretrained weights, and cannot be added to.
    channel : int or str, optional
        The one channel that shows the objects. The model keeps it.
    ribbons : bool or str, default False
        Whether to learn a kind of ribbon, or its name. ``truth`` is then a folder of its masks.
    normal, false_alarms, defects
        Known good examples to keep in the model, the share of them that may be flagged, and known bad ones.
    upright, method
        How a folder of examples names shapes; see ``Library``.
    """
    sources = [Path(source)] if isinstance(source, str | os.PathLike) else [*map(Path, source or ())]
    _check_choices(sources, truth, like, ribbons, normal, upright or method is not None)
    given = [*sources, *(Path(each) for each in (normal, truth, like) if each is not None)]
    with output_files({Path(output): MARK}, filter(Path.is_file, given)) if output else nullcontext() as out:
        before = model if isinstance(model, Model) else Model() if model is None else load_model(model)
        taught, progress = (
            Taught(before.library, before.scorer, before.normal, before.ribbons, before.detector),
            progress or Progress(),
        )
        if ribbons:
            from shapesight.pipelines.ribbons import teach_ribbons
            from shapesight.ribbons.finder import UNNAMED

            name = ribbons if isinstance(ribbons, str) else UNNAMED
            taught = replace(taught, ribbons=teach_ribbons(sources, truth, name=name, progress=progress))
        elif truth is not None or like is not None:
            from shapesight.pipelines.teach_finding import teach_finding

            taught = replace(
                taught, **teach_finding(sources, truth, like, before, detector, channel, progress)
            )
        elif sources:
            from shapesight.name.library import DEFAULT_METHOD
            from shapesight.pipelines.naming import read_examples

            taught = replace(
                taught, library=read_examples(sources[0], upright, method or DEFAULT_METHOD, progress)
            )
        if any(each is not None for each in (normal, false_alarms, defects)):
            from shapesight.pipelines.odd_examples import choose_normal

            good = choose_normal(
                normal,
                before.normal,
                false_alarms=false_alarms,
                defects=defects,
                progress=progress,
                learn=False,
            )
            taught = replace(taught, normal=good)
        if output is not None and out is not None:
            save_model(taught, out.path(output))
    return taught


def _check_choices(
    sources: list[Path], truth: object, like: object, ribbons: object, normal: object, naming: bool
) -> None:
    if not sources and (truth is not None or (normal is None and like is None)):
        raise UsageError(
            "give a folder of examples, pictures with their truth, marks, or a folder of normal examples"
        )
    if ribbons and (truth is None or like is not None):
        raise UsageError("teaching ribbons needs their masks as the truth, and takes no marks")
    if truth is None and like is None and len(sources) > 1:
        raise UsageError("give one folder of examples; or, for annotated pictures, their truth too")
    if naming and (truth is not None or like is not None or not sources):
        raise UsageError("upright and method apply only to a folder of examples")
