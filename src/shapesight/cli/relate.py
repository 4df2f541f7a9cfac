"""``shapesight relate``."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from shapesight.cli import console
from shapesight.cli import options as shared
from shapesight.core.errors import UsageError
from shapesight.pipelines.settings import FindingSettings, NamingSettings, ScanSettings, SizeSettings


@shared.with_settings(NamingSettings, SizeSettings, FindingSettings)
def command(
    picture: Annotated[Path, typer.Argument(metavar="PICTURE", help="One picture, mask or label image.")],
    output: shared.OutputFolder,
    pool: Annotated[
        str, typer.Option(metavar="all|adjacent", help="Relate any two objects, or only those that touch.")
    ] = "all",
    valency: Annotated[
        str,
        typer.Option(metavar="LEAST,MOST|none", help="The relations that each object gets from the pool."),
    ] = "3,6",
    connect: Annotated[bool, typer.Option(help="Join separate pieces of the graph.")] = True,
    depth: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A range image: adds the 3-D attributes.")
    ] = None,
    focal: Annotated[
        float | None, typer.Option(metavar="PIXELS", help="The range camera's focal length.")
    ] = None,
    graphml: Annotated[bool, typer.Option("--graphml", help="Also write relations.graphml.")] = False,
    no_report: shared.NoReport = False,
    **settings: Any,
) -> None:
    """Build the graph of a picture's objects and their relations.

    Writes nodes.csv, relations.csv and report.html. A relation has distance, direction, shared
    border, and differences in size and intensity; none depends on the picture's scale or brightness.

    Example: `shapesight relate cells.tif --labels --pool adjacent --valency none -o out`
    """
    from shapesight.pipelines.relate import RELATIONS, REPORT, relate_file
    from shapesight.relations.graph import GraphSettings

    graphing = GraphSettings(
        pool=pool, valency=_parse_valency(valency), connect=connect, depth=depth, focal=focal
    )
    scanning = ScanSettings(**settings)
    with console.progress() as progress:
        progress.begin("Relating")
        graph = relate_file(picture, output, scanning, graphing, graphml=graphml, report=not no_report)
    objects, pairs = (
        console.counted(len(graph.objects), "object"),
        console.counted(len(graph) // 2, "related pair"),
    )
    console.finish(
        progress,
        f"{objects}, {pairs}",
        f"Table:  {output / RELATIONS}",
        *[f"Report: {output / REPORT}"] * (not no_report),
    )


def _parse_valency(text: str) -> tuple[int, int] | None:
    if text.strip().lower() == "none":
        return None
    match = re.fullmatch(r"\s*([0-9]{1,6})\s*,\s*([0-9]{1,6})\s*", text)
    if match is None:
        raise UsageError(f"valency must be two numbers such as 3,6, or none; got {text!r}")
    return int(match[1]), int(match[2])
