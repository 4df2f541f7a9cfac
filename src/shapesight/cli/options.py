"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

OUTPUT, NAMES, SIZES, FINDING = "Output", "Names and oddness", "Sizes", "Finding"


def option(panel: str, text: str, *flags: str, **more: Any) -> Any:
    return typer.Option(*flags, help=text, rich_help_panel=panel, show_default=False, **more)


def _channel(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


OutputFolder = Annotated[Path, option(OUTPUT, "The folder to write to.", "--output", "-o", metavar="DIR")]
NoReport = Annotated[bool, option(OUTPUT, "Do not write report.html.", "--no-report")]
Examples = Annotated[
    Path | None, option(NAMES, "A sub-folder for each name, one example a file.", metavar="DIR")
]
Model = Annotated[Path | None, option(NAMES, "What 'shapesight teach' made.", metavar="FILE")]
MinSize = Annotated[str | None, option(SIZES, "The least diameter, such as 12px or 2mm.", metavar="L")]
MaxSize = Annotated[str | None, option(SIZES, "The greatest diameter.", metavar="L")]
Labels = Annotated[bool, option(FINDING, "Inputs are label images from another tool.", "--labels")]
Polarity = Annotated[str, option(FINDING, "Objects are bright, dark, or auto (the default).", metavar="WORD")]
Channel = Annotated[
    str | None,
    option(FINDING, "Look at one: a number from 1, red, green, blue or grey.", metavar="C", parser=_channel),
]
Threshold = Annotated[float | None, option(FINDING, "Objects are the pixels beyond this value.", metavar="V")]
Split = Annotated[
    bool | None, option(FINDING, "Cut touching objects apart (default: unless a mask).", "--split/--no-split")
]
Shapes = Annotated[
    list[Path], typer.Argument(metavar="SHAPE...", help="Files that hold one shape each, or folders of them.")
]
OutputTable = Annotated[Path, typer.Option("--output", "-o", help="The table; a report goes beside it.")]
Upright = Annotated[bool, option(NAMES, "Allow only small turns and no mirroring.", "--upright")]
