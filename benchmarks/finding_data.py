"""The annotated kinds of picture in ``DIR/wide``, each with ``teach/`` and ``test/``."""

import argparse
from pathlib import Path

import numpy as np
from harness import show

from shapesight.io.annotations.reading import read_annotations
from shapesight.io.pictures import as_picture
from shapesight.pretrained.rgb import as_rgb


def kinds_parser(description, *, required=True, pictures=None):
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--data", type=Path, required=required, help="laid out as in docs/benchmarks.md")
    arguments.add_argument(
        "--kinds", help="folders of DIR/wide or of DIR, with commas (default: all of DIR/wide)"
    )
    arguments.add_argument(
        "--pictures", type=int, default=pictures, metavar="N", help="the most of each kind"
    )
    return arguments


def kinds_in(options):
    wide = options.data / "wide"
    if options.kinds is None:
        return sorted(path for path in wide.iterdir() if path.is_dir())
    return [(wide if (wide / name).is_dir() else options.data) / name for name in options.kinds.split(",")]


def pictures_of(kind, count=None):
    """The test pictures, or so many spread evenly over them."""
    paths = sorted((kind / "test" / "images").iterdir())
    return [
        paths[row]
        for row in np.unique(np.linspace(0, len(paths) - 1, count or len(paths)).round().astype(int))
    ]


def truth_of(part):
    return part / "truth.csv" if (part / "truth.csv").exists() else part / "masks"


def true_boxes(truth, paths):
    pages = read_annotations(truth, sorted(paths[0].parent.iterdir()))
    return {path: pages[path, 0].boxes for path in paths}


def read_rgb(path):
    picture = as_picture(path)
    return as_rgb(*picture.window(picture.box))


def show_all(title, figures):
    for label, value in figures.items():
        show(f"{title}: {label}", value)
