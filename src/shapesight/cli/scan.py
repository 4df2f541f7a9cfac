"""``shapesight scan``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from shapesight.cli import console, options
from shapesight.engine.progress import Progress
from shapesight.engine.resources import Resources
from shapesight.pipelines.settings import OutputSettings, ScanSettings

if TYPE_CHECKING:
    from shapesight.pipelines.scan.totals import Summary

_SHOWN_NAMES, _SHOWN_ODD = 8, 3


@options.with_settings(OutputSettings, ScanSettings, Resources)
def command(inputs: options.Inputs, output: options.OutputFolder, **settings: Any) -> None:
    """Find, measure and name the objects in pictures, and flag the odd ones.

    Writes objects.csv, images.csv, summary.csv and report.html. No setting is needed. If it is stopped,
    the same command goes on from where it was.

    Example: `shapesight scan photos -o out --examples parts --pixel-size 0.25mm`
    """
    from shapesight.pipelines.scan.run import scan_files

    with console.progress() as progress:
        summary = scan_files(inputs, output, progress=progress, **settings)
    show_summary(progress, summary)


def show_summary(progress: Progress, summary: "Summary") -> None:
    lines = [
        f"{console.counted(summary.objects, 'object')} in {console.counted(summary.pictures, 'picture')}"
    ]
    if summary.resumed:
        lines[0] += f" ({console.counted(summary.resumed, 'file')} unchanged since an earlier run)"
    if summary.names:
        names = [f"{name} {count:,}" for name, count in summary.names.most_common(_SHOWN_NAMES)]
        lines.append("Names:  " + ", ".join(names) + (", ..." if len(summary.names) > _SHOWN_NAMES else ""))
    if summary.objects:
        lines.append(f"Odd:    {summary.odd or 'none'}")
    for (image, page, number), reason in list(summary.reasons.items())[:_SHOWN_ODD]:
        lines.append(f"        {Path(image).name}{f' page {page}' if page else ''} #{number}: {reason}")
    if summary.complexes is not None:
        missing = [text for found in summary.complexes for text in found["missing"]]
        complexes = console.counted(len(missing), "complex", "complexes")
        lines.append(f"Groups: {complexes}, {sum(map(bool, missing)):,} with parts missing")
    if summary.spots is not None:
        lines.append(f"Spots:  {summary.spots:,}")
    if (tally := summary.inspection) is not None:
        lines.append(
            f"Spec:   {'PASS' if summary.passed else 'FAIL'}; {tally.checked - tally.failed:,} of "
            f"{console.counted(tally.checked, 'object')} and {tally.pictures - tally.pictures_failed:,} of "
            f"{console.counted(tally.pictures, 'picture')} passed"
        )
    lines.append(f"Table:  {summary.table}")
    if summary.report:
        lines.append(f"Report: {summary.report}")
    console.finish(progress, *lines, passed=summary.passed)
