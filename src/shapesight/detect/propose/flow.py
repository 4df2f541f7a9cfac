"""The centre flow field, in which a U-Net points each pixel to its object's centre, and its instances.

The flow parts objects that overlap with hardly a concavity or a seam between them. The network sees
about 100 pixels, so it knows a larger object only on a coarser level.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from shapesight.core.ragged import Ragged
from shapesight.core.runs import connect, group_runs, paint, row_runs
from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.detect.image.sampling import sample
from shapesight.detect.image.tone import Tone
from shapesight.filters.smoothing import smooth
from shapesight.learn.logistic import sigmoid
from shapesight.learn.unet import INPUTS

Network = Callable[[Floats], Floats]
"""From ``network_input`` to the logits of an object and the two parts of a flow vector, at half size."""

_NEARBY = 10.0  # Pixels: the deviation of the blur that contrast is judged against.
_FAINT, _SURE = 0.3, 0.55  # Probabilities of lying in an object.
_STRIDE, _JUMPS = 2.0, 5  # Pixels that a flow vector moves; each jump doubles the number of moves.


def network_input(planes: Floats, tone: Tone) -> Floats:
    """Each plane's local contrast, and the grey above the background. A negative gives the same."""
    sign = np.float32(1 if tone.lean >= 0 else -1)
    out = np.zeros((INPUTS, *planes.shape[1:]), np.float32)
    contrasts = out[: len(planes)]
    for plane, contrast in zip(planes, contrasts, strict=True):
        np.subtract(plane, smooth(plane, _NEARBY), out=contrast)
    contrasts *= sign / (2 * np.sqrt(smooth((contrasts**2).sum(axis=0), _NEARBY).clip(0)) + np.float32(0.04))
    out[-1] = np.arcsinh((planes[0] - np.float32(tone.background[0])) * (3 * sign)) / 2
    return out


def mirror_averaged(network: Network) -> Network:
    """A network that also looks at the mirror image and takes the mean, which is steadier and slower."""

    def mean(planes: Floats) -> Floats:
        planes = np.pad(planes, ((0, 0), (0, planes.shape[1] % 2), (0, planes.shape[2] % 2)))
        logits, up, left = network(planes[:, ::-1, ::-1].swapaxes(1, 2)).swapaxes(1, 2)[:, ::-1, ::-1]
        return (network(planes) + np.stack([logits, -left, -up])) / 2

    return mean


@dataclass(frozen=True, eq=False)
class FlowField:
    """Maps of one window.

    Attributes
    ----------
    probability : (rows, columns)
        That a pixel lies in an object.
    vectors : (2, rows, columns)
        Right and down to the middle of that object: of length 1, but shorter near the middle or in doubt.
    instances : (rows, columns)
        The same number, from 1, for pixels whose flow vectors lead to the same place.
    """

    probability: Floats
    vectors: Floats
    instances: Ints

    @classmethod
    def of(cls, network: Network, planes: Floats, valid: Bools | None, tone: Tone) -> Self:
        given = network(network_input(planes, tone))
        given[0] = sigmoid(given[0])
        maps = np.ascontiguousarray(doubled(given)[:, : planes.shape[1], : planes.shape[2]])
        probability = maps[0] if valid is None else maps[0] * valid
        return cls(probability, maps[1:], _instances(probability > _FAINT, maps[1:]))

    def at(self, points: Array) -> Array:
        """The flow vectors at (n, ...) complex points, as complex numbers."""
        return sample(self.vectors[:1], points) + np.complex64(1j) * sample(self.vectors[1:], points)

    def pieces(self) -> Ragged:
        """The connected pieces of each instance, whole and where it surely is an object."""
        parts, pitch = [], len(self.instances) + 1
        for labels in self.instances, self.instances * (self.probability > _SURE):
            stacked = group_runs(*row_runs(labels))[0]
            stacked.values[:, 0] += (stacked.owners * pitch).astype(np.int32)
            parts.append(connect(stacked.values))
            parts[-1].values[:, 0] %= pitch
        return Ragged.concat(parts)


def doubled(planes: Floats) -> Floats:
    """Twice the rows and columns, by linear interpolation."""
    padded = np.pad(planes, ((0, 0), (1, 1), (1, 1)), "edge")
    wide = np.empty((*padded.shape[:2], 2 * planes.shape[2]), np.float32)
    full = np.empty((len(planes), 2 * planes.shape[1], wide.shape[2]), np.float32)
    for source, target in (padded, wide), (wide.swapaxes(1, 2), full.swapaxes(1, 2)):
        near, far = source[..., 1:-1] * np.float32(0.75), source * np.float32(0.25)
        np.add(near, far[..., :-2], out=target[..., 0::2])
        np.add(near, far[..., 2:], out=target[..., 1::2])
    return full


def _instances(inside: Bools, vectors: Floats) -> Ints:
    (height, width), pixels = inside.shape, np.flatnonzero(inside).astype(np.int32)
    right, down = np.rint(vectors.reshape(2, -1)[:, pixels] * _STRIDE).astype(np.int32)
    y, x = np.divmod(pixels, width)
    goals = np.arange(inside.size, dtype=np.int32)
    goals[pixels] = (y + down).clip(0, height - 1) * width + (x + right).clip(0, width - 1)
    for _ in range(_JUMPS):
        goals[pixels] = goals[goals[pixels]]
    # Pixels come to rest in a small spot round the middle, whose gaps close on a grid twice as coarse.
    y, x = (each >> 1 for each in np.divmod(goals[pixels], width))
    reached = np.zeros(((height + 1) // 2, (width + 1) // 2), bool)
    reached[y, x] = True
    spots = paint(connect(row_runs(reached)[0]), (0, 0, reached.shape[1], reached.shape[0]))
    instances = np.zeros(inside.shape, np.int32)
    instances.ravel()[pixels] = spots[y, x]
    return instances
