"""What a scan into a folder came to."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

from shapesight.core.objects import Objects
from shapesight.engine.progress import Failure
from shapesight.pipelines.scan.judging import Key
from shapesight.pipelines.scan.review import Review
from shapesight.summary.counting import counted
from shapesight.summary.inspection import Inspection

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
        Counts. Failed pictures, and the references that gave a scale, are left out.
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
    spots
        The number of spots, if they were asked for.
    inspection
        With a spec: the numbers of objects ``checked`` and ``failed``, and of ``pictures_failed``.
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
    spots: int | None = None
    inspection: Inspection | None = None

    @classmethod
    def of(cls, review: Review, table: Path, failures: list[Failure]) -> Self:
        """The totals before any object is added."""
        spots = [len(page.spots["image"]) for page in review.good if page.spots is not None]
        return cls(
            table,
            None,
            len(review.good),
            reasons={key: evidence.reason for key, evidence in review.oddness.evidence.items()},
            failures=failures,
            spots=sum(spots) if spots else None,
            inspection=review.inspection,
        )

    @property
    def passed(self) -> bool | None:
        """Whether every picture was read and met the spec. None without a spec."""
        return None if self.inspection is None else self.inspection.all_passed and not self.failures

    def add(self, objects: Objects) -> None:
        kept = counted(objects)
        self.objects += int(kept.sum())
        self.odd += int(objects["odd"].sum())
        self.names.update(filter(None, objects["name"][kept].tolist()))
