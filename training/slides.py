"""Under the microscope: glowing cells, and stained smears and sections."""

import numpy as np
import shapely
from canvas import Stamp, clouds, lighting, mottle, photograph, ragged, streaks, tinted
from figures import (
    anywhere,
    disc,
    hexagonal,
    how_many,
    lay_out,
    pebble,
    sized,
    spread,
)
from shapely import affinity

from shapesight.filters.smoothing import smooth


def _crowd(rng, shape, diameter, occupied, sparsest=0.03):
    """Cells of one size or so, from scattered to packed, with a few much smaller ones."""
    elongation, roughness, variety = spread(rng, 1.2, 2.8), spread(rng, 0.03, 0.17), rng.uniform(0.08, 0.4)
    sizes = diameter * np.exp(
        rng.normal(0, variety, how_many(rng, shape, diameter, sparsest, 1.5, 240) * occupied)
    )
    sizes[rng.random(len(sizes)) < rng.choice([0, 0.05, 0.2])] *= 0.5
    figures = [sized(pebble(rng, spread(rng, 1, elongation), roughness), max(size, 4)) for size in sizes]
    area = -diameter / 3, -diameter / 3, shape[1] + diameter / 3, shape[0] + diameter / 3
    return lay_out(rng, figures, area, rng.uniform(0.05, 0.9), spread(rng, 0.02, 0.26))


def _sheet(rng, shape, diameter):
    """Cells side by side all over a larger body, or round its rim. Also returns the body."""
    size = min(min(shape) * rng.uniform(0.5, 1.0), 22 * diameter)
    body = affinity.rotate(sized(pebble(rng, spread(rng, 1, 2.2), 0.1), size), rng.uniform(0, 360))
    body = affinity.translate(body, *(rng.uniform(0.35, 0.65, 2) * shape[::-1]))
    covered = body - body.buffer(-diameter * rng.uniform(2, 8)) if rng.random() < 0.5 else body
    z = hexagonal(rng, diameter * rng.uniform(1.0, 1.5), rng.uniform(0.04, 0.13))
    z += complex(body.centroid.x, body.centroid.y)
    figures = {}
    for index, place in enumerate(z[shapely.contains_xy(covered, z.real, z.imag)]):
        figure = sized(pebble(rng, spread(rng, 1, 1.4), 0.08), diameter * rng.uniform(0.8, 1.05))
        figures[index] = affinity.translate(
            affinity.rotate(figure, rng.uniform(0, 360)), place.real, place.imag
        )
    return figures, body.buffer(diameter / 2)


def _chromatin(rng, stamp, grain, rounded, foci=0.0):
    """The uneven filling of a cell, about 1."""
    size, dome = stamp.offsets.shape, stamp.dome()
    filling = 1 - rounded + rounded * dome**2 if rounded > 0 else 1 + rounded * dome**6
    filling = filling * np.exp(grain * mottle(rng, size, stamp.radius * rng.uniform(0.06, 0.25)))
    filling *= np.exp(
        (stamp.offsets * complex(*rng.normal(0, 0.6 * grain, 2))).real
    )  # Half out of the plane.
    for _ in range(rng.integers(4)):
        filling *= np.exp(rng.normal(0, 3 * grain) * stamp.spot(rng, rng.uniform(0.12, 0.35)))
    return filling * (
        1 + foci * (mottle(rng, size, stamp.radius * rng.uniform(0.1, 0.25)) - 0.3).clip(0) * dome**2
    )


