"""The default detector. A plain picture needs only thresholds, and loads no network."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from shapesight.core.picture import Picture
from shapesight.core.pool import Mapper
from shapesight.detect.candidates import Candidates
from shapesight.detect.classic import classic_instances, plain_instances
from shapesight.detect.detector import HALFWAY, Detector, Instances
from shapesight.detect.image.planes import Planes
from shapesight.detect.outline.speckle import is_speckled, lowered
from shapesight.detect.settings import FindSettings
from shapesight.detect.threshold.first_pass import FirstPass, first_pass

if TYPE_CHECKING:
    from shapesight.detect.auto.examples import Examples
    from shapesight.detect.auto.scoring import Guide
    from shapesight.detect.auto.taught import TaughtDetector
    from shapesight.io.annotations.base import Annotations

PageKey = tuple[str, int]
"""A picture's ``name`` and ``page``."""


@dataclass(frozen=True, eq=False)
class AutoDetector(Detector):
    """Finds what a picture is evidently of; or what is like the marks; or what it was taught.

    Attributes
    ----------
    marks, examples
        Of each marked picture. A picture's examples guide all the others.
    networks
        False if the candidates and their descriptions are to be the classic detector's alone.
    names
        The classes that it gives, if any.
    """

    taught: "TaughtDetector | None" = None
    marks: Mapping[PageKey, "Annotations"] = field(default_factory=dict)
    examples: Mapping[PageKey, "Examples"] = field(default_factory=dict)
    networks: bool = True
    names: tuple[str, ...] = ()

    @property
    def guided(self) -> bool:
        return bool(self.taught or self.marks or self.examples)

    def detect(
        self, picture: Picture, settings: FindSettings, mapper: Mapper, marks: "Annotations | None" = None
    ) -> Instances:
        """Raises WeightsMissing if the picture needs the networks, and they cannot be had."""
        channel = self.taught.channel if self.taught and settings.channel is None else settings.channel
        planes, key = Planes.of(picture, channel), (picture.name, picture.page)
        first, marks = first_pass(planes, mapper), marks or self.marks.get(key)
        plain = None if marks else plain_instances(first, settings, mapper)
        if plain is not None and not (self.guided and len(plain.masks)):
            masks = (
                plain.masks.with_columns(name=plain.masks["score"].astype(object))
                if self.names
                else plain.masks
            )
            return Instances(masks, plain.planes, plain.height)
        if not (marks or self.guided) and is_speckled(first):
            # Unguided, the networks take clumps of speckle for a crowd of like things.
            return classic_instances(first, settings, None, mapper)
        from shapesight.detect.auto.tiled import find_masks

        return self.instances(
            find_masks(planes, first, settings, self.guide(key), marks, self.networks, mapper), first
        )

    def guide(self, key: PageKey | None = None) -> "Guide":
        """What is known from the pictures other than this one."""
        from shapesight.detect.auto.examples import Examples
        from shapesight.detect.auto.scoring import Guide

        taught = self.taught.guide if self.taught else Guide()
        parts = [each for page, each in self.examples.items() if page != key and len(each)]
        parts += filter(None, [taught.examples])
        return Guide(Examples.concat(parts) if parts else None, taught.classifier)

    def instances(self, masks: Candidates, first: FirstPass) -> Instances:
        unwanted = ["name"] * (not self.names) + ["embedding"] * (
            not np.any(masks.columns.get("embedding", 0))
        )
        masks = Candidates(
            masks.runs, {name: each for name, each in masks.columns.items() if name not in unwanted}
        )
        height, margin = self.taught.style if self.taught else (HALFWAY, 0.0)
        return Instances(masks, first.planes, lowered(height, first, masks.boxes()), margin)
