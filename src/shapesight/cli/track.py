"""``shapesight track``."""

from pathlib import Path
from typing import Annotated

import typer

from shapesight.cli import console
from shapesight.cli import options as shared


def command(
    inputs: Annotated[
        list[Path],
        typer.Argument(
            metavar="FRAMES|POINTS", help="A folder of frames, a TIFF stack, or a CSV file of frame, x, y."
        ),
    ],
    output: shared.OutputFolder,
    max_distance: Annotated[
        float | None, typer.Option(metavar="L", help="No object moves farther in one frame (pixels).")
    ] = None,
    max_gap: Annotated[
        int | None,
        typer.Option(metavar="N", help="The most frames that an object may go unseen (default: 3)."),
    ] = None,
    no_report: shared.NoReport = False,
    examples: shared.Examples = None,
    model: shared.Model = None,
    min_size: shared.MinSize = None,
    max_size: shared.MaxSize = None,
    labels: shared.Labels = False,
    polarity: shared.Polarity = "auto",
    channel: shared.Channel = None,
    threshold: shared.Threshold = None,
    split: shared.Split = None,
) -> None:
    """Link points, or the objects of frames, into tracks.

    Writes tracks.csv, run.json and report.html. How the objects move is estimated from the data, so no
    setting is needed. A table keeps its rows and columns, and gains track, parent, smoothed positions and
    velocities.

    Example: `shapesight track frames -o out`
    """
    options = dict(locals())
    from shapesight.pipelines.track.run import REPORT, TABLE, track_files

    with console.progress() as batch:
        totals = track_files(report=not options.pop("no_report"), batch=batch, **options)
    tracks, sightings = (
        console.counted(totals["tracks"], "track"),
        console.counted(totals["sightings"], "sighting"),
    )
    console.finish(
        batch,
        f"{tracks} from {sightings}",
        f"Table:  {output / TABLE}",
        *[f"Report: {output / REPORT}"] * (not no_report),
    )
