"""``shapesight name``"""

from collections import Counter
from pathlib import Path
from typing import Annotated

from shapesight.cli import console, options
from shapesight.core.errors import UsageError

_LISTED = 8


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
            "elastic (the default), correlation, planes, bubbles, perceptron or slits.",
            metavar="WORD",
        ),
    ] = None,
) -> None:
    """Name shapes from one or a few examples of each name.

    A shape is a silhouette, a line drawing, a photo of one thing, or a table of x, y points. It matches at
    any position, size, rotation and mirroring. Each gets the nearest name; `known` says whether it fits.
    """
    from shapesight.pipelines import naming
    from shapesight.pipelines import shapes as files

    if (examples is None) == (model is None):
        raise UsageError("give either --examples DIR or --model FILE")
    paths = files.checked_inputs(shapes, output, [model] if model else [], b"runner_up", "Named shapes")
    with console.progress() as batch:
        if examples:
            library = naming.read_examples(examples, upright, method or naming.DEFAULT_METHOD, batch)
        elif model:
            library = naming.stored_library(model, upright, method)
        columns = naming.name_files(paths, library, output, batch)

    names, known = columns["name"], columns["known"]
    lines = [f"{console.counted(len(names), 'shape')} named; {(~known).sum():,} fit no example"]
    tally = Counter(names[known]).most_common()
    lines += [f"  {count:,} {name}" for name, count in tally[:_LISTED]]
    lines += [f"  and {console.counted(len(tally) - _LISTED, 'more name')}"] * (len(tally) > _LISTED)
    console.finish(batch, *lines, f"Table: {output}", f"Report: {output.with_suffix('.html')}")
