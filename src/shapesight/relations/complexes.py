"""The table of the complexes found in one picture."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged, offsets_of
from shapesight.core.types import Array, Floats
from shapesight.relations.parts import ANY_NAME, Group, Parts

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Complexes:
    """The complexes of one picture, a row each, from the top down.

    Attributes
    ----------
    columns
        The columns of ``complexes.csv``; ``complexes["score"]`` is one.
    members
        The ids of each one's objects.
    hulls
        An outline round each, in pixels.
    vacancies
        For each, the ``x, y`` pixels where a layout's missing parts belong.
    """

    image: str
    page: int
    columns: dict[str, Array]
    members: Ragged
    hulls: Outlines
    vacancies: Ragged

    @classmethod
    def from_groups(cls, groups: Iterable[Group], parts: Parts, image: str, page: int) -> Self:
        outlined = sorted(
            ((_hull(group, parts), group) for group in groups), key=lambda pair: pair[0][:, 1].min()
        )
        hulls, found = [hull for hull, _ in outlined], [group for _, group in outlined]
        members = [np.sort(parts.ids[group.members[group.members < len(parts.ids)]]) for group in found]
        vacancies = [parts.in_pixels(group.vacancies) for group in found]
        boxes = np.reshape([[*hull.min(axis=0), *hull.max(axis=0)] for hull in hulls], (-1, 4))
        poses = np.array([group.pose for group in found], complex)
        columns = {
            "image": np.full(len(found), image, object),
            "page": np.full(len(found), page),
            "id": np.arange(1, len(found) + 1),
            "name": _texts(group.name for group in found),
            "score": np.array([group.score for group in found], float),
            "parts": _texts(_tally(parts.names[group.members]) for group in found),
            "missing": _texts(_tally(group.missing) for group in found),
            "members": _texts(" ".join(map(str, ids)) for ids in members),
            "missing_at": _texts("; ".join(f"{x:.1f} {y:.1f}" for x, y in places) for places in vacancies),
            "x": boxes[:, ::2].mean(axis=1),
            "y": boxes[:, 1::2].mean(axis=1),
            **dict(zip(("x0", "y0", "x1", "y1"), boxes.T, strict=True)),
            "angle": np.round(-np.angle(poses, deg=True), 6) % 360,
            "scale": np.abs(poses),
            "mirrored": np.array([group.mirrored for group in found], bool),
        }
        outlines = Outlines.from_rings([[hull] for hull in hulls])
        return cls(
            image,
            page,
            columns,
            _ragged(members, parts.ids[:0]),
            outlines,
            _ragged(vacancies, np.empty((0, 2))),
        )

    def __len__(self) -> int:
        return len(self.hulls)

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def __repr__(self) -> str:
        return f"<Complexes: {_tally(self['name']) or 'none'}>"

    def to_pandas(self) -> "pd.DataFrame":
        """The columns as a table."""
        import pandas as pd

        return pd.DataFrame(self.columns)


def _hull(group: Group, parts: Parts) -> Floats:
    """Round the objects and the vacancies. A ribbon may cross the whole picture, so it counts only alone."""
    import shapely

    objects = group.members[group.members < len(parts.ids)]
    boxes = parts.boxes[objects if len(objects) else group.members] + [-1, -1, 1, 1]
    corners = boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 2)
    hull = shapely.convex_hull(shapely.multipoints(np.vstack([corners, parts.in_pixels(group.vacancies)])))
    return shapely.get_coordinates(shapely.orient_polygons(hull))[:-1]


def _tally(names: Iterable[str]) -> str:
    return ", ".join(
        f"{count} {'unnamed' if name in ('', ANY_NAME) else name}" for name, count in Counter(names).items()
    )


def _texts(texts: Iterable[str]) -> Array:
    return np.array(list(texts), object)


def _ragged(rows: Sequence[Array], empty: Array) -> Ragged:
    return Ragged(np.concatenate([empty, *rows]), offsets_of([len(row) for row in rows]))
