"""Hamming search beside faiss, and beside a plain scan of the descriptors as a shortlist."""

import faiss
import harness
import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.pool import worker_count
from shapesight.learn.hamming import HammingIndex
from shapesight.learn.planes import PlanesClassifier
from shapesight.learn.separation import sides
from shapesight.name.methods import properties

QUERIES, SHORTLIST = 1000, 10


def beside_faiss(rows, bits, rng):
    stored, asked = (rng.integers(2, size=(count, bits), dtype=bool) for count in (rows, QUERIES))
    ours, theirs = HammingIndex(stored), faiss.IndexBinaryFlat(bits)
    theirs.add(np.packbits(stored, axis=1))
    searches = lambda: ours.search(asked, 10)[1], lambda: theirs.search(np.packbits(asked, axis=1), 10)[0]
    harness.require(np.array_equal(*(search() for search in searches)), "the distances differ from faiss's")
    harness.show_ratio(
        f"10 nearest of {rows:,} x {bits} bits, against faiss", *map(harness.seconds, searches)
    )


def described_blobs(count, rng):
    turns, waves = np.linspace(0, 2 * np.pi, 64, endpoint=False), np.arange(2, 9)[:, None]
    sizes, phases = rng.uniform(0, 0.5, (count, 7, 1)) / waves, rng.uniform(0, 7, (count, 7, 1))
    radii = 1 + (sizes * np.cos(waves * turns + phases)).sum(axis=1)
    rings = radii[..., None] * np.column_stack([np.cos(turns), np.sin(turns)])
    return properties(Outlines.from_rings(rings[:, None]))


def as_shortlist(library, asked, spare):
    planes = PlanesClassifier(spare).fit(library, np.zeros(len(library), int))
    index, narrow = HammingIndex(planes.signs_), library.astype(np.float32)
    halves = np.square(narrow).sum(axis=1) / 2

    def by_index():
        return index.search(sides(asked, planes.planes_), SHORTLIST)[0]

    def scanned():
        return halves - asked.astype(np.float32) @ narrow.T

    def by_scan():
        return np.argpartition(scanned(), SHORTLIST, axis=1)[:, :SHORTLIST]

    label = f"{len(library):,} shapes, {len(planes.planes_):,} planes"
    kept = (by_index() == scanned().argmin(axis=1, keepdims=True)).any(axis=1).mean()
    harness.show(f"{label}: nearest shape among the index's {SHORTLIST}", 100 * kept, "%")
    harness.show_ratio(
        f"{label}: index against plain scan", harness.seconds(by_index), harness.seconds(by_scan)
    )


def main():
    harness.parser(__doc__).parse_args()
    print(harness.hardware())
    faiss.omp_set_num_threads(worker_count())
    rng = np.random.default_rng(0)
    for rows, bits in (10_000, 256), (1_000_000, 64), (1_000_000, 256), (100_000, 2048):
        beside_faiss(rows, bits, rng)
    blobs = described_blobs(20_000 + QUERIES, rng)
    for rows in 1400, 20_000:
        for spare in 0, 1024:
            as_shortlist(blobs[QUERIES:][:rows], blobs[:QUERIES], spare)


if __name__ == "__main__":
    main()
