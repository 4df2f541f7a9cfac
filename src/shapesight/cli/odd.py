"""``shapesight odd``"""

from pathlib import Path
from typing import Annotated

from shapesight.cli import console, options
from shapesight.cli.options import option
from shapesight.core.errors import UsageError

_LISTED = 5
_GOOD, _CHOICE = "Good examples", "What a person would pick"


def command(
    shapes: options.Shapes,
    output: options.OutputTable = Path("odd.csv"),
    normal: Annotated[Path | None, option(_GOOD, "Compare with those in this folder.", metavar="DIR")] = None,
    model: Annotated[Path | None, option(_GOOD, "Compare with those in this model.", metavar="FILE")] = None,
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
) -> None:
    """Say which shapes are odd, why and where.

    Each shape is compared with those that look like it, or with known good examples. An oddness above 1
    is flagged, so a sound batch has no flags. A shape is a silhouette, a photo of one thing, or a table
    of x, y points.
    """
    from shapesight.odd.attention import WEIGHTS, ChoiceRule
    from shapesight.pipelines import choices, odd
    from shapesight.pipelines.shapes import checked_inputs

    if normal and model:
        raise UsageError("give --normal or --model, not both")
    paths = checked_inputs(shapes, output, [*filter(None, (model, picks))], b"odd_reason", "Odd shapes")
    pixel = odd.parse_pixel(pixel_size)
    rule = ChoiceRule(WEIGHTS[weights or 3])
    if picks:
        rule = choices.fit_choices(*choices.read_picks(picks), rule)
    with console.progress() as batch:
        good = odd.read_normal(normal, batch) if normal else odd.stored_normal(model) if model else None
        paths, result = odd.judge_files(paths, good, pixel, batch)
        ranks = choices.choice_column(paths, rule) if choice or weights or picks else None
        odd.write_oddness(output, paths, result, good, {} if ranks is None else {"choice": ranks})

    lines = [f"{console.counted(len(paths), 'shape')}, {result.odd.sum():,} odd"]
    lines += [f"  {paths[row]}: {result.reasons[row]}" for row in result.oddest(_LISTED)]
    if ranks is not None:
        lines += [f"{rank.capitalize()} choice: {paths[list(ranks).index(rank)]}" for rank in choices.RANKS]
    console.finish(batch, *lines, f"Table: {output}", f"Report: {output.with_suffix('.html')}")
