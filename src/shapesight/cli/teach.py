"""``shapesight teach``"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shapesight.cli import console
from shapesight.cli.options import NAMES, OUTPUT, Upright, option
from shapesight.core.errors import UsageError
from shapesight.report.numbers import counted

if TYPE_CHECKING:
    from shapesight.pipelines.teach import Taught

_SCENES = "Annotated scenes"


def command(
    output: Annotated[Path, option(OUTPUT, "The model file to write.", "--output", "-o", metavar="MODEL")],
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="DIR | IMAGES...", help="A sub-folder for each name; or, with --truth, pictures."
        ),
    ] = None,
    truth: Annotated[
        Path | None,
        option(
            _SCENES,
            "A CSV of boxes, a COCO file, or a folder of masks, LabelMe, YOLO or VOC.",
            metavar="PATH",
        ),
    ] = None,
    ribbons: Annotated[bool, option(_SCENES, "The truth is a folder of ribbon masks.", "--ribbons")] = False,
    name: Annotated[str | None, option(_SCENES, "What to call those ribbons.", metavar="WORD")] = None,
    normal: Annotated[Path | None, option(NAMES, "Known good examples to keep too.", metavar="DIR")] = None,
    upright: Upright = False,
    method: Annotated[
        str | None, option(NAMES, "How examples name; see 'name --help'.", metavar="WORD")
    ] = None,
) -> None:
    """Make a model from examples, or from about ten annotated pictures.

    With --truth it learns what to find and what to call it, and prints the accuracy to expect. Mark
    every object in the pictures that you annotate. Use the model with --model.
    """
    from shapesight.pipelines.teach import teach

    if name is not None and not ribbons:
        raise UsageError("--name goes with --ribbons; other names come from the truth or the sub-folders")
    with console.progress() as batch:
        model = teach(
            inputs,
            output,
            truth=truth,
            ribbons=name or ribbons,
            normal=normal,
            upright=upright,
            method=method,
            batch=batch,
        )
    console.finish(batch, *_summary(model), f"Model: {output}")


def _summary(model: "Taught") -> list[str]:
    lines = []
    if model.library is not None:
        lines.append(
            f"{counted(len(set(model.library.names)), 'name')} from {counted(len(model.library), 'example')}"
        )
    if (lesson := model.lesson) is not None:
        names, (detection, precision, f1) = ", ".join(lesson.scorer.names), lesson.accuracy
        lines += [
            f"Taught from {counted(lesson.objects, 'object')} in {counted(lesson.pictures, 'picture')}"
            + (f": {names}" if names else ""),
            f"Expect F1 {f1:.2f} on pictures like these: {detection:.0%} of objects found, "
            f"{precision:.0%} of finds right",
            f"{lesson.ceiling:.0%} of objects were candidates; the cut-off is {lesson.scorer.cut:g}",
        ]
    if model.unannotated:
        lines.append(f"Left out {counted(model.unannotated, 'picture')} that the truth does not mention")
    if model.ribbons is not None:
        lines.append(f"Taught the ribbon kind {model.ribbons.name}")
        lines.append(f"Expect F1 {model.ribbons.expected_f1:.2f} on pictures like these, by pixels within 2")
    if model.normal is not None:
        lines.append(f"Kept {counted(len(model.normal), 'good example')}")
    return lines