def tile_boxes(rng, labels, occupied):
    """Glowing cells on a dark background: dim and bright, grainy, hazy, clumped."""
    shape, diameter = labels.shape, spread(rng, 6, 55)
    grain, rounded, variety = spread(rng, 0.02, 0.3), rng.uniform(-0.3, 0.9), rng.uniform(0.05, 0.6)
    glow, merge = np.zeros(shape, np.float32), rng.uniform(0, 1)
    under, foci = np.zeros(shape, np.float32), rng.choice([0, 0, 1.6]) * rng.random()
    if occupied and diameter < 22 and rng.random() < 0.3:
        figures, body = _sheet(rng, shape, diameter)
        Stamp(body, shape).paint(under, spread(rng, 0.2, 2))
        under = smooth(under, diameter * spread(rng, 0.1, 1.5)) * (
            1 + 0.08 * mottle(rng, shape, diameter / 4)
        )
        variety, fading = variety / 2, np.exp(0.4 * mottle(rng, shape, 3 * diameter).clip(-2, 1))
    else:
        figures, fading = _crowd(rng, shape, diameter, occupied), 1
    for index, figure in figures.items():
        stamp = Stamp(figure, shape)
        stamp.label(labels, index + 1)
        own = stamp.cover * _chromatin(
            rng, stamp, grain * spread(rng, 0.6, 1.6), rounded, foci * rng.random()
        )
        own *= np.exp(rng.normal(0, variety)) * (2.5 if rng.random() < 0.04 else 1)
        glow[stamp.at] = np.maximum(glow[stamp.at], own) + merge * np.minimum(glow[stamp.at], own)
    for _ in range(rng.choice([0, 0, 2, 8]) * (diameter > 14) * occupied):
        speck = anywhere(rng, disc(spread(rng, 0.6, diameter / 10)), shape)
        Stamp(speck, shape).paint(glow, spread(rng, 0.2, 2))
    glow = glow * fading + under
    halo = smooth(glow, diameter * rng.uniform(0.15, 0.8)) * np.exp(0.3 * mottle(rng, shape, diameter / 3))
    haze = spread(rng, 0.002, 0.08) * (2 + clouds(rng, shape, diameter / 2, 80))
    strength = spread(rng, 0.06, 0.7) / (1 + under.max())
    image = strength * (glow + rng.choice([0, 0.3, 0.9]) * rng.random() * halo + haze) + rng.uniform(
        -0.01, 0.08
    )
    image *= lighting(rng, shape, rng.uniform(0, 0.5))
    if rng.random() < 0.1:
        image = image[..., None] * rng.permutation([1, rng.uniform(0, 0.5), 0.05])
    return photograph(
        rng,
        ragged(rng, image, diameter),
        spread(rng, 0.4, 0.7 + diameter / 14),
        strength * spread(rng, 0.008, 0.16),
        0.05,
    )


def smear(rng, labels, occupied):
    """Nuclei in one dye, among fibres, cell bodies and gaps in another."""
    shape, diameter = labels.shape, spread(rng, 9, 40)
    grain, rounded, variety = spread(rng, 0.06, 0.35), rng.uniform(-0.6, 0.5), rng.uniform(0.1, 0.5)
    nuclei, bodies = np.zeros((2, *shape), np.float32)
    for index, figure in _crowd(rng, shape, diameter, occupied).items():
        stamp = Stamp(figure, shape)
        stamp.label(labels, index + 1)
        stamp.paint(nuclei, _chromatin(rng, stamp, grain, rounded) * np.exp(rng.normal(0, variety)))
        body = affinity.translate(
            figure.buffer(diameter * rng.uniform(0.05, 0.6)), *rng.normal(0, diameter / 6, 2)
        )
        Stamp(body, shape).paint(bodies, rng.uniform(0.3, 1))
    for figure in _crowd(rng, shape, diameter, rng.random() < 0.3).values():  # Cells that take no dye.
        Stamp(figure, shape).paint(bodies, rng.uniform(0.2, 0.5))
    fibres = streaks(rng, shape, diameter * spread(rng, 0.05, 0.3), diameter * spread(rng, 0.3, 3))
    stroma = np.exp(rng.uniform(0.05, 0.35) * (fibres + clouds(rng, shape, 1, 2 * diameter)))
    gaps = mottle(rng, shape, diameter * spread(rng, 0.2, 2)) + 0.3 * fibres - rng.uniform(0, 3)
    stroma = (
        spread(rng, 0.03, 0.7) * stroma * (1 - (4 * gaps).clip(0, 0.9)) + rng.choice([0, 0.25, 0.5]) * bodies
    )
    first = tinted(rng, 1, 0.2) * rng.choice([[0.85, 1.0, 0.45], [0.6, 1.0, 0.5], [0.5, 0.75, 1.0]])
    second = rng.choice([first, tinted(rng, 1, 0.2) * [0.25, 0.9, 0.4]])
    density = spread(rng, 0.6, 2.2) * nuclei[..., None] * first + stroma[..., None] * second
    image = rng.uniform(0.8, 1) * np.exp(-density)
    image = image if rng.random() < 0.85 else image.mean(axis=2)
    return photograph(
        rng, ragged(rng, image, diameter), spread(rng, 0.5, 0.7 + diameter / 18), spread(rng, 0.003, 0.02)
    )


