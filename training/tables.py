"""Things on a table: apart, touching, close up, or in a heap."""

import numpy as np
import shapely
from canvas import Stamp, clouds, lighting, mottle, photograph, streaks, tinted
from figures import (
    anywhere,
    bar,
    beyond_border,
    disc,
    hexagonal,
    how_many,
    lay_out,
    part,
    pebble,
    sized,
    spread,
)
from shapely import affinity

from shapesight.filters.smoothing import smooth


def close_up(rng, labels, occupied):
    """One thing, or a few, across most of the picture."""
    return table(rng, labels, occupied, close=True)


def table(rng, labels, occupied, close=False):
    """Seeds, coins and parts on a surface, plain or with shadows, glints, dust and clutter."""
    shape, plain = labels.shape, rng.random() < 0.3
    saturation = rng.choice([0, 0.15, 0.35])
    background = tinted(rng, spread(rng, 0.1, 0.9), saturation / 2)
    diameter = spread(rng, 9, 70) if rng.random() < 0.85 else rng.uniform(60, 150)
    diameter = min(shape) * spread(rng, 0.15, 0.75) if close else diameter
    image, area = _surface(rng, shape, background, 0 if plain else spread(rng, 0.004, 0.16)), None
    if not plain and rng.random() < 0.25:
        Stamp(beyond_border(rng, shape, (0.35, 0.5)), shape).paint(
            image, _surface(rng, (1, 1), background, 1)
        )
    if not plain and occupied and diameter < 35 and rng.random() < 0.2:  # A dish or a sheet holds them.
        reach = min(shape) * rng.uniform(0.35, 0.52)
        dish = disc(reach) if rng.random() < 0.5 else affinity.rotate(disc(reach).envelope, rng.normal(0, 6))
        background = _other_colour(rng, background, saturation / 2)
        Stamp(affinity.translate(dish, shape[1] / 2, shape[0] / 2), shape).paint(image, background)
        area = np.tile(shape[::-1], 2) / 2 + (0.72 * reach - diameter / 2) * np.array([-1, -1, 1, 1])
    inset = rng.choice([0, 0.8, 0.8]) * min(diameter, min(shape) / 2)
    area = (inset, inset, shape[1] - inset, shape[0] - inset) if area is None else area

    made, common = (
        rng.random() < (0.8 if plain or close else 0.35),
        _other_colour(rng, background, saturation),
    )
    kinds, variety = [], rng.choice([0.3, 0.3, 0.6])
    for _ in range(rng.choice([1, 2, 2, 3, 6])):
        colour = (
            common if rng.random() < (0.85 if plain else 0.4) else _other_colour(rng, background, saturation)
        )
        figure = part(rng) if made else None if rng.random() < 0.75 else disc(1)
        size = min(diameter * np.exp(rng.normal(0, variety)), max(diameter, min(shape) / 2))
        kinds.append((figure, spread(rng, 1, 2.2), size, colour, _finish(rng, plain)))
    count = how_many(rng, shape, diameter, 0.015, 0.6, 70) * occupied
    chosen = [kinds[index] for index in rng.choice(len(kinds), count, p=rng.dirichlet([1.5] * len(kinds)))]
    figures = [
        sized(pebble(rng, elongation, 0.08), size * rng.uniform(0.8, 1.2))
        if figure is None
        else sized(figure, size)
        for figure, elongation, size, _, _ in chosen
    ]
    if close:
        figures = [
            _shortened(figure, min(shape) * rng.uniform(0.6, 1))
            for figure in figures[: rng.choice([1, 1, 2, 4])]
        ]
        area = np.tile(shape[::-1], 2) / 2 + 12 * len(figures) ** 1.5 * np.array([-1, -1, 1, 1])
    placed = lay_out(rng, figures, area, rng.choice([0, 0.3, 0.6, 0.9]), 0.002 if made else 0.02)
    stamps = {index: Stamp(figure, shape) for index, figure in placed.items()}
    for index, stamp in stamps.items():
        stamp.label(labels, index + 1)
    if not plain:
        _soil(rng, image, background, diameter if occupied else 0)
        if rng.random() < 0.7:
            shift = np.rint(rng.normal(0, rng.choice([0.02, 0.12]) * diameter, 2)).astype(int)
            shade = smooth(np.roll(labels > 0, shift, (0, 1)), diameter * rng.uniform(0.03, 0.15))
            image *= 1 - rng.uniform(0.1, 0.7) * shade[..., None]
    for index, stamp in stamps.items():
        colour, finish = chosen[index][3:]
        stamp.paint(image, finish(stamp, colour * np.exp(rng.normal(0, 0.02 if plain else 0.1))))
    image *= lighting(rng, shape, rng.uniform(0, 0.7))[..., None]
    image = image if saturation else image[..., 0]
    return photograph(rng, image, rng.uniform(0.2, 1.2), spread(rng, 0.001, 0.03), 0 if plain else 0.4)


