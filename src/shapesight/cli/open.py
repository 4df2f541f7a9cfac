"""``shapesight open``."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from shapesight.cli import console, options
from shapesight.core.options import options_of
from shapesight.pipelines.settings import ScanSettings
from shapesight.pipelines.workbench import BY_HAND

_PAGE = "The page"

Pictures = Annotated[
    list[Path] | None,
    typer.Argument(metavar="[PICTURES]...", help="Pictures, or folders of them.", show_default=False),
]
Output = Annotated[
    Path | None,
    options.option(
        options.OUTPUT,
        "The folder for edits and results (default: NAME-results).",
        "--output",
        "-o",
        metavar="DIR",
    ),
]
Port = Annotated[
    int, options.option(_PAGE, "The port (default: any free one).", metavar="N", min=0, max=65535)
]
NoBrowser = Annotated[bool, options.option(_PAGE, "Only print the link.", "--no-browser")]


@options.with_settings(ScanSettings, omit=BY_HAND)
def command(
    pictures: Pictures = None,
    output: Output = None,
    port: Port = 0,
    no_browser: NoBrowser = False,
    **settings: Any,
) -> None:
    """Open the workbench: click a few objects, see them all, and correct the rest, in your browser.

    With no pictures, it offers the demo's and takes files that you drop on it. Every edit is saved at
    once, and the same command takes the work up again.

    Example: `shapesight open photos -o out`
    """
    import webbrowser

    from shapesight.pipelines.workbench.bench import Workbench
    from shapesight.workbench.server import Server

    defaults = options_of(ScanSettings)
    given = {
        name: value for name, value in settings.items() if value not in (defaults[name].default, [], None)
    }
    output = output or Path(f"{pictures[0].resolve().stem if pictures else 'shapesight'}-results")
    with Server(Workbench(pictures or [], output, **given), port) as server, suppress(KeyboardInterrupt):
        console.say(f"The workbench is at {server.url}", bold=True)
        console.say(f"Your edits are saved in {output} as you make them. Press Ctrl+C here to stop.")
        if not no_browser:
            webbrowser.open(server.url)
        server.wait()
