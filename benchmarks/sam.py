"""Errors and seconds with no settings, beside SAM 2.1 tiny's automatic mask generator in PyTorch.

An error is a missed object or a false find, at a box IoU of 0.5. Neither side's time includes loading its
networks. The peer's masks of the background, which span most of the picture, are not counted against it.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from finding_data import kinds_in, kinds_parser, pictures_of, read_rgb, true_boxes, truth_of
from harness import hardware, show, show_ratio
from PIL import Image

import shapesight as ss
from shapesight.geometry.boxes import match_boxes
from shapesight.pretrained.weights import SAM


def ours(image):
    start, objects = time.perf_counter(), ss.find(image)
    boxes = np.column_stack([objects[name] for name in ("x0", "y0", "x1", "y1")])
    return boxes, time.perf_counter() - start


def theirs(images, python, points):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.png") for number in range(len(images))]
        for path, image in zip(paths, images, strict=True):
            Image.fromarray(image).save(path)
        program = [python, Path(__file__).with_name("sam_peer.py"), SAM.repository, SAM.revision, str(points)]
        lines = subprocess.check_output([*program, *paths], text=True).splitlines()
    for image, answer in zip(images, map(json.loads, lines), strict=True):
        boxes = np.array(answer["boxes"], float).reshape(-1, 4)
        yield boxes[(boxes[:, 2:] - boxes[:, :2]).prod(axis=1) < 0.8 * image[..., 0].size], answer["seconds"]


def tally(answers, truths):
    """A row for each picture: hits, errors and seconds."""
    rows = []
    for (boxes, took), true in zip(answers, truths, strict=True):
        hits = np.count_nonzero(match_boxes(boxes, true) >= 0)
        rows.append((hits, len(boxes) + len(true) - 2 * hits, took))
    return np.array(rows)


def report(title, own, peer):
    for side, rows in {"shapesight": own, "SAM": peer}.items():
        hits, errors, _ = rows.sum(axis=0)
        show(f"{title}: errors, {side}", errors)
        show(f"{title}: F1, {side}", 2 * hits / max(2 * hits + errors, 1))
    show_ratio(f"{title}: a picture; SAM", own[:, 2].mean(), peer[:, 2].mean())


if __name__ == "__main__":
    arguments = kinds_parser(__doc__, pictures=1)
    arguments.add_argument("--python", default=sys.executable, help="one that has PyTorch and transformers")
    arguments.add_argument("--points", type=int, default=32, help="along each side of the peer's grid")
    options, tables = arguments.parse_args(), []
    print(hardware())
    for kind in kinds_in(options):
        truths = true_boxes(truth_of(kind / "test"), pictures_of(kind, options.pictures))
        images = [read_rgb(path) for path in truths]
        ours(images[0])  # Loads the networks and compiles the kernels.
        answers = map(ours, images), theirs(images, options.python, options.points)
        tables.append([tally(each, truths.values()) for each in answers])
        report(kind.name, *tables[-1])
    report("all", *map(np.vstack, zip(*tables, strict=True)))
