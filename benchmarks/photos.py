"""How well photos are named: single things from three examples, and the beans and coffee of whole photos.

``looks/KIND/NAME/*`` holds photos of single things. ``beans/{teach,test}`` hold ``images`` and ``truth.csv``.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import harness
import numpy as np
import pandas as pd
from naming import DRAWS, draw_examples, labelled
from PIL import Image, ImageOps

import shapesight as ss
from shapesight.name.examples import Examples

EXAMPLES = 3
BOX = ["x0", "y0", "x1", "y1"]


def single_things(folder):
    shapes, names = labelled(folder)
    every, rng, right, known = Examples.from_shapes(shapes, names), np.random.default_rng(0), [], []
    features = ss.Library(every).extractor(shapes)
    for _ in range(DRAWS):
        chosen = draw_examples(rng, names, EXAMPLES)
        rows = np.flatnonzero(chosen)
        library = ss.Library(replace(every, features=every.features.take(rows), names=every.names[rows]))
        columns = library.columns(library.match(features.take(np.flatnonzero(~chosen))))
        right.append(columns["name"] == names[~chosen])
        known.append(columns["known"])
    harness.show(f"{folder.name}: named right from {EXAMPLES} a name", 100 * np.mean(right), "%")
    harness.show(f"{folder.name}: known", 100 * np.mean(known), "%")


def crop_examples(folder, examples, seed):
    """As a user would: a few of each name, with a margin of the sheet."""
    truth = pd.read_csv(folder / "truth.csv").groupby("class").sample(EXAMPLES, random_state=seed)
    for image, rows in truth.groupby("image"):
        photo = ImageOps.exif_transpose(Image.open(folder / "images" / image))
        for number, row in rows.iterrows():
            box = row[BOX].to_numpy(float)
            (examples / row["class"]).mkdir(parents=True, exist_ok=True)
            box += 0.2 * (box[2:] - box[:2]).max() * np.array([-1, -1, 1, 1])
            photo.crop(box.tolist()).save(examples / row["class"] / f"{number}.png")


def names_given(found, truth):
    """The name of the found object that each true box overlaps best; empty if its IoU is below a half."""
    given = []
    for _, row in truth.iterrows():
        here, box = found[found.image.str.endswith(row.image)], row[BOX].to_numpy(float)
        boxes = here[BOX].to_numpy(float)
        shared = (np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2])).clip(0).prod(axis=1)
        ious = shared / ((boxes[:, 2:] - boxes[:, :2]).prod(axis=1) + (box[2:] - box[:2]).prod() - shared)
        given.append(here["name"].iloc[ious.argmax()] if ious.max(initial=0) >= 0.5 else "")
    return np.array(given)


def beans(folder, seed):
    with tempfile.TemporaryDirectory() as scratch:
        examples, out = Path(scratch, "examples"), Path(scratch, "out")
        crop_examples(folder / "teach", examples, seed)
        options = "--examples", examples, "--reference", "reference=23mm", "--no-report"
        harness.run_command("scan", folder / "test" / "images", "-o", out, *options)
        found = pd.read_csv(out / "objects.csv")
    truth = pd.read_csv(folder / "test" / "truth.csv")
    given = names_given(found, truth)
    harness.show(f"beans, coffee and coins: found, of {len(truth)}", 100 * np.mean(given != ""), "%")
    harness.show("named right, of those found", 100 * np.mean((given == truth["class"])[given != ""]), "%")


def main():
    parser = harness.parser(__doc__, data=True)
    parser.add_argument("--only", choices=["looks", "beans"])
    parser.add_argument("--seed", type=int, default=0, help="which beans are the examples")
    options = parser.parse_args()
    if options.data is None:
        parser.error("give --data, a folder that holds looks and beans")
    if options.only != "beans":
        for folder in sorted((options.data / "looks").iterdir()):
            single_things(folder)
    if options.only != "looks":
        beans(options.data / "beans", options.seed)


if __name__ == "__main__":
    main()
