"""``shapesight odd``"""

from pathlib import Path
from typing import Annotated

import typer

from shapesight.cli import console
from shapesight.core.errors import UsageError

_LISTED = 5
_CHOICE = "What a person would pick"


def command(
    shapes: Annotated[
        list[Path],
        typer.Argument(metavar="SHAPE...", help="Files that hold one shape each, or folders of them."),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The table; a report goes beside it.")
    ] = Path("odd.csv"),
    normal: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Compare with the known good examples in this folder.")
    ] = None,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Compare with the good examples in this model.")
    ] = None,
    choice: Annotated[
        bool,
        typer.Option(
            "--choice", help="Also give Maruyama's first and second choice.", rich_help_panel=_CHOICE
        ),
    ] = False,
    weights: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=6,
            help="Choose by this one of his weight vectors, not the third.",
            rich_help_panel=_CHOICE,
        ),
    ] = None,
    picks: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Choose by weights fitted to your own picks: a table of set, image, picked.",
            rich_help_panel=_CHOICE,
        ),
    ] = None,
) -> None:
    """Say which shapes are odd, why and where.

    Each shape is compared with those that look like it, or with known good examples. An oddness above 1
    is flagged, so a sound batch has no flags. A shape is a silhouette, a photo of one thing, or a table
    of x, y points.
    """
    from shapesight.odd.attention import WEIGHTS, ChoiceRule
    from shapesight.run import choices, odd

    if normal and model:
        raise UsageError("give --normal or --model, not both")
    paths = odd.checked_inputs(shapes, output, [each for each in (normal, model, picks) if each])
    rule = ChoiceRule(WEIGHTS[weights or 3])
    if picks:
        rule = choices.fit_choices(*choices.read_picks(picks), rule)
    with console.progress() as batch:
        good = odd.read_normal(normal, batch) if normal else odd.stored_normal(model) if model else None
        paths, result = odd.judge_files(paths, good, batch)
        ranks = choices.choice_column(paths, rule) if choice or weights or picks else None
        odd.write_oddness(output, paths, result, good, {} if ranks is None else {"choice": ranks})

    lines = [f"{console.counted(len(paths), 'shape')}, {result.odd.sum():,} odd"]
    lines += [f"  {paths[row]}: {result.reasons[row]}" for row in result.oddest(_LISTED)]
    if ranks is not None:
        lines += [f"{rank.capitalize()} choice: {paths[list(ranks).index(rank)]}" for rank in choices.RANKS]
    console.finish(batch, *lines, f"Table: {output}", f"Report: {output.with_suffix('.html')}")
