"""Finding and measuring: speed beside SEP, OpenCV and scikit-image; or, with --data, F1 on each kind."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import peers
from drawn import field
from finding_data import kinds_in, kinds_parser, pictures_of, show_all, true_boxes, truth_of
from harness import hardware, require, run_command, seconds, show_ratio

import shapesight as ss
from shapesight.geometry.boxes import match_boxes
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


def watershed_f1(paths, truth):
    hits = total = 0
    for path, boxes in true_boxes(truth, paths).items():
        picture = as_picture(path)
        found = peers.watershed(picture.window(picture.box)[0])
        hits, total = hits + (match_boxes(found, boxes) >= 0).sum(), total + len(found) + len(boxes)
    return 2 * hits / total


def accuracy(kind: Path, count: int | None, scratch: Path) -> dict[str, float]:
    """The figures of one kind. Each is of a whole command, its start included; names do not count."""
    paths, truth, model = pictures_of(kind, count), truth_of(kind / "test"), scratch / "taught.model"
    start = time.perf_counter()
    lesson = ss.teach(kind / "teach" / "images", model, truth=truth_of(kind / "teach")).lesson
    figures = {
        "seconds to teach": time.perf_counter() - start,
        "F1, Otsu and watershed": watershed_f1(paths, truth),
    }
    runs = {"classic": ["--detector", "classic"], "no settings": [], "taught": ["--model", model]}
    for label, options in runs.items():
        took, _ = run_command("scan", *paths, "-o", scratch / label, "--no-report", *options)
        figures[f"F1, {label}"] = ss.evaluate(scratch / label, truth).f1
        figures[f"seconds a picture, {label}"] = took / len(paths)
    predicted = np.nan if lesson.accuracy is None else lesson.accuracy.f1
    return figures | {"F1, predicted": predicted, "error of that F1": abs(predicted - figures["F1, taught"])}


if __name__ == "__main__":
    options = kinds_parser(__doc__, required=False).parse_args()
    print(hardware())
    if options.data is None:
        speed()
    else:
        table = {}
        for kind in kinds_in(options):
            with tempfile.TemporaryDirectory() as folder:
                table[kind.name] = accuracy(kind, options.pictures, Path(folder))
            show_all(kind.name, table[kind.name])
        show_all("mean", pd.DataFrame(table).mean(axis=1))