def heap(rng, labels, _):
    """Seeds, pills or stones that cover most of the table, packed in one layer or lying on each other."""
    shape, diameter, plain = labels.shape, spread(rng, 13, 60), rng.random() < 0.3
    saturation, packed = rng.choice([0, 0.15, 0.35]), rng.random() < 0.4
    elongation, roughness = (
        (rng.uniform(1, 1.06), 0.01) if packed else (spread(rng, 1.1, 2.2), spread(rng, 0.04, 0.2))
    )
    background = tinted(rng, spread(rng, 0.05, 0.9), saturation / 2)
    colour, finish = _other_colour(rng, background, saturation), _finish(rng, plain)
    pitch = diameter * (rng.uniform(1, 1.2) if packed else rng.uniform(0.95, 1.25))
    z = hexagonal(rng, pitch, (pitch / diameter - 1) / 4 if packed else rng.uniform(0.05, 0.16))
    z = z[
        (np.abs(z) < max(shape) * rng.uniform(0.3, 1.2)) & (rng.random(len(z)) > rng.choice([0, 0.05, 0.15]))
    ]
    z += complex(*shape[::-1]) / 2
    z = z[shapely.contains_xy(shapely.box(0, 0, *shape[::-1]).buffer(diameter / 2), z.real, z.imag)]
    image, sizes = _surface(rng, shape, background, 0 if plain else 0.03), [0]
    shadow, spreads = (
        rng.uniform(0.15, 0.6) * (not (plain and packed)),
        (0.01, 0.02) if packed else (0.1, 0.12),
    )
    for place in rng.permutation(z):
        figure = sized(pebble(rng, elongation, roughness), diameter * np.exp(rng.normal(0, spreads[0])))
        figure = affinity.translate(affinity.rotate(figure, rng.uniform(0, 360)), place.real, place.imag)
        stamp = Stamp(figure, shape, 3 + diameter / 6)
        image[stamp.at] *= 1 - shadow * (2 * smooth(stamp.cover, 0.6 + diameter / 18)).clip(0, 1)[..., None]
        stamp.paint(image, finish(stamp, colour * np.exp(rng.normal(0, spreads[1]))))
        labels[stamp.at][stamp.cover > 0.5] = len(sizes)
        sizes.append(stamp.cover.sum())
    labels[(np.bincount(labels.ravel(), minlength=len(sizes)) < 0.45 * np.array(sizes))[labels]] = 0
    image *= lighting(rng, shape, rng.uniform(0, 0.5))[..., None]
    image = image if saturation else image[..., 0]
    return photograph(rng, image, rng.uniform(0.3, 1.2), spread(rng, 0.002, 0.025))


def _shortened(figure, length):
    factor = min(1, length / 2 / shapely.minimum_bounding_radius(figure))
    return affinity.scale(figure, factor, factor, origin=(0, 0))


def _other_colour(rng, background, saturation):
    while True:
        colour = tinted(rng, spread(rng, 0.05, 1.0), saturation)
        if np.abs(colour - background).max() > max(0.07, 0.3 * background.mean()):
            return colour


