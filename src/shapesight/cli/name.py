"""``shapesight name``"""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from shapesight.cli import console, options
from shapesight.engine.resources import Resources

_LISTED = 8


@options.with_settings(Resources, omit=["tile"])
def command(
    shapes: options.Shapes,
    output: options.OutputTable = Path("names.csv"),
    examples: options.Examples = None,
    model: options.Model = None,
    upright: options.Upright = False,
    method: Annotated[
        str | None,
        options.option(
            options.NAMES,
            "elastic (the default), outline, correlation, planes, bubbles, perceptron or slits.",
            metavar="WORD",
        ),
    ] = None,
    **resources: Any,
) -> None:
    """Name shapes from one or a few examples of each name.

    A shape is a silhouette, a line drawing, a photo of one thing, or a table of x, y points. It matches at
    any position, size, rotation and mirroring. Photos are named by their look, colour and size as well.
    Each gets the nearest name; `known` says whether it fits.
    """
    from shapesight.pipelines.naming import name_files

    with console.progress() as progress:
        columns = name_files(
            shapes,
            output,
            examples=examples,
            model=model,
            upright=upright,
            method=method,
            resources=Resources(**resources),
            progress=progress,
        )

    names, known = columns["name"], columns["known"]
    lines = [f"{console.counted(len(names), 'shape')} named; {(~known).sum():,} fit no example"]
    tally = Counter(names[known]).most_common()
    lines += [f"  {count:,} {name}" for name, count in tally[:_LISTED]]
    lines += [f"  and {console.counted(len(tally) - _LISTED, 'more name')}"] * (len(tally) > _LISTED)
    console.finish(progress, *lines, f"Table: {output}", f"Report: {output.with_suffix('.html')}")
