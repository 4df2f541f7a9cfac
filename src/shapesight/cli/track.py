"""``shapesight track``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from shapesight.cli import console, options
from shapesight.engine.resources import Resources
from shapesight.pipelines.settings import FindingSettings, NamingSettings, SizeSettings


@options.with_settings(NamingSettings, SizeSettings, FindingSettings, Resources)
def command(
    inputs: Annotated[
        list[Path],
        typer.Argument(
            metavar="FRAMES|POINTS",
            help="A folder of frames, a stack, a video, or a CSV file of frame, x, y.",
        ),
    ],
    output: options.OutputFolder,
    max_distance: Annotated[
        float | None, typer.Option(metavar="L", help="No object moves farther in one frame (pixels).")
    ] = None,
    max_gap: Annotated[
        int | None,
        typer.Option(metavar="N", help="The most frames that an object may go unseen (default: 3)."),
    ] = None,
    no_report: options.NoReport = False,
    **settings: Any,
) -> None:
    """Link points, or the objects of frames, into tracks.

    Writes tracks.csv, run.json and report.html. How the objects move is estimated from the data, so no
    setting is needed. A table keeps its rows and columns, and gains track, parent, smoothed positions and
    velocities.

    Example: `shapesight track frames -o out`
    """
    from shapesight.pipelines.track.run import REPORT, TABLE, track_files

    with console.progress() as progress:
        totals = track_files(
            inputs,
            output,
            max_distance=max_distance,
            max_gap=max_gap,
            report=not no_report,
            progress=progress,
            **settings,
        )
    tracks = console.counted(totals["tracks"], "track")
    console.finish(
        progress,
        f"{tracks} from {console.counted(totals['sightings'], 'detection')}",
        f"Table:  {output / TABLE}",
        *[f"Report: {output / REPORT}"] * (not no_report),
    )
