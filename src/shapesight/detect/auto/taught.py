"""The part of a model that the default detector is taught."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shapesight.detect.auto.classifier import Classifier
from shapesight.detect.auto.examples import Examples
from shapesight.detect.auto.outlining import OutlineStyle
from shapesight.detect.auto.pool import TRAITS
from shapesight.detect.auto.scoring import Guide
from shapesight.detect.auto.training_set import MarkedRegion
from shapesight.detect.auto.views import EMBEDDING
from shapesight.pretrained.weights import CHECKPOINTS

_FIT = 1
"""Rises when a change to the cues or the networks outdates what was fitted. It is then fitted again."""


@dataclass(frozen=True, eq=False)
class TaughtDetector:
    """What was learnt, and the regions that it was learnt from."""

    guide: Guide
    style: OutlineStyle
    regions: tuple[MarkedRegion, ...]
    channel: int | str | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return self.guide.names

    @property
    def needs_networks(self) -> bool:
        """False if it only holds marks on plain pictures, which are known by shape and colour."""
        return self.guide.examples is None or bool(self.guide.examples.embeddings.any())

    def to_arrays(self) -> dict[str, Any]:
        examples, classifier = self.guide.examples, self.guide.classifier
        assert examples is not None
        fitted = {
            "examples": examples.to_arrays(),
            "classifier": classifier and classifier.to_arrays(),
            "height": self.style.height,
            "margin": self.style.margin,
        }
        return {
            "regions": [each.to_arrays() for each in self.regions],
            "channel": self.channel,
            **_basis(),
            "fitted": fitted,
        }

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Any]) -> "TaughtDetector":
        regions = tuple(map(MarkedRegion.from_arrays, stored["regions"]))
        if not isinstance(channel := stored["channel"], int | str | None):
            raise ValueError("its channel is neither a name nor a number")
        if {key: stored[key] for key in _basis()} != _basis():
            from shapesight.detect.auto.teaching import teach_detector

            return replace(teach_detector(regions)[0], channel=channel)
        fitted = stored["fitted"]
        classifier = None if fitted["classifier"] is None else Classifier.from_arrays(fitted["classifier"])
        style = OutlineStyle(float(fitted["height"]), float(fitted["margin"]))
        if not (0 <= style.height <= 1 and abs(style.margin) <= 10 and _is_finite(fitted)):
            raise ValueError("a fitted value is out of range")
        examples = Examples.from_arrays(fitted["examples"])
        _check_shapes(examples, classifier)
        return cls(Guide(examples, classifier), style, regions, channel)


def _check_shapes(examples: Examples, classifier: Classifier | None) -> None:
    count = len(examples)
    sound = (examples.embeddings.shape, examples.traits.shape, examples.objectness.shape) == (
        (count, EMBEDDING),
        (count, len(TRAITS)),
        (count,),
    )
    if not (sound and count and (classifier is None or classifier.is_sound)):
        raise ValueError("its fitted arrays do not fit together")


def _basis() -> dict[str, Any]:
    return {"fit": _FIT, "weights": {each.repository: each.sha256 for each in CHECKPOINTS}}


def _is_finite(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_is_finite, value.values() if isinstance(value, dict) else value))
    return np.asarray(value).dtype.kind != "f" or bool(np.isfinite(value).all())
