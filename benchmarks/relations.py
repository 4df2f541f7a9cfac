"""Relation graphs of 100,000 objects, and how well complexes are found."""

import sys
import tempfile
from pathlib import Path

import harness
import numpy as np
import pandas as pd

from shapesight.core.picture import Picture
from shapesight.detect.finder import find_objects
from shapesight.detect.settings import FindSettings
from shapesight.geometry.boxes import match_boxes
from shapesight.geometry.table import measure_objects
from shapesight.pipelines.complexes import find_complexes
from shapesight.relations.graph import relate
from shapesight.relations.nearest import components

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
from assemblies import hits, random_layout, scene  # noqa: E402

BOX = ["x0", "y0", "x1", "y1"]


def clumps(count):
    """Small squares, in clumps that have to be joined."""
    rng = np.random.default_rng(0)
    density = np.kron(rng.random((40, 40)) < 0.5, np.ones((16, 16)))
    cells = rng.choice(density.size, count, replace=False, p=density.ravel() / density.sum())
    mask = np.kron(np.isin(np.arange(density.size), cells).reshape(density.shape), np.pad(np.ones((4, 4)), 1))
    return measure_objects(find_objects(Picture(mask.astype(np.uint8)), FindSettings()))


def speed(scratch):
    objects = clumps(100_000)
    graph = relate(objects)
    valencies = np.bincount(graph.edges[:, 0])
    harness.require(len(valencies) == 100_000 and 3 <= valencies.min() <= valencies.max() <= 6, "valency")
    harness.require(not components(graph.edges, len(objects)).any(), "the graph is in pieces")
    harness.show(
        "a graph of valency 3 to 6 on 100,000 objects", harness.seconds(lambda: relate(objects)), "s"
    )

    rng = np.random.default_rng(0)
    layout = random_layout(rng, 6)
    layout.to_csv(scratch, index=False)
    parts, truth = scene(rng, layout, copies=1000, clutter=10_000)
    harness.require(hits(find_complexes(parts, scratch), truth) > 950, "copies were missed")
    harness.show(
        "1,000 copies of a layout among 10,000 other parts",
        harness.seconds(lambda: find_complexes(parts, scratch)),
        "s",
    )


def accuracy(scratch):
    for sizes, clutter in [(True, 30), (True, 100), (True, 400), (False, 30), (False, 100)]:
        for count in (4, 5, 6, 8, 12):
            rng, right, total = np.random.default_rng(100 + count), 0, 0
            for _ in range(40):
                layout = random_layout(rng, count)
                layout.drop(columns=[] if sizes else "length").to_csv(scratch, index=False)
                parts, truth = scene(rng, layout, clutter=clutter)
                found = find_complexes(parts, scratch)
                right, total = right + hits(found, truth), total + len(found) + len(truth)
            harness.show(
                f"F1: {count} parts, {clutter} of clutter{'' if sizes else ', no sizes'}", 2 * right / total
            )


def aerial(folder, scanned):
    """The groups among the true boxes, and how many of them are found among a scan's objects."""
    boxes = pd.read_csv(folder / "test" / "truth.csv").rename(columns={"class": "name"})
    true = groups(boxes.assign(x=(boxes["x0"] + boxes["x1"]) / 2, y=(boxes["y0"] + boxes["y1"]) / 2))
    found = groups(pd.read_csv(scanned / "objects.csv")) if scanned else None
    for name, rows in true.groupby("name"):
        harness.show(f"{name}: among the true boxes", len(rows))
        if scanned:
            ours = found[found["name"] == name]
            pairs = [(ours[ours["image"] == image][BOX], each[BOX]) for image, each in rows.groupby("image")]
            harness.show("    in the scan", len(ours))
            harness.show(
                "    in both", sum((match_boxes(a.to_numpy(), b.to_numpy()) >= 0).sum() for a, b in pairs)
            )


def groups(objects):
    rules = ROOT / "examples" / "rules" / "aerial.toml"
    found = pd.concat(find_complexes(rows, rules).to_pandas() for _, rows in objects.groupby("image"))
    return found.assign(image=[Path(image).name for image in found["image"]])


if __name__ == "__main__":
    parser = harness.parser(__doc__, data=True)
    parser.add_argument("--accuracy", action="store_true", help="score complexes in place of timing")
    parser.add_argument(
        "--scanned", type=Path, help="with --data, the output of a scan of aerial/test/images"
    )
    arguments = parser.parse_args()
    print(harness.hardware())
    with tempfile.TemporaryDirectory() as folder:
        (accuracy if arguments.accuracy else speed)(Path(folder, "layout.csv"))
    if arguments.data:
        aerial(arguments.data / "aerial", arguments.scanned)
