"""What a scan into a folder came to."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from shapesight.core.objects import Objects
from shapesight.engine.progress import Failure
from shapesight.pipelines.scan.judging import Key

if TYPE_CHECKING:
    from shapesight.relations.complexes import Complexes


@dataclass
class Summary:
    """The totals of a scan, and where its results are.

    Attributes
    ----------
    table, report
        Where ``objects.csv`` and ``report.html`` are.
    pictures, objects, odd
        Counts. Failed pictures are left out.
    complexes
        Those of each picture, if any were asked for.
    resumed
        The number of files that an earlier run had finished.
    names
        The number of objects of each name.
    reasons
        Why the oddest objects are odd, oddest first, by their image, page and id.
    failures
        The inputs that could not be done, each with its ``path`` and ``message``.
    """

    table: Path
    report: Path | None
    pictures: int = 0
    objects: int = 0
    odd: int = 0
    complexes: "list[Complexes] | None" = None
    resumed: int = 0
    names: Counter[str] = field(default_factory=Counter)
    reasons: dict[Key, str] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)

    def add(self, objects: Objects) -> None:
        self.objects += len(objects)
        self.odd += int(objects["odd"].sum())
        self.names.update(filter(None, objects["name"]))
