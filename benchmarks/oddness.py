"""Oddness on a drawn production line, on an intruder among six figures, and on photos of screws."""

import time
from pathlib import Path

import harness
import numpy as np
import shapely
from skimage import measure

import shapesight as ss
from shapesight.core.outlines import Outlines
from shapesight.core.runs import paint, rasterise
from shapesight.detect.masks.given import outline_runs

CELL, COLUMNS = 112, 250
FAULTS = "chipped", "bent", "stretched"
PEER_TRAITS = ("area", "perimeter", "eccentricity", "solidity", "axis_major_length", "axis_minor_length")


def disc(radius, corners=64):
    return shapely.Polygon(as_points(radius * np.exp(2j * np.pi * np.arange(corners) / corners)))


def as_points(z):
    return np.column_stack([z.real, z.imag])


def rings_of(polygon):
    polygon = shapely.orient_polygons(polygon).segmentize(3)
    return [shapely.get_coordinates(ring)[:-1] @ [1, 1j] for ring in shapely.get_rings(polygon)]


PARTS = [
    shapely.box(-42, -7, 42, 7),
    shapely.box(-40, -7, 28, 7) | shapely.box(28, -16, 40, 16),
    disc(28) - disc(13),
    disc(29, corners=6) - disc(12),
    shapely.box(-26, -26, 26, -10) | shapely.box(-26, -26, -10, 34),
]
SOUND = [rings_of(part) for part in PARTS]


def draw_part(rng, fault):
    """Sound parts vary by 1 % in size and 0.5 % in proportion, and their edges waver by 0.2 px."""
    kind = rng.integers(2 if fault == "bent" else len(PARTS))
    rings, stretch, bow = SOUND[kind], rng.normal(1, 0.005), 0
    if fault == "chipped":
        place = rng.choice(rings[0])
        chip = shapely.Point(place.real, place.imag).buffer(rng.uniform(4, 7))
        rings = rings_of(max(shapely.get_parts(PARTS[kind] - chip), key=lambda piece: piece.area))
    elif fault == "bent":
        bow = rng.uniform(3, 6) / 40**2
    elif fault == "stretched":
        stretch = rng.uniform(1.12, 1.22)
    waves, phases = rng.normal(0, 0.1, (2, 4)), rng.uniform(0, 2 * np.pi, 4)
    turn = rng.normal(1, 0.01) * np.exp(2j * np.pi * rng.random())
    wavering = [z + 0.1 * np.exp(1j * (as_points(z) @ waves + phases)).sum(axis=1) for z in rings]
    return [turn * (stretch * z.real + 1j * (z.imag + bow * z.real**2)) for z in wavering]


def draw_line(count, faulty, seed=0):
    """Bands of five kinds of part, as the pixels of each part and its fault or ''."""
    rng = np.random.default_rng(seed)
    faults = np.full(count, "", object)
    faults[rng.choice(count, faulty, replace=False)] = np.resize(FAULTS, faulty)
    for first in range(0, count, 10 * COLUMNS):
        parts = []
        for index, fault in enumerate(faults[first : first + 10 * COLUMNS]):
            row, column = divmod(index, COLUMNS)
            centre = CELL * complex(column + 0.5, row + 0.5) + complex(*rng.random(2))
            parts.append([as_points(ring + centre) for ring in draw_part(rng, fault)])
        yield rasterise(Outlines.from_rings(parts)), faults[first : first + 10 * COLUMNS]


def production_line(count):
    blocks, faults = zip(*draw_line(count, count // 1000), strict=True)
    objects, faults = ss.Objects.concat([outline_runs(runs) for runs in blocks]), np.concatenate(faults)
    ss.oddness(objects[:100])
    start = time.perf_counter()
    result = ss.oddness(objects)
    reasons, ours = result.reasons, time.perf_counter() - start
    false = (result.odd & (faults == "")).sum()
    for fault in FAULTS:
        harness.show(
            f"{fault} parts flagged, of {(faults == fault).sum()}", result.odd[faults == fault].sum()
        )
        print("   ", reasons[faults == fault][0])
    harness.show(f"sound parts flagged, of {(faults == '').sum():,}", false)
    harness.require(result.odd[faults != ""].mean() >= 0.95 and false <= count / 10_000, "too many errors")
    harness.show(f"oddness of {count:,} parts, with reasons", ours, "s")

    labels = paint(blocks[0], (0, 0, CELL * COLUMNS, CELL * 10))
    start = time.perf_counter()
    measure.regionprops_table(labels, properties=PEER_TRAITS)
    theirs = (time.perf_counter() - start) / len(blocks[0])
    harness.show_ratio("a part, against regionprops alone", ours / count, theirs)


def intruders(trials=1000, seed=0):
    """Six random quadrilaterals alike, every corner jittered; one has a corner moved nine times as far."""
    rng, right = np.random.default_rng(seed), 0
    for _ in range(trials):
        usual = np.array([0, 1.5, 1.5 + 1.2j, 1.2j]) + rng.uniform(-0.3, 0.3, (4, 2)) @ [1, 1j]
        corners = usual + rng.normal(0, 0.05, (6, 4, 2)) @ [1, 1j]
        corners[0, 1] += 0.45 * np.exp(2j * np.pi * rng.random())
        corners *= rng.uniform(40, 60, (6, 1)) * np.exp(2j * np.pi * rng.random((6, 1)))
        right += ss.oddness([ss.Shape.from_outline(as_points(z)) for z in corners]).scores.argmax() == 0
    harness.show("jittered intruders ranked first", 100 * right / trials, "%")


def screws(folder: Path):
    from sklearn.metrics import roc_auc_score

    paths = sorted((folder / "test").glob("*/*"))
    classes = np.array([path.parent.name for path in paths])
    shapes, start = [ss.read_shape(path) for path in paths], time.perf_counter()
    normal = ss.read_normal(folder / "normal")
    harness.show(f"reading and learning {len(normal)} good screws", time.perf_counter() - start, "s")
    result = ss.oddness(shapes, normal)
    harness.show("damaged screws, ROC area", roc_auc_score(classes != "good", result.scores))
    for name in np.unique(classes):
        harness.show(f"{name}: flagged, of {(classes == name).sum()}", result.odd[classes == name].sum())
    harness.show(
        "a screw, once found", harness.seconds(lambda: ss.oddness(shapes, normal), 1) / len(shapes), "s"
    )


if __name__ == "__main__":
    parser = harness.parser(__doc__, data=True)
    parser.add_argument("--parts", type=int, default=100_000, help="the length of the production line")
    arguments = parser.parse_args()
    print(harness.hardware())
    production_line(arguments.parts)
    intruders()
    if arguments.data:
        screws(arguments.data / "screws")
