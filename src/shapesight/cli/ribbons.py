"""``shapesight ribbons``."""

from typing import Any

from shapesight.cli import console, options
from shapesight.engine.resources import Resources
from shapesight.pipelines.settings import RibbonSettings, split_options


@options.with_settings(RibbonSettings, Resources, omit=["tile"])
def command(
    inputs: options.Inputs, output: options.OutputFolder, no_report: options.NoReport = False, **given: Any
) -> None:
    """Trace cracks, roads, rivers and fibres, and measure their network.

    Writes a mask for each picture, ribbons.csv, junctions.csv, lines.csv, images.csv, run.json and
    report.html. No setting is needed where ribbons stand out; teach the others from a few masks.

    Example: `shapesight ribbons photos -o out --pixel-size 0.5mm`
    """
    from shapesight.pipelines.ribbons import MASKS, REPORT, TABLE, ribbon_files

    settings, resources = split_options(given, RibbonSettings, Resources)
    with console.progress() as progress:
        images = ribbon_files(inputs, output, settings, resources, report=not no_report, progress=progress)
    done = images["status"] == "ok"
    ribbons = console.counted(int(images["count"][done].sum()), "ribbon")
    junctions = console.counted(int(images["junctions"][done].sum()), "junction")
    console.finish(
        progress,
        f"{ribbons} and {junctions} in {console.counted(done.sum(), 'picture')}",
        f"Masks:  {output / MASKS}",
        f"Table:  {output / TABLE}",
        *[f"Report: {output / REPORT}"] * (not no_report),
    )
