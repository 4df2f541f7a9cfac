"""``shapesight compare``"""

from pathlib import Path
from typing import Annotated, Any

from shapesight.cli import console, options
from shapesight.engine.resources import Resources

_COLLECTION = "The collection"


@options.with_settings(Resources, omit=["tile"])
def command(
    shapes: options.Shapes,
    output: options.OutputTable = Path("distances.csv"),
    upright: options.Upright = False,
    outline: Annotated[
        bool, options.option(_COLLECTION, "Compare photos by their outlines alone.", "--outline")
    ] = False,
    rerank: Annotated[
        bool, options.option(_COLLECTION, "Bring shapes nearer that a chain of close ones joins.", "--rerank")
    ] = False,
    clusters: Annotated[
        int | None,
        options.option(
            _COLLECTION, "How many (default: the best separated number).", metavar="N", min=1, max=100
        ),
    ] = None,
    map_table: Annotated[
        Path | None,
        options.option(options.OUTPUT, "Also write each shape's cluster and place.", "--map", metavar="FILE"),
    ] = None,
    **resources: Any,
) -> None:
    """Measure the distance between every two shapes, and map the collection.

    A shape is a silhouette, a line drawing, a photo of one thing, or a table of x, y points. Photos are
    compared by their look, colour and size as well. The table has a row and a column for each file. The
    report shows a map, clusters, and the mean shape of each cluster and of each folder.
    """
    from shapesight.pipelines.compare import compare_files

    with console.progress() as progress:
        columns = compare_files(
            shapes,
            output,
            upright=upright,
            outline=outline,
            rerank=rerank,
            clusters=clusters,
            map_table=map_table,
            resources=Resources(**resources),
            progress=progress,
        )
    count, groups = len(columns["image"]), int(columns["cluster"].max())
    console.finish(
        progress,
        f"{console.counted(count, 'shape')} compared, in {console.counted(groups, 'cluster')}",
        f"Distances: {output}",
        f"Report: {output.with_suffix('.html')}",
    )
