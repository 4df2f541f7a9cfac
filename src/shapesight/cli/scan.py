"""``shapesight scan``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shapesight.cli import console, options
from shapesight.cli.options import FINDING, NAMES, OUTPUT, SIZES, option
from shapesight.engine.batch import Batch

if TYPE_CHECKING:
    from shapesight.pipelines.scan.totals import Summary

_LARGE = "Large jobs"
_SHOWN_NAMES, _SHOWN_ODD = 8, 3

Inputs = Annotated[
    list[Path], typer.Argument(metavar="INPUT", help="Pictures, or folders of them.", readable=False)
]
Formats = Annotated[
    str, option(OUTPUT, "Any of csv, parquet, geojson, coco, labels, rois, chips.", "--format", metavar="A,B")
]
Models = Annotated[
    list[Path] | None,
    option(NAMES, "What 'shapesight teach' made. Repeat it to add ribbons.", metavar="FILE"),
]
Normal = Annotated[Path | None, option(NAMES, "Known good examples to compare with.", metavar="DIR")]
Complexes = Annotated[Path | None, option(NAMES, "Groups of objects to look for.", metavar="FILE")]
PixelSize = Annotated[
    str | None, option(SIZES, "Such as 0.25mm, or 0.25mm,0.5mm for width and height.", metavar="L")
]
Reference = Annotated[
    str | None, option(SIZES, "An object in every picture, such as coin=23mm.", metavar="NAME=L")
]
Mask = Annotated[Path | None, option(FINDING, "Scan only what this raster or GeoJSON marks.", metavar="FILE")]
InvertMask = Annotated[bool, option(FINDING, "Scan what the mask does not mark.", "--invert-mask")]
ExcludeBorder = Annotated[
    bool, option(FINDING, "Drop objects that the picture's edge cuts.", "--exclude-border")
]
Workers = Annotated[int | None, option(_LARGE, "The cores to use (default: all).", metavar="N")]
Tile = Annotated[int, option(_LARGE, "The side of a tile (default: 4096).", metavar="PIXELS")]
Scheduler = Annotated[
    str | None, option(_LARGE, "Run on this Dask cluster, such as tcp://HOST:8786.", metavar="ADDRESS")
]


def command(
    inputs: Inputs,
    output: options.OutputFolder,
    formats: Formats = "csv",
    no_report: options.NoReport = False,
    examples: options.Examples = None,
    model: Models = None,
    upright: options.Upright = False,
    normal: Normal = None,
    complexes: Complexes = None,
    pixel_size: PixelSize = None,
    reference: Reference = None,
    min_size: options.MinSize = None,
    max_size: options.MaxSize = None,
    labels: options.Labels = False,
    polarity: options.Polarity = "auto",
    channel: options.Channel = None,
    threshold: options.Threshold = None,
    split: options.Split = None,
    mask: Mask = None,
    invert_mask: InvertMask = False,
    exclude_border: ExcludeBorder = False,
    workers: Workers = None,
    tile: Tile = 4096,
    scheduler: Scheduler = None,
) -> None:
    """Find, measure and name the objects in pictures, and flag the odd ones.

    Writes objects.csv, images.csv, run.json and report.html. No setting is needed. If it is stopped, the
    same command goes on from where it was.

    Example: `shapesight scan photos -o out --examples parts --pixel-size 0.25mm`
    """
    given = dict(locals())
    from shapesight.pipelines.scan.run import scan_files

    given.update(report=not given.pop("no_report"), formats=formats.lower().replace(",", " ").split())
    with console.progress() as batch:
        summary = scan_files(**given, batch=batch)
    show_summary(batch, summary)


def show_summary(batch: Batch, summary: "Summary") -> None:
    lines = [
        f"{console.counted(summary.objects, 'object')} in {console.counted(summary.pictures, 'picture')}"
    ]
    if summary.resumed:
        lines[0] += f" ({console.counted(summary.resumed, 'file')} unchanged since an earlier run)"
    if summary.names:
        names = [f"{name} {count:,}" for name, count in summary.names.most_common(_SHOWN_NAMES)]
        lines.append("Names:  " + ", ".join(names) + (", ..." if len(summary.names) > _SHOWN_NAMES else ""))
    if summary.objects:
        lines.append(f"Odd:    {summary.odd or 'none'}")
    for (image, page, number), reason in list(summary.reasons.items())[:_SHOWN_ODD]:
        lines.append(f"        {Path(image).name}{f' page {page}' if page else ''} #{number}: {reason}")
    if summary.complexes is not None:
        missing = [text for found in summary.complexes for text in found["missing"]]
        complexes = console.counted(len(missing), "complex", "complexes")
        lines.append(f"Groups: {complexes}, {sum(map(bool, missing)):,} with parts missing")
    lines.append(f"Table:  {summary.table}")
    if summary.report:
        lines.append(f"Report: {summary.report}")
    console.finish(batch, *lines)
