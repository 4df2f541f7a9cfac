"""``shapesight sheet``."""

from pathlib import Path
from typing import Annotated

import typer

from shapesight.cli import console
from shapesight.core.errors import UsageError


def command(
    output: Annotated[Path, typer.Option("--output", "-o", help="A .pdf or .png file.")] = Path("sheet.pdf"),
    paper: Annotated[str, typer.Option(help="A4 or Letter.", metavar="SIZE")] = "A4",
) -> None:
    """Make a calibration sheet to print, on which a phone photo gives millimetres.

    Lay the objects inside its frame, photograph the whole sheet, and scan the photo with --sheet.
    """
    from shapesight.calibrate.sheet import CHECK_LINE, PAPERS, draw_sheet
    from shapesight.io.atomic import write_bytes

    page = draw_sheet(output.suffix, paper)
    if output.exists():
        sheets = (draw_sheet(output.suffix, size) for size in PAPERS)
        if not (output.is_file() and output.read_bytes() in sheets):
            raise UsageError(f"{output}: this command did not write it; move it away or choose another name")
    write_bytes(output, page)
    console.say(
        f"Wrote {output}. Print it at actual size, and check that its line is {CHECK_LINE:g} mm long.\n"
        "Scan photos of it with --sheet. If the line has another length, add it as in --sheet-line 97.5mm."
    )
