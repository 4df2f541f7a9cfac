"""The ``shapesight`` command: its sub-commands, and how a failure ends one."""

import functools
import gc
from collections.abc import Callable
from typing import Annotated, Any

import typer

from shapesight.cli import (
    compare,
    console,
    demo,
    evaluate,
    name,
    odd,
    relate,
    ribbons,
    scan,
    sheet,
    teach,
    track,
    watch,
    weights,
)
from shapesight.cli import open as open_
from shapesight.core.errors import UsageError, debugging, explain

app = typer.Typer(
    help="Find the objects in a picture, measure them, name them from a few examples, "
    "and show which are odd and why.",
    epilog="Start with 'shapesight demo'. Exit status: 0 all done, 1 some inputs failed, 2 wrong usage, "
    "3 something did not meet the spec.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from shapesight.core.version import VERSION

        console.say(f"shapesight {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def _register(title: str, command: Callable[..., None]) -> None:
    @app.command(title)
    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        from shapesight.core.jit import on_first_compile

        on_first_compile(_announce_compiling)
        try:
            command(**arguments)
        except (typer.Exit, typer.BadParameter):
            raise
        except KeyboardInterrupt:
            console.warn("Interrupted. No output was left half written.")
            raise typer.Exit(130) from None
        except Exception as error:
            if debugging():
                raise
            console.error(explain(error))
            raise typer.Exit(2 if isinstance(error, UsageError) else 1) from None


def _announce_compiling() -> None:
    console.warn("Compiling for this machine. This takes up to a minute, the first time only.")


_register("demo", demo.command)
_register("open", open_.command)
_register("scan", scan.command)
_register("watch", watch.command)
_register("sheet", sheet.command)
_register("teach", teach.command)
_register("evaluate", evaluate.command)
_register("name", name.command)
_register("compare", compare.command)
_register("odd", odd.command)
_register("ribbons", ribbons.command)
_register("track", track.command)
_register("relate", relate.command)
_register("weights", weights.command)


def main() -> None:
    # Searching Numba's many objects for cycles, at the start and at the exit, takes a third of a small scan.
    gc.set_threshold(50_000)
    try:
        app(prog_name="shapesight")
    finally:
        gc.freeze()
