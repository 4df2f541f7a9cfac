"""Reflectors in coherent noise, as radar and ultrasound see them."""

import numpy as np
from canvas import Stamp, clouds, mottle, photograph, streaks
from figures import (
    bar,
    beyond_border,
    lay_out,
    pebble,
    sized,
    spread,
)
from PIL import Image
from shapely import affinity

from shapesight.filters.smoothing import smooth


def speckle(rng, labels, occupied):
    """Strong, broken reflectors in coherent noise, with streaks from them and rough land nearby."""
    shape, diameter = labels.shape, spread(rng, 4.5, 45)
    enlarged = rng.random() < 0.3
    sea = spread(rng, 0.05 if enlarged else 0.015, 0.3)
    amplitude = sea * np.exp(spread(rng, 0.01, 0.2) * clouds(rng, shape, 2, 60))
    rough = _rough_background(rng, amplitude, sea) if rng.random() < 0.4 else np.zeros(shape, bool)
    blur, fading = rng.uniform(0.3, 1.2), rng.uniform(0, 0.9)
    count = min(int(spread(rng, 1, 4 + 150 / diameter)), 25) * occupied
    figures = [
        sized(
            pebble(rng, spread(rng, 1.4, min(7, 1 + diameter / 3)), 0.08),
            diameter * np.exp(rng.normal(0, 0.22)),
        )
        for _ in range(count)
    ]
    strength, broken = (
        max(sea * spread(rng, 2.5 + enlarged, 12), spread(rng, 0.25, 1.2)),
        rng.uniform(0.1, 0.9),
    )
    for index, figure in lay_out(rng, figures, (8, 8, shape[1] - 8, shape[0] - 8), 0.02, 0).items():
        stamp = Stamp(figure, shape)
        if (rough[stamp.at] * stamp.cover).sum() > 0.05 * stamp.cover.sum():
            continue
        Stamp(figure.buffer(blur), shape).label(labels, index + 1)
        own = strength * np.exp(rng.normal(0, 0.25))
        points = np.exp(broken * mottle(rng, stamp.cover.shape, spread(rng, 0.6, 1 + diameter / 10)))
        taper = np.exp(-fading * np.abs(stamp.offsets / np.abs(stamp.offsets).max()) ** 2) * (
            1 - fading * (1 - stamp.dome())
        )
        stamp.paint(amplitude, 1.5 * sea + own * points * taper)
        if rng.random() < 0.4:  # Echoes scattered close beside it.
            fringe = Stamp(figure.buffer(diameter * rng.uniform(0.1, 0.4)), shape)
            amplitude[fringe.at] += (
                0.4 * own * fringe.cover * (mottle(rng, fringe.cover.shape, 1.2) - 1).clip(0)
            )
        amplitude += own * _flare(rng, figure, shape, diameter)
    amplitude = smooth(amplitude, blur)
    if rng.random() < 0.4:  # Lone weak glints.
        glints = smooth(rng.random(shape) < spread(rng, 3e-5, 1e-3), 0.9)
        amplitude += glints * strength * rng.uniform(0.6, 2.5) * min(1, diameter / 20)
    grain = rng.choice([0, 0.6, 0.9, 1 + diameter / 25, 1 + diameter / 12, min(diameter / 4.5, 3.2)])
    looks = rng.choice([1, 1, 2, 4])
    power = sum(mottle(rng, shape, grain) ** 2 for _ in range(2 * looks)) / (2 * looks)
    if enlarged:
        grain = spread(rng, 2.4, 4.5 + min(diameter / 3, 4))
        power = _enlarged(rng, shape, grain)
    if grain > 1:  # A reflector smaller than a grain does not fade.
        power += (1 - power) * rng.uniform(0.7 * enlarged, 1) * smooth(labels > 0, 1)
    image = (amplitude * np.sqrt(power)) ** rng.choice([1, 1, 0.7, 1.4])
    image -= rng.choice([0, 0, 0.9]) * rng.random() * np.median(image)  # A black level set high.
    return photograph(rng, image.clip(0, 1.3), rng.uniform(0, 0.8), 0.002, 0.7)


def _enlarged(rng, shape, factor):
    """Speckle sampled coarsely, often in a few grey levels, then enlarged. It looks like small objects."""
    coarse = np.maximum(np.array(shape) / factor * rng.uniform(0.8, 1.25, 2), 2).astype(int)
    values = rng.exponential(1, coarse) ** rng.choice([0.5, 0.5, 0.8])
    if rng.random() < 0.65:
        values = np.floor(values / np.quantile(values, rng.uniform(0.5, 0.88)))
    method = rng.choice([Image.Resampling.NEAREST, Image.Resampling.BILINEAR, Image.Resampling.BICUBIC])
    large = np.asarray(Image.fromarray(np.float32(values)).resize(shape[::-1], method))
    large = smooth(large, factor * rng.uniform(0.1, 0.3)).clip(0)
    return (1.5 * large / np.quantile(large, 0.98)) ** 2


def _flare(rng, figure, shape, diameter):
    """The cross that a very strong point leaves along the picture's axes."""
    if rng.random() < 0.6:
        return 0
    y, x = np.indices(shape)
    z = (x - figure.centroid.x + 1j * (y - figure.centroid.y)) * np.exp(1j * rng.normal(0, 0.1))
    width = 0.6 + diameter * spread(rng, 0.02, 0.15)
    arms = (
        rng.uniform(0, 0.8)
        * np.exp(-np.abs(along) / (diameter * spread(rng, 0.4, 2)) - (across / width) ** 2)
        for along, across in ((z.real, z.imag), (z.imag, z.real))
    )
    return sum(arms)


def _rough_background(rng, amplitude, sea):
    """Paint land that is full of reflectors and reaches in from the border. Returns where it lies."""
    shape = amplitude.shape
    stamp, side = Stamp(beyond_border(rng, shape, (-0.25, 0.4)), shape), np.zeros(shape, np.float32)
    stamp.paint(side, 1)
    rough = smooth(side, 25) + rng.uniform(0.02, 0.16) * clouds(rng, shape, 3, 30) > 0.5
    built = rng.choice([0, 0.7]) * sum(
        streaks(rng, shape, spread(rng, 1, 4), spread(rng, 5, 30)) for _ in range(2)
    )
    texture = clouds(rng, shape, spread(rng, 0.7, 2), 14) + built
    land = max(sea * spread(rng, 1.2, 4), spread(rng, 0.1, 0.5)) * np.exp(rng.uniform(0.3, 0.9) * texture)
    amplitude[rough] = land[rough]
    for _ in range(rng.choice([0, 0, 3]) * rough.any()):  # Piers.
        y, x = rng.choice(np.argwhere(rough))
        pier = affinity.rotate(bar(rng, spread(rng, 40, 250), rng.uniform(2, 7)), rng.uniform(0, 360), (0, 0))
        stamp = Stamp(affinity.translate(pier, x, y), shape)
        stamp.paint(amplitude, 1.5 * land[stamp.at])
        rough[stamp.at] |= stamp.cover > 0
    return rough
