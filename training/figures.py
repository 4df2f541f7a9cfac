"""Random outlines, and random ways to lay them out."""

import numpy as np
import shapely
from shapely import affinity

TURNS = np.linspace(0, 2 * np.pi, 48, endpoint=False)


def spread(rng, low, high):
    """A number whose logarithm is uniform."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def polar(radii, turns=TURNS):
    return shapely.Polygon(np.c_[radii * np.cos(turns), radii * np.sin(turns)])


def disc(radius, x=0.0, y=0.0):
    return shapely.Point(x, y).buffer(radius, 8)


def pebble(rng, elongation, roughness):
    """A rounded figure: a cell, a seed, a stone, a hull."""
    power = rng.uniform(1.7, 2.8)
    radii = (np.abs(np.cos(TURNS)) ** power + np.abs(np.sin(TURNS)) ** power) ** (-1 / power)
    for order in range(2, 7):
        radii = radii * (1 + rng.normal(0, roughness / order) * np.cos(order * TURNS + rng.uniform(0, 7)))
    points = shapely.get_coordinates(polar(np.maximum(radii, 0.2))) * [elongation, 1]
    points[:, 1] += rng.normal(0, 1.5 * roughness) * points[:, 0] ** 2 / elongation
    return shapely.Polygon(points).buffer(0)


def bar(rng, length, width):
    return shapely.LineString([(0, 0), (length, 0)]).buffer(
        width / 2, 4, cap_style=rng.choice(["flat", "round"])
    )


def part(rng):
    """A made thing: a ring, a plate, a screw, a bracket, a gear, a key, a wire; or a leaf."""
    corners = rng.choice([3, 4, 4, 5, 6, 6, 8, 40, 40, 40])
    plate = polar(1.0, 2 * np.pi * np.arange(corners) / corners + np.pi / 4)
    kind = rng.integers(11)
    if kind == 0:
        return affinity.scale(plate, spread(rng, 1, 2.5) if corners == 4 else 1, 1)
    if kind in (1, 2):
        return plate - disc(rng.uniform(0.25, 0.75) * np.cos(np.pi / corners))
    if kind == 3:
        return bar(rng, spread(rng, 2, 12 if rng.random() < 0.6 else 70), 1)
    if kind in (4, 5):
        head = rng.choice(
            [shapely.box(-rng.uniform(0.5, 1.2), -1, 0.1, 1), disc(1) & shapely.box(-1, -1, 0.2, 1)]
        )
        length, width = rng.uniform(2.5, 8), rng.uniform(0.7, 1.2)
        shank = bar(rng, length, width)
        if rng.random() < 0.5:
            along = np.arange(0, length, rng.uniform(0.12, 0.35))
            radii = (
                width / 2 * (1 + 0.3 * (-1) ** np.arange(len(along)) * (along > rng.uniform(0, length / 2)))
            )
            radii *= np.minimum(1, (length - along) / rng.choice([0.01, 1.5]))
            shank = shapely.Polygon(np.r_[np.c_[along, radii], np.c_[along, -radii][::-1]]).buffer(0)
        return shank | head
    if kind == 6:
        figure = bar(rng, rng.uniform(3, 6), 1)
        for _ in range(rng.integers(1, 3)):
            arm = affinity.rotate(bar(rng, rng.uniform(2, 4), 1), rng.choice([90, 90, -90, 60, 120]), (0, 0))
            figure |= affinity.translate(arm, rng.choice([0.5, 0.5, 1.5]), 0)
        return figure
    if kind == 7:
        teeth, turns = rng.integers(5, 16), np.linspace(0, 2 * np.pi, 160, endpoint=False)
        gear = polar(1 + rng.uniform(0.4, 1.8) / teeth * np.tanh(2 * np.cos(teeth * turns)), turns)
        return gear - disc(rng.uniform(0.2, 0.45)) if rng.random() < 0.5 else gear
    if kind == 8:
        return (bar(rng, rng.uniform(2.5, 5), rng.uniform(0.6, 1)) | disc(1)) - disc(rng.uniform(0.2, 0.55))
    if kind == 9:
        way = np.exp(1j * np.cumsum(np.repeat(rng.normal(0, 0.5, 4), rng.integers(2, 8, 4)))).cumsum()
        return shapely.LineString(np.c_[way.real, way.imag]).buffer(rng.uniform(0.5, 1), 3)
    return pebble(rng, spread(rng, 1, 2.5), rng.uniform(0.2, 0.5))


def sized(figure, diameter):
    """Centred, and with the area of a disc of that diameter."""
    centred = affinity.translate(figure, -figure.centroid.x, -figure.centroid.y)
    factor = diameter / np.sqrt(4 * figure.area / np.pi)
    return affinity.scale(centred, factor, factor, origin=(0, 0))


def lay_out(rng, figures, area, touching, overlap):
    """Place what fits within the box ``area``; a share ``touching`` is pushed against an earlier figure.

    Returns the placed figures by their positions in the list.
    """
    placed, turn, order = {}, rng.uniform(0, 360), rng.choice([15, 1000, 1000, 1000])
    for index, figure in enumerate(figures):
        figure = affinity.rotate(figure, turn + rng.normal(0, order), (0, 0))
        others = np.array(list(placed.values()), object)
        for _ in range(4):
            if placed and rng.random() < touching:
                moved = _against(rng, figure, rng.choice(others), rng.uniform(0, overlap))
            else:
                moved = affinity.translate(figure, *rng.uniform(area[:2], area[2:]))
            met = others[shapely.intersects(moved, others)]
            shared = shapely.area(shapely.intersection(moved, met)) / np.minimum(
                moved.area, shapely.area(met)
            )
            inside = shapely.contains_xy(shapely.box(*area), moved.centroid.x, moved.centroid.y)
            if inside and shared.sum() <= 1.5 * overlap + 0.004:
                placed[index] = moved
                break
    return placed


def _against(rng, figure, neighbour, overlap):
    way = np.exp(1j * rng.uniform(0, 7))
    start = complex(neighbour.centroid.x, neighbour.centroid.y)
    near, far = 0.0, (figure.length + neighbour.length) / 3
    for _ in range(8):
        place = start + way * (near + far) / 2
        moved = affinity.translate(figure, place.real, place.imag)
        if (moved & neighbour).area > overlap * min(figure.area, neighbour.area):
            near = (near + far) / 2
        else:
            far = (near + far) / 2
    return moved


def how_many(rng, shape, diameter, least, most, limit):
    return int(np.clip(spread(rng, least, most) * shape[0] * shape[1] / diameter**2, 1, limit))


def anywhere(rng, figure, shape):
    return affinity.translate(affinity.rotate(figure, rng.uniform(0, 360)), *rng.uniform(0, shape[::-1]))


def beyond_border(rng, shape, reach):
    """Everything past a line that cuts off a side or a corner."""
    half = shapely.box(max(shape) * rng.uniform(*reach), -2000, 2000, 2000)
    turned = affinity.rotate(
        half, rng.choice([rng.uniform(0, 360), 90 * rng.integers(4) + rng.normal(0, 3)]), (0, 0)
    )
    return affinity.translate(turned, shape[1] / 2, shape[0] / 2)


def hexagonal(rng, pitch, jitter):
    """Complex places round the origin on a lattice of 40 x 40, at any angle. ``jitter`` is in pitches."""
    row, column = np.mgrid[-20:20, -20:20]
    z = column + row % 2 / 2 + 0.87j * row + rng.normal(0, jitter, (40, 40, 2)) @ [1, 1j]
    return (pitch * z * np.exp(1j * rng.uniform(0, 7))).ravel()
