"""The table of objects that the stages share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self, overload

import numpy as np

from shapesight.core.display import html_renderers
from shapesight.core.outlines import Outlines
from shapesight.core.picture import Picture
from shapesight.core.ragged import Ragged
from shapesight.core.scale import Scale
from shapesight.core.shape import Shape
from shapesight.core.types import Array, Bools

if TYPE_CHECKING:
    import pandas as pd


class Source(NamedTuple):
    """One picture of a scan: how to open it, its scale, its row of ``images.csv``, and its spots.

    ``frame`` is the width and height in pixels of the part that was scanned, and its area.
    """

    open: Callable[[], Picture]
    scale: Scale
    row: Mapping[str, Any]
    spots: Mapping[str, Array] | None = None
    frame: tuple[float, float, float] | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Objects:
    """The objects of one picture, or of a scan of several, a row each.

    ``objects["area"]`` is a column. A mask, a slice or a list of rows gives those objects.

    Attributes
    ----------
    runs
        Each object's pixels; see ``core.runs``.
    outlines
        Each object's rings, in the picture's pixels.
    columns
        One array for each column, in table order. Text columns are arrays of ``object``.
    subpixel
        True if the outlines follow grey values. False if the objects came from a mask, so that their
        pixels, not their outlines, define area and exports.
    picture
        The picture that they lie on, if known.
    scale
        The size of a pixel in the unit of the measured columns. Positions are always in pixels. With several
        pictures it is the first one's.
    sources
        If they come from ``scan``: each picture, even an empty one, by its ``image`` and ``page``.
    embeddings
        A vector for the look of each object, if the detector made them. A scan does not keep them.
    """

    runs: Ragged
    outlines: Outlines
    columns: Mapping[str, Array] = field(default_factory=dict)
    subpixel: bool = False
    picture: Picture | None = None
    scale: Scale = field(default_factory=Scale)
    sources: Mapping[tuple[str, int], Source] = field(default_factory=dict)
    embeddings: Array | None = None

    def __post_init__(self) -> None:
        counts = {"outlines": len(self.outlines)} | {name: len(each) for name, each in self.columns.items()}
        for name, count in counts.items():
            if count != len(self):
                raise ValueError(f"{name} has {count} rows for {len(self)} objects")

    @classmethod
    def concat(cls, parts: Sequence["Objects"]) -> Self:
        """Join one or more tables of the same picture, with the same columns."""
        first = parts[0]
        embeddings = [part.embeddings for part in parts if part.embeddings is not None]
        return cls(
            Ragged.concat([part.runs for part in parts]),
            Outlines.concat([part.outlines for part in parts]),
            {name: np.concatenate([part.columns[name] for part in parts]) for name in first.columns},
            first.subpixel,
            first.picture,
            first.scale,
            sources={place: source for part in parts for place, source in part.sources.items()},
            embeddings=np.concatenate(embeddings) if len(embeddings) == len(parts) else None,
        )

    def __len__(self) -> int:
        return len(self.runs)

    def __iter__(self) -> Iterator[Shape]:
        return map(self.shape, range(len(self)))

    @overload
    def __getitem__(self, key: str) -> Array: ...

    @overload
    def __getitem__(self, key: Array | slice | list[int] | int) -> "Objects": ...

    def __getitem__(self, key: Any) -> "Array | Objects":
        if isinstance(key, str):
            if key not in self.columns:
                raise KeyError(f"no column {key!r}; there are: {', '.join(self.columns)}")
            return self.columns[key]
        rows = np.atleast_1d(np.arange(len(self))[key])
        columns = {name: column[rows] for name, column in self.columns.items()}
        embeddings = None if self.embeddings is None else self.embeddings[rows]
        return replace(
            self,
            runs=self.runs.take(rows),
            outlines=self.outlines.take(rows),
            columns=columns,
            embeddings=embeddings,
        )

    def __repr__(self) -> str:
        return f"<Objects: {len(self)} rows, columns {', '.join(self.columns)}>"

    def _repr_html_(self) -> str:
        return html_renderers["Objects"](self)

    def with_columns(self, columns: Mapping[str, Array]) -> "Objects":
        """A copy with these columns added at the end, or replaced where they stand."""
        return replace(self, columns={**self.columns, **columns})

    def flagged(self, flag: str) -> Bools:
        """Which rows carry ``flag`` in their ``flags`` column, a list separated by spaces."""
        flags = self.columns["flags"].tolist() if "flags" in self.columns else []
        carries = {text: flag in text.split() for text in set(flags)}
        if not any(carries.values()):
            return np.zeros(len(self), bool)
        return np.fromiter(map(carries.__getitem__, flags), bool, len(self))

    def with_flag(self, flag: str, rows: Bools) -> "Objects":
        """A copy in which ``rows`` also carry ``flag``."""
        flags = np.array(self.columns.get("flags", np.full(len(self), "", object)))
        before = flags[rows].tolist()
        after = {text: text if flag in text.split() else f"{text} {flag}".lstrip() for text in set(before)}
        flags[rows] = np.fromiter(map(after.__getitem__, before), object, len(before))
        return self.with_columns({"flags": flags})

    def by_picture(self, *, empty: bool = True) -> Iterator["Objects"]:
        """The objects of each picture in turn, with that ``picture`` and its ``scale``.

        A file is opened when its turn comes. Without ``empty``, pictures with no row here are passed over.
        """
        if self.picture is not None or not self.sources:
            yield from [self] if empty or len(self) else []
            return
        rows: dict[tuple[str, int], list[int]] = {place: [] for place in self.sources}
        for row, place in enumerate(zip(self["image"].tolist(), self["page"].tolist(), strict=True)):
            rows[place].append(row)
        for place, source in self.sources.items():
            if empty or rows[place]:
                own = self[np.array(rows[place], np.int64)]
                yield replace(own, picture=source.open(), scale=source.scale, sources={place: source})

    def images(self) -> "pd.DataFrame":
        """The rows of ``images.csv``, for objects from ``scan``. They are not filtered with the objects."""
        import pandas as pd

        return pd.DataFrame([source.row for source in self.sources.values()])

    def spots(self) -> "pd.DataFrame":
        """The rows of ``spots.csv``, for objects from ``scan`` with ``spots``."""
        import pandas as pd

        tables = [pd.DataFrame(dict(source.spots)) for source in self.sources.values() if source.spots]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()

    def shape(self, row: int) -> Shape:
        """One object as a figure, in the picture's coordinates."""
        source = self.picture.name if self.picture else ""
        return Shape(
            tuple(self.outlines[range(len(self))[row]]), self.picture if self.subpixel else None, source
        )

    def to_pandas(self) -> "pd.DataFrame":
        """The columns as a table."""
        import pandas as pd

        return pd.DataFrame(dict(self.columns))
