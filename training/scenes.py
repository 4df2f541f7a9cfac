"""Random scenes with known objects: things on a table, glowing cells, stained tissue, speckle."""

import numpy as np
import shapely
from canvas import Stamp, clouds, lighting, mottle, photograph, streaks
from figures import bar, disc, lay_out, part, pebble, sized, spread
from shapely import affinity

from shapesight.filters.smoothing import smooth


def draw_scene(seed):
    """A picture and its label image. One scene in twelve has no objects."""
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(200, 360, 2))
    draw = [table, cells, table, speckle, tissue, table, cells, speckle, close_up][seed % 9]
    labels = np.zeros(shape, np.int32)
    return draw(rng, labels, rng.random() > 1 / 12), labels


def _count(rng, shape, diameter, least, most, limit):
    return int(np.clip(spread(rng, least, most) * shape[0] * shape[1] / diameter**2, 1, limit))


def _colour(rng, grey, saturation):
    return np.clip(grey * np.exp(saturation * rng.normal(0, 1, 3)), 0.02, 1.05)


def _anywhere(rng, figure, shape):
    return affinity.translate(affinity.rotate(figure, rng.uniform(0, 360)), *rng.uniform(0, shape[::-1]))


def _beyond_border(rng, shape, reach):
    """Everything past a line that cuts off a side or a corner."""
    half = shapely.box(max(shape) * rng.uniform(*reach), -2000, 2000, 2000)
    turned = affinity.rotate(
        half, rng.choice([rng.uniform(0, 360), 90 * rng.integers(4) + rng.normal(0, 3)]), (0, 0)
    )
    return affinity.translate(turned, shape[1] / 2, shape[0] / 2)


def close_up(rng, labels, occupied):
    """One thing, or a few, across most of the picture."""
    return table(rng, labels, occupied, close=True)


def table(rng, labels, occupied, close=False):
    """Seeds, coins and parts on a surface, plain or with shadows, glints, dust and clutter."""
    shape, plain = labels.shape, rng.random() < 0.3
    saturation = rng.choice([0, 0.15, 0.35])
    ground = _colour(rng, spread(rng, 0.1, 0.9), saturation / 2)
    diameter = spread(rng, 9, 70) if rng.random() < 0.85 else rng.uniform(60, 150)
    diameter = min(shape) * spread(rng, 0.15, 0.75) if close else diameter
    image, area = _surface(rng, shape, ground, 0 if plain else spread(rng, 0.004, 0.09)), None
    if not plain and rng.random() < 0.25:
        Stamp(_beyond_border(rng, shape, (0.35, 0.5)), shape).paint(image, _surface(rng, (1, 1), ground, 1))
    if not plain and occupied and diameter < 35 and rng.random() < 0.2:  # A dish or a sheet holds them.
        reach = min(shape) * rng.uniform(0.35, 0.52)
        dish = disc(reach) if rng.random() < 0.5 else affinity.rotate(disc(reach).envelope, rng.normal(0, 6))
        ground = _other_colour(rng, ground, saturation / 2)
        Stamp(affinity.translate(dish, shape[1] / 2, shape[0] / 2), shape).paint(image, ground)
        area = np.tile(shape[::-1], 2) / 2 + (0.72 * reach - diameter / 2) * np.array([-1, -1, 1, 1])
    inset = rng.choice([0, 0.8, 0.8]) * min(diameter, min(shape) / 2)
    area = (inset, inset, shape[1] - inset, shape[0] - inset) if area is None else area

    made, common = rng.random() < (0.8 if plain or close else 0.35), _other_colour(rng, ground, saturation)
    kinds = []
    for _ in range(rng.choice([1, 2, 2, 3, 6])):
        colour = common if rng.random() < (0.85 if plain else 0.4) else _other_colour(rng, ground, saturation)
        figure = part(rng) if made else None if rng.random() < 0.75 else disc(1)
        size = diameter * np.exp(rng.normal(0, 0.3))
        kinds.append((figure, spread(rng, 1, 2.2), size, colour, _finish(rng, plain)))
    count = _count(rng, shape, diameter, 0.015, 0.6, 70) * occupied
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
        _soil(rng, image, ground, diameter if occupied else 0)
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


def _shortened(figure, length):
    factor = min(1, length / 2 / shapely.minimum_bounding_radius(figure))
    return affinity.scale(figure, factor, factor, origin=(0, 0))


def _other_colour(rng, ground, saturation):
    while True:
        colour = _colour(rng, spread(rng, 0.05, 1.0), saturation)
        if np.abs(colour - ground).max() > max(0.07, 0.3 * ground.mean()):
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


def _soil(rng, image, ground, diameter):
    """Dust far smaller than the objects, scratches, and faint stains."""
    shape = image.shape[:2]
    for _ in range(rng.choice([0, 3, 12]) * (diameter > 22)):
        speck = sized(pebble(rng, spread(rng, 1, 3), 0.3), spread(rng, 1.2, diameter / 7))
        Stamp(_anywhere(rng, speck, shape), shape).paint(
            image, _other_colour(rng, ground, 0), rng.uniform(0.1, 0.9)
        )
    for _ in range(rng.choice([0, 0, 1, 4])):
        scratch = bar(rng, spread(rng, 30, 600), rng.uniform(0.5, 1.5))
        Stamp(_anywhere(rng, scratch, shape), shape).paint(
            image, ground * spread(rng, 0.4, 2), rng.uniform(0.1, 0.5)
        )
    image *= 1 + rng.choice([0, 0.1]) * (mottle(rng, shape, spread(rng, 4, 20))[..., None] - 1.5).clip(0, 1)


