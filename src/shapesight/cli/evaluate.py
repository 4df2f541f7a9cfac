"""``shapesight evaluate``."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from shapesight.cli import console
from shapesight.cli.console import counted

if TYPE_CHECKING:
    from shapesight.evaluation.comparison import Evaluation

_WIDEST_TABLE = 120


def command(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The output folder of a scan.", show_default=False)
    ],
    truth: Annotated[
        Path,
        typer.Option(
            metavar="PATH",
            help="A table of boxes (image,class,x0,y0,x1,y1) or points (image,x,y), a folder of label "
            "images, or an export in COCO, YOLO, Pascal VOC, LabelMe, CVAT, Label Studio or QuPath format.",
            show_default=False,
        ),
    ],
    overlap: Annotated[
        float, typer.Option(help="The least intersection over union (IoU) of two boxes that match.")
    ] = 0.5,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="Where to write, if not into DIR.")
    ] = None,
    report: Annotated[bool, typer.Option(help="Write evaluation.html, which shows the mistakes.")] = True,
) -> None:
    """Compare a scan with annotations: detection probability, false alarms, F1 and confusion.

    Writes evaluation.csv, confusion.csv and evaluation.html.
    """
    from shapesight.pipelines.evaluate import evaluate, write_evaluation

    result = evaluate(folder, truth, overlap=overlap)
    write_evaluation(result, output or folder, report=report)
    for index, line in enumerate(_summary(result)):
        console.say(line, bold=index == 0)
    for remark in result.remarks:
        console.warn(remark)
    if report:
        console.say(f"Report: {(output or folder) / 'evaluation.html'}")


def _summary(result: "Evaluation") -> Iterator[str]:
    from shapesight.evaluation.comparison import HIT, IGNORED, WRONG_NAME

    found, alarms, pictures = result.count(HIT, WRONG_NAME), result.false_alarms, len(result.pages)
    yield f"F1 {_share(result.f1)} at overlap {result.least_overlap:g}, on {counted(pictures, 'picture')}"
    yield f"Detection probability {_share(result.detection_probability)}: {found:,} of {result.true_count:,}"
    yield f"False alarms {alarms:,}: {alarms / pictures:.2f} a picture, precision {_share(result.precision)}"
    if result.count(IGNORED):
        yield f"Not counted: {counted(result.count(IGNORED), 'find')} in ignore regions"
    if result.named:
        yield f"F1 with names {_share(result.f1_named)}: {counted(result.count(WRONG_NAME), 'wrong name')}"
    lines = _aligned({name: column.tolist() for name, column in result.confusion.items()})
    yield from ["", *lines, ""] if len(lines[0]) <= _WIDEST_TABLE else ["Confusion: see confusion.csv"]


def _share(value: float) -> str:
    return "undefined" if math.isnan(value) else f"{value:.3f}"


def _aligned(columns: Mapping[str, Sequence[Any]]) -> list[str]:
    """A table as lines: the first column to the left, the others to the right."""
    padded = []
    for index, (name, values) in enumerate(columns.items()):
        cells = [name, *map(str, values)]
        padded.append([(cell.rjust if index else cell.ljust)(max(map(len, cells))) for cell in cells])
    return ["  ".join(row) for row in zip(*padded, strict=True)]
