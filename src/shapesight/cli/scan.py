"""``shapesight scan``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from shapesight.cli import console
from shapesight.run.batch import Batch

if TYPE_CHECKING:
    from shapesight.run.results import Summary

_OUTPUT, _NAMES, _SIZES, _FINDING, _LARGE = "Output", "Names and oddness", "Sizes", "Finding", "Large jobs"
_SHOWN_NAMES, _SHOWN_ODD = 8, 3


def _option(panel: str, text: str, *flags: str, metavar: str | None = None) -> Any:
    return typer.Option(*flags, help=text, metavar=metavar, rich_help_panel=panel, show_default=False)


def command(
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT", help="Pictures, or folders of them.", readable=False)
    ],
    output: Annotated[Path, _option(_OUTPUT, "The folder to write to.", "--output", "-o", metavar="DIR")],
    formats: Annotated[
        str,
        _option(
            _OUTPUT, "Any of csv, parquet, geojson, coco, labels, rois, chips.", "--format", metavar="A,B"
        ),
    ] = "csv",
    no_report: Annotated[bool, _option(_OUTPUT, "Do not write report.html.", "--no-report")] = False,
    examples: Annotated[
        Path | None, _option(_NAMES, "A sub-folder for each name, one example a file.", metavar="DIR")
    ] = None,
    model: Annotated[Path | None, _option(_NAMES, "What 'shapesight teach' made.", metavar="FILE")] = None,
    upright: Annotated[
        bool, _option(_NAMES, "Allow only small turns and no mirroring.", "--upright")
    ] = False,
    normal: Annotated[
        Path | None, _option(_NAMES, "Known good examples to compare with.", metavar="DIR")
    ] = None,
    complexes: Annotated[
        Path | None, _option(_NAMES, "Groups of objects to look for.", metavar="FILE")
    ] = None,
    pixel_size: Annotated[
        str | None, _option(_SIZES, "Such as 0.25mm, or 0.25mm,0.5mm for width and height.", metavar="L")
    ] = None,
    reference: Annotated[
        str | None, _option(_SIZES, "An object in every picture, such as coin=23mm.", metavar="NAME=L")
    ] = None,
    min_size: Annotated[
        str | None, _option(_SIZES, "The least diameter, such as 12px or 2mm.", metavar="L")
    ] = None,
    max_size: Annotated[str | None, _option(_SIZES, "The greatest diameter.", metavar="L")] = None,
    labels: Annotated[
        bool, _option(_FINDING, "Inputs are label images from another tool.", "--labels")
    ] = False,
    polarity: Annotated[
        str, _option(_FINDING, "Objects are bright, dark, or auto (the default).", metavar="WORD")
    ] = "auto",
    channel: Annotated[
        str | None, _option(_FINDING, "Look at one: a number from 1, red, green, blue or grey.", metavar="C")
    ] = None,
    threshold: Annotated[
        float | None, _option(_FINDING, "Objects are the pixels beyond this value.", metavar="V")
    ] = None,
    split: Annotated[
        bool | None,
        _option(_FINDING, "Cut touching objects apart (default: unless a mask).", "--split/--no-split"),
    ] = None,
    mask: Annotated[
        Path | None, _option(_FINDING, "Scan only what this raster or GeoJSON marks.", metavar="FILE")
    ] = None,
    invert_mask: Annotated[
        bool, _option(_FINDING, "Scan what the mask does not mark.", "--invert-mask")
    ] = False,
    exclude_border: Annotated[
        bool, _option(_FINDING, "Drop objects that the picture's edge cuts.", "--exclude-border")
    ] = False,
    workers: Annotated[int | None, _option(_LARGE, "Threads (default: one a core).", metavar="N")] = None,
    tile: Annotated[int, _option(_LARGE, "The side of a tile (default: 4096).", metavar="PIXELS")] = 4096,
    scheduler: Annotated[
        str | None, _option(_LARGE, "Run on this Dask cluster, such as tcp://HOST:8786.", metavar="ADDRESS")
    ] = None,
) -> None:
    """Find, measure and name the objects in pictures, and flag the odd ones.

    Writes objects.csv, images.csv, run.json and report.html. No setting is needed. If it is stopped, the
    same command goes on from where it was.

    Example: `shapesight scan photos -o out --examples parts --pixel-size 0.25mm`
    """
    options = dict(locals())
    from shapesight.run.scan import scan_files

    options.update(
        report=not options.pop("no_report"),
        formats=formats.lower().replace(",", " ").split(),
        channel=int(channel) if channel and channel.isdecimal() else channel,
    )
    with console.progress() as batch:
        summary = scan_files(**options, batch=batch)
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
        lines.append(
            f"Groups: {console.counted(len(missing), 'complex', 'complexes')}, {sum(map(bool, missing)):,} with parts missing"
        )
    lines.append(f"Table:  {summary.table}")
    if summary.report:
        lines.append(f"Report: {summary.report}")
    console.finish(batch, *lines)
