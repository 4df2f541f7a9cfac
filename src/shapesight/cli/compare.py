"""``shapesight compare``"""

from pathlib import Path
from typing import Annotated

from shapesight.cli import console, options
from shapesight.core.errors import UsageError

_COLLECTION = "The collection"


def command(
    shapes: options.Shapes,
    output: options.OutputTable = Path("distances.csv"),
    upright: options.Upright = False,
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
) -> None:
    """Measure the distance between every two shapes, and map the collection.

    A shape is a silhouette, a line drawing, a photo of one thing, or a table of x, y points. The table has
    a row and a column for each. The report shows a map, clusters, and the mean shape of each cluster and
    of each folder.
    """
    from shapesight.io.outputs import check_output_file
    from shapesight.pipelines.naming import Comparison
    from shapesight.pipelines.shapes import checked_inputs

    # Many tables begin as this one does, so it is the report beside it that vouches for an earlier one.
    mark = b"image," if output.with_suffix(".html").exists() else b"\0"
    paths = checked_inputs(shapes, output, [], mark, "Compared shapes")
    if map_table:
        if map_table.resolve() in (output.resolve(), output.with_suffix(".html").resolve()):
            raise UsageError("--map needs a file of its own")
        check_output_file(map_table, [], b"map_x")
        paths = [path for path in paths if path.resolve() != map_table.resolve()]
    with console.progress() as batch:
        columns = Comparison(upright, rerank, clusters, map_table).write(paths, output, batch)
    count, groups = len(columns["image"]), int(columns["cluster"].max())
    console.finish(
        batch,
        f"{console.counted(count, 'shape')} compared, in {console.counted(groups, 'cluster')}",
        f"Distances: {output}",
        f"Report: {output.with_suffix('.html')}",
    )