def section(rng, labels, _):
    """Cut tissue, busy all over: faint or hollow nuclei among fibres, clefts, membranes and red cells."""
    shape, diameter = labels.shape, spread(rng, 8, 32)
    grain, hollow, variety = spread(rng, 0.1, 0.4), rng.choice([0, 0.4, 0.7]), rng.uniform(0.1, 0.4)
    nuclei, covered, bodies, walls, blood = np.zeros((5, *shape), np.float32)
    figures = [*_crowd(rng, shape, diameter, True, 0.1).values()]
    for _ in range(rng.choice([0, 3, 10])):  # Spindles.
        spindle = anywhere(rng, sized(pebble(rng, rng.uniform(2.5, 5), 0.06), 0.75 * diameter), shape)
        figures += [spindle] * (not shapely.intersects(spindle, figures).any())
    for index, figure in enumerate(figures):
        stamp = Stamp(figure, shape)
        stamp.label(labels, index + 1)
        small = stamp.radius < 0.42 * diameter
        filling = _chromatin(rng, stamp, grain, rng.uniform(-0.1, 0.4) - hollow * rng.random() * (not small))
        stamp.paint(nuclei, filling * np.exp(rng.normal(0.25 * small, variety)))
        stamp.paint(covered, 1)
        body = figure.buffer(diameter * rng.uniform(0.1, 0.5), 3)
        Stamp(body, shape).paint(bodies, rng.uniform(-1, 1))
        Stamp(body - body.buffer(-1.3), shape).paint(walls, rng.random())
    for _ in range(rng.choice([0, 0, 15])):
        Stamp(anywhere(rng, sized(pebble(rng, 1.4, 0.15), 0.6 * diameter), shape), shape).paint(blood, 1)

    fibres = streaks(rng, shape, diameter * spread(rng, 0.05, 0.2), diameter * spread(rng, 0.25, 2))
    specks = mottle(rng, shape, max(0.7, diameter * spread(rng, 0.04, 0.12)))
    gland = (3 * mottle(rng, shape, diameter * spread(rng, 1.5, 4)) + rng.normal(0, 2)).clip(0, 1)
    clefts = mottle(rng, shape, diameter * spread(rng, 0.12, 0.8)) + 0.6 * fibres * (1 - gland)
    tissue = 1 - (3 * (clefts - rng.uniform(0.3, 2))).clip(0, 0.95)
    texture = np.exp(
        rng.uniform(0.1, 0.35) * (fibres * (1 - gland) + 0.7 * specks + clouds(rng, shape, 2, 30))
    )
    plasma = (
        tissue
        * texture
        * (1 + rng.choice([0, 0.3, 0.5]) * bodies * gland)
        * (1 - rng.uniform(0.2, 1) * covered)
    )
    blue, depth = tinted(rng, 1, 0.12) * rng.choice([[0.85, 1, 0.45], [0.7, 1, 0.5]]), spread(rng, 0.4, 1.6)
    dyes = [
        (blue, depth * (nuclei + plasma * (spread(rng, 0.04, 0.25) + rng.uniform(0, 0.4) * gland))),
        (tinted(rng, 1, 0.15) * [0.2, 0.9, 0.4], spread(rng, 0.05, 1) * (plasma * (1 - 0.3 * gland) + blood)),
        (np.array([0.45, 0.7, 1]), rng.choice([0, 0, 0, 0.6]) * gland * (plasma + walls * (1 - covered))),
    ]
    image = rng.uniform(0.85, 1) * np.exp(-sum(amount[..., None] * colour for colour, amount in dyes))
    return photograph(
        rng,
        ragged(rng, image, diameter),
        spread(rng, 0.5, 0.8 + diameter / 16),
        spread(rng, 0.003, 0.015),
        0.5,
    )
