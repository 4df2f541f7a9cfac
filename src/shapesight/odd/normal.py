"""Known good examples, against which other objects are judged."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from shapesight.core.errors import InputError
from shapesight.core.pool import imap
from shapesight.core.shape import Shape
from shapesight.core.types import Ints
from shapesight.core.units import PIXELS
from shapesight.odd.crop import Crop
from shapesight.odd.description import Description, describe_shapes
from shapesight.odd.kinds import FEWEST, group_rows, nearest_signatures, sample_of, signatures
from shapesight.odd.reference import CUES, SPOT, ReferenceModel
from shapesight.odd.template import PixelTemplate
from shapesight.odd.traits import SIZES

MOST_OF_A_KIND = 100
"""Good examples kept of each kind. Learning takes time in the square of their number."""
MOST_EXAMPLES = 2000
"""Good examples looked at, in all."""


class Normal:
    """Good examples of one kind of part, or of several.

    Photos are compared by outline, size and pixels, so take them with the camera and at the distance
    used for the objects. Silhouettes and outlines say nothing of size or grey values.
    """

    def __init__(self, crops: Sequence[Crop]) -> None:
        description = describe_shapes([crop.shape for crop in crops])
        channels = {len(crop.pixels): crop.shape.source or "another" for crop in crops}
        if len(channels) > 1:
            raise InputError(
                "the good examples must be all silhouettes, or all photos with the same channels; "
                f"{' differs from '.join([*channels.values()][:2])}"
            )
        self._photos = any(channels)
        description = replace(description, free_size=not self._photos)
        groups = [sample_of(rows, MOST_OF_A_KIND) for rows in group_rows(description, None)]
        groups = [rows for rows in groups if len(rows) >= FEWEST]
        if not groups:
            raise InputError(f"needs at least {FEWEST} good examples, to see how they vary; got {len(crops)}")
        self._crops = [crops[row] for rows in groups for row in rows]
        self._signatures = signatures(description.take(np.concatenate(groups)))
        self._kinds = np.repeat(np.arange(len(groups)), [len(rows) for rows in groups])
        self._references = [ReferenceModel.of(description, rows) for rows in groups]
        self._templates = [
            PixelTemplate([crops[row] for row in rows], description.take(rows), reference.outline.ring)
            for rows, reference in zip(groups, self._references, strict=True)
        ]
        for reference, template in zip(self._references, self._templates, strict=True):
            reference.values[:, SPOT] = template.oddness

    @classmethod
    def from_shapes(cls, shapes: Sequence[Shape]) -> Self:
        """Learn from at least three good ones."""
        return cls(list(imap(Crop.of, shapes)))

    def __len__(self) -> int:
        return len(self._crops)

    def inspect(self, description: Description, shapes: Sequence[Shape]) -> None:
        """Write each object's worst patch into its description, which is still being made."""
        kinds, pixel_sizes = self._sort(description), description.pixel_sizes

        def inspect_one(row: int) -> None:
            spot = self._templates[kinds[row]].inspect(shapes[row], description.row(row))
            if spot is not None:
                place, width = (spot.place.real, spot.place.imag), spot.width * pixel_sizes[row]
                description.rows["spot"][row] = spot.oddness, place, spot.lighter, width

        # Where an object was cut from its neighbour, the neighbour would be taken for a defect.
        list(imap(inspect_one, np.flatnonzero(~description.guessed.any(axis=1)).tolist()))

    def match(self, description: Description) -> tuple[list[Ints], list[ReferenceModel]]:
        """The rows that are nearest to each kind, and that kind at the objects' scale."""
        rows = np.flatnonzero(~description.rows["cut"] | np.isfinite(description.rows["spot"]["oddness"]))
        kinds = self._sort(description)[rows]
        groups, references = [], []
        for kind in np.unique(kinds):
            members, values = rows[kinds == kind], self._references[kind].values.copy()
            for name, power in SIZES.items():
                sizes = values[:, CUES.index(name)]
                if self._photos:
                    sizes += power * np.log(np.median(description.pixel_sizes[members]))
                else:  # Drawings have no scale, so size is judged among the objects themselves.
                    sizes[:] = np.quantile(
                        description.trait(name)[members], np.linspace(0.05, 0.95, len(sizes))
                    )
            free_size = description.free_size and not self._photos
            groups.append(members)
            references.append(
                replace(self._references[kind], values=values, free_size=free_size, vouched=True)
            )
        return groups, references

    def _sort(self, description: Description) -> Ints:
        """The kind of each object."""
        if not (self._kinds.any() and len(description)):
            return np.zeros(len(description), np.int64)
        in_pixels = description.scaled(1 / float(np.median(description.pixel_sizes)), PIXELS)
        in_pixels = replace(in_pixels, free_size=not self._photos)
        return self._kinds[nearest_signatures(in_pixels, np.arange(len(description)), self._signatures)]

    def to_arrays(self) -> dict[str, Any]:
        """The examples themselves, from which all else is learned again."""
        return {"examples": [crop.to_arrays() for crop in self._crops]}

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Any]) -> Self:
        examples = stored.get("examples")
        if not isinstance(examples, list) or len(examples) > MOST_EXAMPLES:
            raise InputError(f"the good examples are missing, or there are over {MOST_EXAMPLES:,}")
        return cls([Crop.from_arrays(example) for example in examples])
