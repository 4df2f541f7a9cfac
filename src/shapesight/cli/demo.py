"""``shapesight demo``."""

import shlex
from pathlib import Path

from shapesight.cli import console, options
from shapesight.cli.scan import show_summary


def command(
    output: options.OutputFolder = Path("shapesight-demo"),
) -> None:
    """Draw a tray of parts, one of them chipped, and scan it.

    Nothing is downloaded. The picture, the examples and the results go into ./shapesight-demo.
    """
    from shapesight.pipelines.demo.run import EXAMPLES, PICTURE, REFERENCE, demo

    with console.progress() as progress:
        summary = demo(output, progress=progress)
    show_summary(progress, summary)
    same = "scan", output / PICTURE, "-o", output, "--examples", output / EXAMPLES, "--reference", REFERENCE
    console.say(f"\nOpen the report in a browser. It was made by:\n  shapesight {shlex.join(map(str, same))}")
