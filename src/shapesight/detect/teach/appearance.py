"""What a taught scorer also knows of a candidate: its real size and colour, its pattern, its terrain.

The pattern is read on rings round the candidate, so a turn only shifts each ring and its Fourier
magnitudes stay the same.
"""

import numpy as np

from shapesight.core.runs import areas, boxes
from shapesight.core.types import Array, Floats
from shapesight.detect.candidates import Candidates
from shapesight.detect.image.planes import with_colour
from shapesight.detect.image.sampling import sample
from shapesight.detect.propose.maps import TileMaps
from shapesight.detect.score.features import Features, FullFeatures
from shapesight.filters.edges import gradient
from shapesight.filters.texture import texture_maps

_RINGS = np.array(
    [0.17, 0.35, 0.55, 0.75, 0.95, 1.2, 1.6], np.float32
)  # In half-sides of the candidate's box.
_INNER = 5
_ANGLES = 32
_SPOKES = np.exp(2j * np.pi * np.arange(_ANGLES) / _ANGLES).astype(np.complex64)
_TINY = np.float32(1e-6)


def appearance(maps: TileMaps, candidates: Candidates, full: FullFeatures) -> Features:
    bounds = boxes(candidates.runs).astype(np.float32)
    corner, sides = (part[:, 0] + 1j * part[:, 1] for part in (bounds[:, :2], bounds[:, 2:] - bounds[:, :2]))
    middle, radius = corner + sides / 2, np.maximum(sides.real, sides.imag) / 2
    points = ((middle + full.centres) / 2)[:, None, None] + radius[:, None, None] * (
        _RINGS[:, None] * _SPOKES
    )
    grey = sample(maps.planes[:1], points)
    dx, dy = (sample(slope[None], points) for slope in gradient(maps.planes[0]))
    features = {
        "size": np.sqrt(areas(candidates.runs)) * 2**maps.level,
        "span": radius * 2**maps.level,
        "off_centre": np.abs(middle - full.centres) / radius,
        **_colours(maps, full),
        **_pattern(grey, full.axes),
        **_slopes(dx + 1j * dy),
    }
    for name, image in texture_maps(maps.planes[0], 4.0)._asdict().items():
        values = sample(image[None], points[:, ::2, ::4])
        scale = maps.tone.span if name in ("deviation", "roughness") else 1
        features[f"{name}_inside"] = values[:, :2].mean(axis=(1, 2)) * scale
        features[f"{name}_terrain"] = np.sort(values[:, -1])[:, 2] * scale
    return features


def _colours(maps: TileMaps, full: FullFeatures) -> Features:
    """In the picture's own values, and as hue and ratio, which the strength of the light does not change."""
    inside, outside = (
        with_colour(each) * maps.tone.span + [maps.tone.offset, 0, 0] for each in (full.inside, full.outside)
    )
    features = {
        "ratio": (inside[:, 0] - outside[:, 0]) / (np.abs(inside[:, 0]) + np.abs(outside[:, 0]) + _TINY)
    }
    for place, colour in ("inside", inside), ("outside", outside):
        features[f"{place}_grey"] = colour[:, 0]
        features.update({f"{place}_hue_{i}": colour[:, i] / (np.abs(colour[:, 0]) + _TINY) for i in (1, 2)})
    features.update(
        {f"hue_step_{i}": features[f"inside_hue_{i}"] - features[f"outside_hue_{i}"] for i in (1, 2)}
    )
    return {**features, "brighter": full.direction[:, 0]}


def _named(label: str, values: Array) -> Features:
    columns = values.reshape(len(values), np.prod(values.shape[1:], dtype=int)).T
    return {f"{label}_{index}": column for index, column in enumerate(columns)}


def _pattern(grey: Floats, axes: Array) -> Features:
    """From (n, rings, angles) grey values: each ring's harmonics, and those about the best mirror line."""
    grey = grey - grey[:, -2:].mean(axis=(1, 2), keepdims=True)
    grey /= np.sqrt((grey[:, :_INNER] ** 2).mean(axis=(1, 2), keepdims=True)) + _TINY
    waves = np.fft.rfft(grey)[..., :9] / _ANGLES
    inner = waves[:, :_INNER, 1:]
    # A ring's likeness to its mirror image, for every mirror line at once.
    squares = np.pad((inner**2).sum(axis=1), ((0, 0), (1, 0)))
    mirror = (
        np.fft.ifft(squares, 2 * _ANGLES).real
        * 2
        * _ANGLES
        / ((np.abs(inner) ** 2).sum(axis=(1, 2)) + _TINY)[:, None]
    )
    line = np.exp(1j * np.pi * mirror.argmax(axis=1) / (2 * _ANGLES)).astype(np.complex64)
    # Of the line's two ends, the first is the one along which the threefold wave is bright.
    line *= np.where((inner[:, :, 2].sum(axis=1) * line**3).real < 0, -1, 1)
    posed = (inner[:, 1:, :6] * line[:, None, None] ** np.arange(1, 7, dtype=np.float32)).real
    return {
        "mirror": mirror.max(axis=1),
        "mirror_axis": np.cos(2 * np.angle(line * axes.conj())),
        **_named("ring", waves[..., 0].real),
        **_named("ring_spread", grey.std(axis=2)),
        **_named("wave", np.abs(waves[:, 1:6:2, 1:7])),
        **_named("spoke", np.abs(inner[:, 1:].sum(axis=1))),
        **_named("posed", posed),
    }


def _slopes(slopes: Array) -> Features:
    """From (n, rings, angles) complex gradients: how edges lie towards the centre, and towards each other."""
    strength = np.abs(slopes) + _TINY
    weights = np.sqrt(strength)
    weights /= weights[:, :_INNER].mean(axis=(1, 2), keepdims=True)
    directions = slopes / strength
    outward = directions * _SPOKES.conj()
    lines = weights * outward**2
    doubled, features = directions**2, {}
    power = weights * doubled
    for order in 2, 4, 6:
        inside, around = power[:, :_INNER].mean(axis=(1, 2)), power[:, _INNER:].mean(axis=(1, 2))
        features[f"aligned_{order}"], features[f"aligned_around_{order}"] = np.abs(inside), np.abs(around)
        features[f"aligned_with_{order}"] = (inside * around.conj()).real
        power *= doubled
    zones = np.stack([lines[:, :2].mean(axis=1), lines[:, 2:_INNER].mean(axis=1)], axis=1)
    harmonics = np.abs(np.fft.fft(zones)) / _ANGLES
    return {
        **features,
        **_named("edges", weights.mean(axis=2)),
        **_named("outward", (weights * outward.real).mean(axis=2)),
        **_named("circling", lines.real.mean(axis=2)),
        **_named("lines", harmonics[..., [-4, -3, -2, -1, 1, 2, 3, 4, 5, 6]]),
    }
