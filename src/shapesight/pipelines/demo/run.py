"""A first scan that needs no picture of one's own."""

from pathlib import Path

from shapesight.engine.progress import Progress
from shapesight.io.guards import PathLike
from shapesight.io.outputs import output_folder
from shapesight.pipelines.demo.tray import draw_tray, save_examples
from shapesight.pipelines.scan.run import scan_files
from shapesight.pipelines.scan.totals import Summary

PICTURE, EXAMPLES, REFERENCE = "tray.png", "examples", "coin=20mm"


def demo(output: PathLike = "shapesight-demo", *, progress: Progress | None = None) -> Summary:
    """Draw a tray of parts and an example of each kind into ``output``, and scan it there."""
    folder = Path(output)
    with output_folder(folder, "demo") as out:
        draw_tray().save(out.path(PICTURE))
        save_examples(out.path(PICTURE).with_name(EXAMPLES))
    return scan_files(
        folder / PICTURE, folder, examples=folder / EXAMPLES, reference=REFERENCE, progress=progress
    )
