"""The ``shapesight`` command: its sub-commands, and how a failure ends one."""

import functools
import gc
import importlib.util
from collections.abc import Callable
from typing import Annotated, Any

import typer

from shapesight.cli import console
from shapesight.core.errors import UsageError, debugging, explain

app = typer.Typer(
    help="Find the objects in a picture, measure them, name them from a few examples, "
    "and show which are odd and why.",
    epilog="Start with 'shapesight demo'. Exit status: 0 all done, 1 some inputs failed, 2 wrong usage.",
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


def _register(name: str, command: Callable[..., None]) -> None:
    @app.command(name)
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


for _name in "demo", "scan", "teach", "name", "compare", "odd", "ribbons", "track", "relate", "evaluate":
    if importlib.util.find_spec(f"shapesight.cli.{_name}"):
        try:
            _register(_name, importlib.import_module(f"shapesight.cli.{_name}").command)
        except Exception as _error:
            console.warn(f"{_name} does not load: {_error!r}")


def main() -> None:
    # Searching Numba's many objects for cycles, at the start and at the exit, takes a third of a small scan.
    gc.set_threshold(50_000)
    try:
        app(prog_name="shapesight")
    finally:
        gc.freeze()
