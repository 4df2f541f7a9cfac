"""``shapesight ribbons``."""

from pathlib import Path
from typing import Annotated

import typer

from shapesight.cli import console
from shapesight.cli import options as shared
from shapesight.cli.options import FINDING, SIZES, option


def command(
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT", help="Pictures, or folders of them.", readable=False)
    ],
    output: shared.OutputFolder,
    no_report: shared.NoReport = False,
    model: Annotated[
        Path | None, option(FINDING, "What 'shapesight teach --ribbons' made.", metavar="FILE")
    ] = None,
    polarity: Annotated[
        str, option(FINDING, "Ribbons are dark, bright, or auto (both; the default).", metavar="WORD")
    ] = "auto",
    mask: Annotated[
        Path | None, option(FINDING, "Look only where this raster or GeoJSON marks.", metavar="FILE")
    ] = None,
    pixel_size: Annotated[
        str | None, option(SIZES, "Such as 0.25mm, or 0.25mm,0.5mm for width and height.", metavar="L")
    ] = None,
) -> None:
    """Trace cracks, roads, rivers and fibres, and measure their network.

    Writes a mask for each picture, ribbons.csv, junctions.csv, lines.csv, images.csv, run.json and
    report.html. No setting is needed where ribbons stand out; teach the others from a few masks.

    Example: `shapesight ribbons photos -o out --pixel-size 0.5mm`
    """
    from shapesight.pipelines.ribbons import MASKS, REPORT, TABLE, RibbonSettings, ribbon_files

    settings = RibbonSettings(model, polarity, pixel_size, mask)
    with console.progress() as batch:
        images = ribbon_files(inputs, output, settings, report=not no_report, batch=batch)
    done = images["status"] == "ok"
    ribbons = console.counted(int(images["count"][done].sum()), "ribbon")
    junctions = console.counted(int(images["junctions"][done].sum()), "junction")
    console.finish(
        batch,
        f"{ribbons} and {junctions} in {console.counted(done.sum(), 'picture')}",
        f"Masks:  {output / MASKS}",
        f"Table:  {output / TABLE}",
        *[f"Report: {output / REPORT}"] * (not no_report),
    )