def _finish(rng, plain):
    """How one kind of thing looks: a function from a stamp and a colour to its pixels."""
    rounded, glint, grain = (
        0 if plain else rng.choice([0, high]) * rng.random() for high in (0.8, 0.8, 0.25)
    )
    mark = None if plain else rng.choice(["groove", "relief", "patch", "metal", "metal", "none", "none"])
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
        shine = glint * stamp.spot(rng, rng.uniform(0.12, 0.55)) * min(1, 3 * colour.mean())
        return colour * np.asarray(shade)[..., None] + shine[..., None]

    return finish


def _crowd(rng, shape, diameter, occupied):
    """Cells of one size or so, from scattered to packed, with a few much smaller ones."""
    elongation, roughness, variety = spread(rng, 1.2, 2.8), spread(rng, 0.03, 0.3), rng.uniform(0.08, 0.35)
    sizes = diameter * np.exp(rng.normal(0, variety, _count(rng, shape, diameter, 0.02, 1.3, 200) * occupied))
    sizes[rng.random(len(sizes)) < rng.choice([0, 0.05, 0.2])] *= 0.5
    figures = [sized(pebble(rng, spread(rng, 1, elongation), roughness), max(size, 4)) for size in sizes]
    area = -diameter / 3, -diameter / 3, shape[1] + diameter / 3, shape[0] + diameter / 3
    return lay_out(rng, figures, area, rng.uniform(0, 0.85), spread(rng, 0.015, 0.22))


def _sheet(rng, shape, diameter):
    """Cells side by side all over a larger body, or round its rim. Also returns the body."""
    size = min(min(shape) * rng.uniform(0.5, 1.0), 22 * diameter)
    body = affinity.rotate(sized(pebble(rng, spread(rng, 1, 2.2), 0.1), size), rng.uniform(0, 360))
    body = affinity.translate(body, *(rng.uniform(0.35, 0.65, 2) * shape[::-1]))
    covered = body - body.buffer(-diameter * rng.uniform(2, 8)) if rng.random() < 0.5 else body
    pitch, (row, column) = diameter * rng.uniform(1.0, 1.5), np.mgrid[-20:20, -20:20]
    z = pitch * (
        column + row % 2 / 2 + 0.87j * row + rng.normal(0, rng.uniform(0.04, 0.13), (40, 40, 2)) @ [1, 1j]
    )
    z = z * np.exp(1j * rng.uniform(0, 7)) + complex(body.centroid.x, body.centroid.y)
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
    for _ in range(rng.integers(4)):
        filling *= np.exp(rng.normal(0, 3 * grain) * stamp.spot(rng, rng.uniform(0.12, 0.35)))
    return filling * (
        1 + foci * (mottle(rng, size, stamp.radius * rng.uniform(0.1, 0.25)) - 0.3).clip(0) * dome**2
    )


def cells(rng, labels, occupied):
    """Glowing cells on a dark ground: dim and bright, grainy, hazy, clumped."""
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
        speck = _anywhere(rng, disc(spread(rng, 0.6, diameter / 10)), shape)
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
        rng, image, spread(rng, 0.4, 0.7 + diameter / 14), strength * spread(rng, 0.008, 0.16), 0.05
    )


def tissue(rng, labels, occupied):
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
    first = _colour(rng, 1, 0.2) * rng.choice([[0.85, 1.0, 0.45], [0.6, 1.0, 0.5], [0.5, 0.75, 1.0]])
    second = rng.choice([first, _colour(rng, 1, 0.2) * [0.25, 0.9, 0.4]])
    density = spread(rng, 0.6, 2.2) * nuclei[..., None] * first + stroma[..., None] * second
    image = rng.uniform(0.8, 1) * np.exp(-density)
    image = image if rng.random() < 0.85 else image.mean(axis=2)
    return photograph(rng, image, spread(rng, 0.5, 0.7 + diameter / 18), spread(rng, 0.003, 0.02))


def speckle(rng, labels, occupied):
    """Strong, broken reflectors in coherent noise, with streaks from them and rough ground nearby."""
    shape, diameter = labels.shape, spread(rng, 4.5, 45)
    sea = spread(rng, 0.015, 0.3)
    amplitude = sea * np.exp(spread(rng, 0.01, 0.2) * clouds(rng, shape, 2, 60))
    rough = _rough_ground(rng, amplitude, sea) if rng.random() < 0.4 else np.zeros(shape, bool)
    blur, fading = rng.uniform(0.3, 1.2), rng.uniform(0, 0.9)
    count = min(int(spread(rng, 1, 4 + 150 / diameter)), 25) * occupied
    figures = [
        sized(
            pebble(rng, spread(rng, 1.4, min(7, 1 + diameter / 3)), 0.08),
            diameter * np.exp(rng.normal(0, 0.22)),
        )
        for _ in range(count)
    ]
    strength, broken = max(sea * spread(rng, 2.5, 12), spread(rng, 0.25, 1.2)), rng.uniform(0.1, 0.9)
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
    grain, looks = rng.choice([0, 0.6, 0.9, 1 + diameter / 25, 1 + diameter / 12]), rng.choice([1, 1, 2, 4])
    power = sum(mottle(rng, shape, grain) ** 2 for _ in range(2 * looks)) / (2 * looks)
    image = (amplitude * np.sqrt(power)) ** rng.choice([1, 1, 0.7, 1.4])
    return photograph(rng, image.clip(0, 1.3), rng.uniform(0, 0.8), 0.002, 0.7)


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


def _rough_ground(rng, amplitude, sea):
    """Paint ground that is full of reflectors and reaches in from the border. Returns where it lies."""
    shape = amplitude.shape
    stamp, side = Stamp(_beyond_border(rng, shape, (-0.25, 0.4)), shape), np.zeros(shape, np.float32)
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
