"""``shapesight weights``."""

from pathlib import Path
from typing import Annotated

import typer

from shapesight.cli import console


def command(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Also copy them into this folder.")
    ] = None,
) -> None:
    """Download the pretrained weights now (244 MB), and not when a picture first needs them.

    For a computer with no network, copy DIR to it and set the environment variable SHAPESIGHT_WEIGHTS=DIR.
    """
    from shapesight.pretrained.weights import fetch_weights

    for path in fetch_weights(folder):
        console.say(str(path))