def _surface(rng, shape, colour, roughness):
    y, x = np.indices(shape)
    pitch, kind = spread(rng, 3, 14), rng.integers(5)
    if kind == 0:
        texture = streaks(rng, shape, spread(rng, 0.7, 5), spread(rng, 15, 100))
    elif kind == 1:
        texture = (
            np.cos(x * 2 * np.pi / pitch) + np.cos(y * 2 * np.pi / pitch) + 0.6 * mottle(rng, shape, 0.7)
        )
    else:
        texture = clouds(rng, shape, 0.5, spread(rng, 0.6, 30))
    return (colour * np.exp(roughness * texture[..., None] * rng.uniform(0.8, 1.2, 3))).astype(np.float32)


def _soil(rng, image, background, diameter):
    """Dust far smaller than the objects, scratches, and faint stains."""
    shape = image.shape[:2]
    for _ in range(rng.choice([0, 3, 12]) * (diameter > 22)):
        speck = sized(pebble(rng, spread(rng, 1, 3), 0.3), spread(rng, 1.2, diameter / 7))
        Stamp(anywhere(rng, speck, shape), shape).paint(
            image, _other_colour(rng, background, 0), rng.uniform(0.1, 0.9)
        )
    for _ in range(rng.choice([0, 0, 1, 4])):
        scratch = bar(rng, spread(rng, 30, 600), rng.uniform(0.5, 1.5))
        Stamp(anywhere(rng, scratch, shape), shape).paint(
            image, background * spread(rng, 0.4, 2), rng.uniform(0.1, 0.5)
        )
    image *= 1 + rng.choice([0, 0.1]) * (mottle(rng, shape, spread(rng, 4, 20))[..., None] - 1.5).clip(0, 1)


def _finish(rng, plain):
    """How one kind of thing looks: a function from a stamp and a colour to its pixels."""
    rounded, glint, grain = (
        0 if plain else rng.choice([0, high]) * rng.random() for high in (0.8, 0.8, 0.25)
    )
    mark = (
        None
        if plain
        else rng.choice(["groove", "relief", "patch", "metal", "metal", "print", "none", "none"])
    )
    light, second = np.exp(1j * rng.uniform(0, 7)) * rng.uniform(0, 0.4), spread(rng, 0.45, 1.8)

    def finish(stamp, colour):
        z, dome = stamp.offsets, stamp.dome() if rounded or mark else 1
        shade = (1 - rounded + rounded * dome**2) * (1 + rounded * np.tanh((z * light).real))
        shade = shade * np.exp(grain * mottle(rng, z.shape, stamp.radius * rng.uniform(0.03, 0.15)))
        across = (z * np.exp(1j * rng.uniform(0, 7))).real
        if mark == "groove":
            shade *= 1 + (second - 1) * np.exp(-((across / 0.09) ** 2)) * dome
        elif mark == "relief":
            ring = np.exp(-(((dome - 0.7) / 0.08) ** 2))
            shade *= second ** (
                0.6 * (ring + (dome > 0.8) * (mottle(rng, z.shape, 0.07 * stamp.radius) > 0.6))
            )
        elif mark == "metal":  # A sheen along the ridge, broken by bands.
            bands = np.cos(across * rng.uniform(8, 40)) * (stamp.spot(rng, 1.5) > 0.4)
            shade *= np.exp(rng.uniform(0.2, 0.9) * (dome**8 - 0.3 + rng.uniform(0, 0.7) * bands))
        elif mark == "patch":
            shade *= np.where(stamp.spot(rng, 0.5) > 0.4, second, 1)
        elif mark == "print":  # A cap or a label, and lettering.
            lettering = (mottle(rng, z.shape, 0.6 + 0.03 * stamp.radius) > 1) * (dome > 0.75)
            shade *= np.where((across > rng.uniform(0.3, 1)) ^ lettering, second, 1)
        shine = glint * stamp.spot(rng, rng.uniform(0.12, 0.55)) * min(1, 3 * colour.mean())
        return colour * np.asarray(shade)[..., None] + shine[..., None]

    return finish
