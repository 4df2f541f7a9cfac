"""The speed of matching: beside POT and OpenCV, and 10,000 shapes against 1,400 examples.

The shapes are drawn, or with --data they are MPEG-7's silhouettes and bent copies of them.
"""

import time
from itertools import pairwise

import cv2
import harness
import numpy as np
import ot
from drawn import blob
from naming import labelled

from shapesight.core.shape import Shape
from shapesight.geometry.pose import outer_rings, resample, standard_chips
from shapesight.match.correlation import Pattern, correlate
from shapesight.match.distance import distances, outlines_of
from shapesight.name.library import Library

CHECKED = 500


def bent(shape, rng):
    """A copy under a smooth random warp and a turn."""
    centre, size = shape.rings[0].mean(axis=0), np.ptp(np.concatenate(shape.rings), axis=0).max()
    waves, phases, angle = rng.normal(0, 3 / size, (2, 2)), rng.uniform(0, 7, 2), rng.uniform(0, 7)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return Shape(tuple((x + 0.05 * size * np.sin((x - centre) @ waves + phases)) @ turn for x in shape.rings))


def drawn_examples(rng):
    outlines = (100 * blob(rng, 600) for _ in range(70))
    kinds = [Shape.from_outline(np.c_[z.real, z.imag]) for z in outlines]
    return [bent(kind, rng) for kind in kinds for _ in range(20)], np.repeat(np.arange(70), 20).astype(str)


def pot_correlation(a, b):
    """Exact transport and a Procrustes rotation in turn, from four starts."""
    best = 0
    for start in range(4):
        z, w = a @ [1, 1j] * 1j**start, b @ [1, 1j]
        for _ in range(6):
            cross = z.conj() @ ot.emd([], [], abs(z[:, None] - w) ** 2) @ w
            z *= cross / abs(cross)
            if abs(cross.imag) < 1e-3:
                break
        best = max(best, abs(cross))
    return best


def against_pot(shapes, rng):
    clouds = [
        rng.choice(np.argwhere(chip > 0), 64) for chip in standard_chips(outlines_of(shapes[:101]), 128)
    ]
    pairs = list(pairwise(Pattern.from_points(cloud).points for cloud in clouds))
    gap = np.mean([correlate(a, b).rho - pot_correlation(a, b) for a, b in pairs])
    harness.require(abs(gap) < 0.003, f"the correlation differs from POT's by {gap:.4f}")
    ours, theirs = (
        harness.seconds(lambda f=f: [f(a, b) for a, b in pairs]) for f in (correlate, pot_correlation)
    )
    harness.show_ratio("correlate, 64 points, a pair, against POT", ours / 100, theirs / 100)


def against_shape_context(shapes):
    contours = resample(outer_rings(outlines_of(shapes[:21])), 100).astype(np.float32)[:, :, None]
    context = cv2.createShapeContextDistanceExtractor()
    theirs = harness.seconds(lambda: [context.computeDistance(a, b) for a, b in pairwise(contours)], 1) / 20
    ours = harness.seconds(lambda: distances(shapes[:300]), 1) / (300 * 299 / 2)
    harness.show_ratio("distances, a pair, against OpenCV's shape context", ours, theirs)


def large_library(examples, names, rng):
    # Bent once, a shape would be too near to its own example to try the shortlist.
    shapes = [
        bent(bent(bent(examples[row], rng), rng), rng) for row in rng.integers(len(examples), size=10_000)
    ]
    Library.from_shapes(examples[:50], names[:50]).name(shapes[:5])
    start = time.perf_counter()
    library = Library.from_shapes(examples, names)
    learned = time.perf_counter()
    given = library.name(shapes)["name"]
    done = time.perf_counter()
    exhaustive = Library(library.examples, shortlist=len(library)).name(shapes[:CHECKED])["name"]
    agreement = np.mean(given[:CHECKED] == exhaustive)
    harness.require(agreement >= 0.99, f"only {agreement:.1%} agree with matching every example")
    harness.show(f"names that agree with matching every example, of {CHECKED}", 100 * agreement, "%")
    harness.show(f"learning {len(examples):,} examples", learned - start, "s")
    harness.show("naming 10,000 shapes against them", done - learned, "s")


def main():
    data, rng = harness.parser(__doc__, data=True).parse_args().data, np.random.default_rng(0)
    if data:
        examples, names = labelled(data / "mpeg7")
    else:
        examples, names = drawn_examples(rng)
    shuffled = [examples[row] for row in rng.permutation(len(examples))]
    against_pot(shuffled, rng)
    against_shape_context(shuffled)
    large_library(examples, names, rng)


if __name__ == "__main__":
    main()
