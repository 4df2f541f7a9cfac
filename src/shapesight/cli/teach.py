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

_SCENES = "Annotated pictures"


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
            "Boxes, points or outlines: a CSV, a COCO file, or a folder of masks, LabelMe, YOLO or VOC.",
            metavar="PATH",
        ),
    ] = None,
    like: Annotated[
        Path | None, option(_SCENES, "Clicks or boxes on only some objects.", metavar="FILE")
    ] = None,
    model: Annotated[Path | None, option(_SCENES, "A model to add to.", metavar="FILE")] = None,
    detector: Annotated[str, option(_SCENES, "auto (the default), or classic.", metavar="WORD")] = "auto",
    channel: Annotated[str | None, option(_SCENES, "The one channel to look at.", metavar="C")] = None,
    ribbons: Annotated[bool, option(_SCENES, "The truth is a folder of ribbon masks.", "--ribbons")] = False,
    name: Annotated[str | None, option(_SCENES, "What to call those ribbons.", metavar="WORD")] = None,
    normal: Annotated[Path | None, option(NAMES, "Known good examples to keep too.", metavar="DIR")] = None,
    false_alarms: Annotated[
        str | None,
        option(NAMES, "The share of good parts that may be flagged (default: 2%).", metavar="RATE"),
    ] = None,
    defects: Annotated[
        Path | None, option(NAMES, "Known bad examples, in a sub-folder for each defect.", metavar="DIR")
    ] = None,
    upright: Upright = False,
    method: Annotated[
        str | None, option(NAMES, "How examples name; see 'name --help'.", metavar="WORD")
    ] = None,
) -> None:
    """Make a model from examples, from a few marks, or from a few annotated pictures.

    With --truth it learns what to find and what to call it, and prints the accuracy to expect. Use the
    model with 'scan --model'.
    """
    from shapesight.pipelines.teach import teach

    if name is not None and not ribbons:
        raise UsageError("--name goes with --ribbons; other names come from the truth or the sub-folders")
    with console.progress() as progress:
        taught = teach(
            inputs,
            output,
            truth=truth,
            like=like,
            model=model,
            detector=detector,
            channel=channel,
            false_alarms=false_alarms,
            defects=defects,
            ribbons=name or ribbons,
            normal=normal,
            upright=upright,
            method=method,
            progress=progress,
        )
    console.finish(progress, *_summary(taught), f"Model: {output}")


def _summary(model: "Taught") -> list[str]:
    lines = []
    if model.library is not None:
        lines.append(
            f"{counted(len(set(model.library.names)), 'name')} from {counted(len(model.library), 'example')}"
        )
    if (lesson := model.lesson) is not None:
        names = ", ".join(name for part in (model.scorer, model.detector) if part for name in part.names)
        used = f"{counted(lesson.objects, 'object')} in {counted(lesson.pictures, 'picture')}"
        lines.append(f"Taught from {used}" + (f": {names}" if names else ""))
        if lesson.accuracy is not None:
            detection, precision, f1 = lesson.accuracy
            lines.append(
                f"Expect F1 {f1:.2f} on pictures like these: "
                f"{detection:.0%} of objects found, {precision:.0%} of finds right"
            )
        if lesson.partly_marked and model.detector and model.detector.guide.classifier:
            lines.append(
                f"In {counted(lesson.partly_marked, 'picture')}, only some objects seem to be marked"
            )
    if model.unannotated:
        lines.append(f"Left out {counted(model.unannotated, 'picture')} that the truth does not mention")
    if model.ribbons is not None:
        lines.append(f"Taught the ribbon kind {model.ribbons.name}")
        lines.append(f"Expect F1 {model.ribbons.expected_f1:.2f} on pictures like these, by pixels within 2")
    if model.normal is not None:
        lines.append(f"Kept {counted(len(model.normal), 'good example')}")
    return lines
