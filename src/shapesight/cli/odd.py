"""``shapesight odd``"""

from pathlib import Path
from typing import Annotated, Any

from shapesight.cli import console, options
from shapesight.cli.options import option
from shapesight.engine.resources import Resources

_LISTED = 5
_GOOD, _CHOICE = "Good examples", "What a person would pick"


@options.with_settings(Resources, omit=["tile"])
def command(
    shapes: options.Shapes,
    output: options.OutputTable = Path("odd.csv"),
    normal: Annotated[Path | None, option(_GOOD, "Compare with those in this folder.", metavar="DIR")] = None,
    model: Annotated[Path | None, option(_GOOD, "Compare with those in this model.", metavar="FILE")] = None,
    false_alarms: Annotated[
        str | None,
        option(_GOOD, "The share of good parts that may be flagged (default: 2%).", metavar="RATE"),
    ] = None,
    defects: Annotated[
        Path | None, option(_GOOD, "Known bad examples, in a sub-folder for each defect.", metavar="DIR")
    ] = None,
    pixel_size: Annotated[
        str | None, option(options.SIZES, "Such as 0.25mm. Reasons use it, and size counts.", metavar="L")
    ] = None,
    choice: Annotated[bool, option(_CHOICE, "Give Maruyama's first and second choice.", "--choice")] = False,
    weights: Annotated[
        int | None, option(_CHOICE, "Choose by this weight vector of his (default: 3).", min=1, max=6)
    ] = None,
    picks: Annotated[
        Path | None, option(_CHOICE, "Fit the weights to a table of set, image, picked.", metavar="FILE")
    ] = None,
    **resources: Any,
) -> None:
    """Say which shapes or photos are odd, why and where (anomaly detection).

    Each is compared with known good examples, or else with those that look like it. An oddness above 1
    is flagged. A file may be a photo of parts or of a surface, a silhouette, or a table of x, y points.

    Example: `shapesight odd screws --normal good -o odd.csv`
    """
    from shapesight.pipelines import choices
    from shapesight.pipelines.odd import odd_files

    with console.progress() as progress:
        paths, result, ranks = odd_files(
            shapes,
            output,
            normal=normal,
            model=model,
            defects=defects,
            false_alarms=false_alarms,
            pixel_size=pixel_size,
            rule=choices.choose_rule(weights, picks) if choice or weights or picks else None,
            protected=[picks] if picks else [],
            resources=Resources(**resources),
            progress=progress,
        )

    lines = [f"{console.counted(len(paths), 'shape')}, {result.odd.sum():,} odd"]
    lines += [f"  {paths[row]}: {result.reasons[row]}" for row in result.oddest(_LISTED)]
    if ranks is not None:
        lines += [f"{rank.capitalize()} choice: {paths[list(ranks).index(rank)]}" for rank in choices.RANKS]
    console.finish(progress, *lines, f"Table: {output}", f"Report: {output.with_suffix('.html')}")
