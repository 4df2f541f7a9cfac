"""What a scan keeps of one picture, until the whole batch is there to compare it with."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.scale import Scale
from shapesight.core.types import Array
from shapesight.engine.runner import Page
from shapesight.odd.description import Description
from shapesight.summary.counting import Frame


class ObjectBlock(NamedTuple):
    """Measured and named objects, without their picture, and what oddness needs of them."""

    objects: Objects
    description: Description


@dataclass(frozen=True)
class PictureRow:
    """What ``images.csv`` says of a picture.

    Attributes
    ----------
    count, references
        The number of its rows in ``objects.csv``, and of those that gave the scale and so do not count.
    scale
        The side of a pixel in ``unit``.
    more
        The columns that only some pictures have, such as ``time``.
    """

    image: str
    page: int
    width: int = 0
    height: int = 0
    count: int = 0
    unit: str = ""
    scale: float = math.nan
    scale_source: str = ""
    references: int = 0
    error: str = ""
    more: Mapping[str, Any] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        """What a failure left unknown is NaN, so that nobody takes it for an empty picture."""
        numbers = {"width": self.width, "height": self.height, "count": self.count - self.references}
        return {
            "image": self.image,
            "page": self.page,
            **(dict.fromkeys(numbers, math.nan) if self.error else numbers),
            "unit": self.unit,
            "scale": self.scale,
            "status": "failed" if self.error else "ok",
            "error": self.error,
            "scale_source": self.scale_source,
            **self.more,
        }


@dataclass(frozen=True, eq=False)
class ScannedPicture:
    """One picture's objects.

    Attributes
    ----------
    path
        Its file, whatever the outputs call it.
    columns
        The names of the blocks' columns.
    blocks
        In memory or on disk. There is at least one, unless the picture failed.
    neighbours, channels
        The columns that need the whole picture, for all its objects.
    spots
        Its rows of ``spots.csv``, if spots were asked for.
    """

    row: PictureRow
    path: Path = Path()
    columns: Sequence[str] = ()
    blocks: Iterable[ObjectBlock] = ()
    neighbours: Mapping[str, Array] = field(default_factory=dict)
    channels: Mapping[str, Array] = field(default_factory=dict)
    spots: Mapping[str, Array] | None = None
    scale: Scale = field(default_factory=Scale)
    frame: Frame = field(default_factory=Frame)
    group: str = ""

    @classmethod
    def of(cls, page: "Page[ScannedPicture]", group: str = "") -> "ScannedPicture":
        """What the runner made of ``scan_picture``."""
        if (result := page.result) is None:
            return cls(PictureRow(str(page.path), page.number, error=page.error), page.path, group=group)
        blocks = _Completed(page.parts, result.channels)
        return replace(result, path=page.path, blocks=blocks, group=group)

    def renamed(self, image: str, error: str = "") -> Self:
        """The same picture, as the outputs call it."""
        row = replace(self.row, image=image, error=error or self.row.error)
        if image == self.row.image:
            return replace(self, row=row)
        spots = self.spots and {**self.spots, "image": np.full(len(self.spots["image"]), image, object)}
        names = np.broadcast_to(np.array(image, object), row.count)
        return replace(self, row=row, blocks=_Completed(self.blocks, {"image": names}), spots=spots)


@dataclass(frozen=True)
class _Completed:
    """Blocks with their parts of some columns of the whole picture."""

    blocks: Iterable[ObjectBlock]
    columns: Mapping[str, Array]

    def __iter__(self) -> Iterator[ObjectBlock]:
        start = 0
        for objects, description in self.blocks:
            own = {name: column[start : start + len(objects)] for name, column in self.columns.items()}
            yield ObjectBlock(objects.with_columns(own), description)
            start += len(objects)
