"""The options that several commands share."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import Field
from pathlib import Path
from typing import Annotated, Any

import typer

from shapesight.core.options import PATH_WORDS, Function, options_of, with_keywords

OUTPUT, NAMES, SIZES = "Output", "Names", "Sizes"


def option(panel: str, text: str, *flags: str, **more: Any) -> Any:
    return typer.Option(*flags, help=text, rich_help_panel=panel, show_default=False, **more)


def with_settings(*groups: type, omit: Collection[str] = ()) -> Callable[[Function], Function]:
    """Give a command an option for each field of these groups. It takes them as ``**settings``."""
    keywords = [
        _keyword(each, _title(group, name))
        for group in groups
        for name, each in options_of(group).items()
        if name not in omit
    ]
    return lambda command: with_keywords(command, keywords)


def _title(group: type, name: str) -> str:
    owner: Any = next(base for base in group.__mro__ if name in inspect.get_annotations(base))
    return owner.title


def _keyword(setting: Field[Any], panel: str) -> inspect.Parameter:
    text, metavar, kind, flag = map(setting.metadata.get, ("text", "metavar", "kind", "flag"))
    kind, parser = kind or (Path if metavar in PATH_WORDS else str if metavar else bool), None
    if inspect.isfunction(kind):
        kind, parser = str, kind
    flag = flag or "--" + setting.name.replace("_", "-")
    details = option(panel, str(text), flag, metavar=metavar or None, parser=parser)
    annotation: Any = Annotated[kind | None, details]
    return inspect.Parameter(
        setting.name, inspect.Parameter.KEYWORD_ONLY, default=setting.default, annotation=annotation
    )


Inputs = Annotated[
    list[Path], typer.Argument(metavar="INPUT", help="Pictures, or folders of them.", readable=False)
]
OutputFolder = Annotated[Path, option(OUTPUT, "The folder to write to.", "--output", "-o", metavar="DIR")]
NoReport = Annotated[bool, option(OUTPUT, "Do not write report.html.", "--no-report")]
Examples = Annotated[
    Path | None, option(NAMES, "A sub-folder for each name, one example a file.", metavar="DIR")
]
Model = Annotated[Path | None, option(NAMES, "What 'shapesight teach' made.", metavar="FILE")]
Shapes = Annotated[
    list[Path], typer.Argument(metavar="SHAPE...", help="Files that hold one shape each, or folders of them.")
]
OutputTable = Annotated[Path, typer.Option("--output", "-o", help="The table; a report goes beside it.")]
Upright = Annotated[bool, option(NAMES, "Allow only small turns and no mirroring.", "--upright")]
