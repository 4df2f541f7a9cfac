"""Finding and measuring: speed beside SEP, OpenCV and scikit-image, and F1 on public data sets."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import peers
from drawn import field
from harness import hardware, parser, require, run_command, seconds, show, show_ratio

import shapesight as ss
from shapesight.geometry.boxes import match_boxes
from shapesight.io.annotations.reading import read_annotations
from shapesight.io.pictures import as_picture


def speed():
    image, labels = field(4096)
    count, columns = labels.max(), ["area", "intensity_mean"]
    ours, theirs = (
        ss.measure(labels, image).to_pandas().sort_values("label"),
        peers.regionprops(labels, image),
    )
    require(np.allclose(ours[columns].T, [theirs[name] for name in columns]), "the measurements differ")
    took = seconds(lambda: ss.measure(labels, image).to_pandas())
    for name, peer in {"scikit-image": peers.regionprops, "an OpenCV loop": peers.opencv_loop}.items():
        show_ratio(f"measure {count:,} objects; {name}", took, seconds(partial(peer, labels, image), 1))

    find, extract = partial(ss.find, image), partial(peers.sep_extract, image, 25)
    require(len(find()) == count and abs(len(extract()) - count) < 0.02 * count, "the counts differ")
    show_ratio("find, a plain 16 megapixels; SEP", seconds(find), seconds(extract))


def truth_of(part):
    return part / "truth.csv" if (part / "truth.csv").exists() else part / "masks"


def watershed_f1(part):
    hits = total = 0
    for (path, _), truth in read_annotations(truth_of(part), sorted((part / "images").iterdir())).items():
        picture = as_picture(path)
        found = peers.watershed(picture.window(picture.box)[0])
        hits, total = (
            hits + (match_boxes(found, truth.boxes) >= 0).sum(),
            total + len(found) + len(truth.boxes),
        )
    return 2 * hits / total


def accuracy(data: Path, scratch: Path):
    for name in "radar", "nuclei", "beans", "aerial":
        teach, test, model = data / name / "teach", data / name / "test", scratch / f"{name}.model"
        pictures = len(list((test / "images").iterdir()))
        start = time.perf_counter()
        lesson = ss.teach(teach / "images", model, truth=truth_of(teach)).lesson
        show(f"{name}: teaching", time.perf_counter() - start, "s")
        show(f"{name}: teaching objects among the candidates", lesson.ceiling)
        show(f"{name}: F1 that teaching expects", lesson.accuracy.f1)
        for label, options in {"no settings": [], "taught": ["--model", model]}.items():
            out = scratch / f"{name} {label}"
            took, _ = run_command("scan", test / "images", "-o", out, "--no-report", *options)
            result = ss.evaluate(out, truth_of(test))
            show(f"{name}: F1, {label}", result.f1_named if options and lesson.scorer.names else result.f1)
            show(f"{name}: a picture, {label}", took / pictures, "s")
        start = time.perf_counter()
        show(f"{name}: F1, Otsu and watershed", watershed_f1(test))
        show(f"{name}: a picture, Otsu and watershed", (time.perf_counter() - start) / pictures, "s")


if __name__ == "__main__":
    arguments = parser(__doc__, data=True).parse_args()
    print(hardware())
    speed()
    if arguments.data:
        with tempfile.TemporaryDirectory() as folder:
            accuracy(arguments.data, Path(folder))
