"""One window of one level of a picture, with the maps that proposers and features share."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from shapesight.core.types import Bools, Floats
from shapesight.detect.image.background import blurred, noise_nodes, quantile_nodes, spread
from shapesight.detect.image.planes import fill_gaps
from shapesight.detect.image.tone import Tone
from shapesight.detect.propose.flow import FlowField, Network
from shapesight.filters.edges import edge_strength
from shapesight.filters.smoothing import smooth

LOW, MIDDLE, HIGH = range(3)
_FAINTEST = 0.012  # Of the picture's strongest contrast.


@dataclass(frozen=True, eq=False)
class TileMaps:
    """Planes, raw and smoothed, with their gaps filled. Coordinates count from the window's corner."""

    raw: Floats
    planes: Floats
    valid: Bools | None
    level: int
    tone: Tone
    network: Network
    _blurs: dict[tuple[int, float], Floats] = field(default_factory=dict)
    _subtracted: dict[tuple[int, int], Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, planes: Floats, level: int, tone: Tone, network: Network) -> "TileMaps":
        raw, valid = fill_gaps(np.ascontiguousarray(planes))
        return cls(raw, blurred(raw), valid, level, tone, network)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.planes.shape[1:]

    @cached_property
    def backgrounds(self) -> Floats:
        """(LOW, MIDDLE or HIGH, planes, nodes, nodes): where objects crowd, the median lies on them."""
        return np.stack([quantile_nodes(plane, self.valid, (0.2, 0.5, 0.8)) for plane in self.planes], axis=1)

    @cached_property
    def noise(self) -> Floats:
        """(planes, nodes, nodes)."""
        least = np.float32(max(self.tone.quantum * 0.15 / 2**self.level, 1e-3))
        return np.maximum(np.stack([noise_nodes(plane, self.valid) for plane in self.planes]), least)

    @cached_property
    def quiet(self) -> Floats:
        """Each plane's noise where there are few objects."""
        nodes = np.sort(self.noise.reshape(len(self.planes), -1))
        return nodes[:, nodes.shape[1] // 4]

    @cached_property
    def edges(self) -> Floats:
        """The length of the gradient, over all planes."""
        return np.sqrt(sum(edge_strength(plane) ** 2 for plane in self.planes))

    @cached_property
    def grain(self) -> Floats:
        """How much fine texture there is round each pixel of the grey plane."""
        return smooth(np.abs(self.raw[0] - self.planes[0]), 1.2)

    @cached_property
    def flow(self) -> FlowField:
        return FlowField.of(self.network, self.raw, self.valid, self.tone)

    def floor(self, plane: int) -> float:
        """The least contrast worth proposing."""
        return max(3.5 * float(self.quiet[plane]), _FAINTEST * (3 if plane else 1))

    def blur(self, plane: int, sigma: float) -> Floats:
        if (plane, sigma) not in self._blurs:
            self._blurs[plane, sigma] = smooth(self.planes[plane], sigma)
        return self._blurs[plane, sigma]

    def subtracted(self, plane: int, sign: int) -> Floats:
        """How far each pixel stands above (``sign`` 1) or below (-1) its background; 0 where not valid."""
        if (plane, sign) not in self._subtracted:
            values, background = (
                self.planes[plane],
                spread(self.backgrounds[LOW if sign > 0 else HIGH, plane], self.shape),
            )
            self._subtracted[plane, sign] = self.masked(
                values - background if sign > 0 else background - values
            )
        return self._subtracted[plane, sign]

    def masked(self, image: Floats | Bools) -> np.ndarray:
        return image if self.valid is None else image * self.valid
