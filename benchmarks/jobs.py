"""Every feature as a job on files in the current folder: for the library, the command and a peer."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import drawn
import numpy as np
import pandas as pd
import peers
import tifffile
from PIL import Image

import shapesight as ss

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import assemblies
import motions


@dataclass(frozen=True)
class Job:
    """``draw(size)`` writes the input and returns the count that ``library`` and the peer must give."""

    name: str
    unit: str
    sizes: tuple[float, float, float]
    draw: Callable
    library: Callable
    command: str
    peer: tuple[str, Callable] | None = None
    tolerance: float = 0.01


def side_of(megapixels):
    return round(megapixels**0.5 * 1000)


def save(path, image):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path, compress_level=1)


def read(path="in.tif"):
    return tifffile.imread(path)


def sixteen_bit(megapixels):
    image, labels = drawn.field(side_of(megapixels), 5)
    tifffile.imwrite("in.tif", image * np.uint16(211))
    return labels.max()


def touching(megapixels):
    image, labels = drawn.field(side_of(megapixels), 6, touching=True)
    tifffile.imwrite("in.tif", image)
    return labels.max()


def colour_tray(megapixels):
    count = side_of(megapixels) // 150
    tifffile.imwrite("in.tif", ss.draw_tray(7, columns=count, rows=count).image)
    ss.save_examples("examples")
    return count * count


def huge_object(megapixels):
    outline = drawn.blob(np.random.default_rng(8), 2000, 0.25)
    tifffile.imwrite("in.tif", drawn.photo(drawn.silhouette(outline, side_of(megapixels)) > 0))
    return 1


def thin_objects(megapixels):
    mask, count = drawn.needles(side_of(megapixels))
    tifffile.imwrite("in.tif", drawn.photo(mask))
    return count


def specks(count):
    side = round(count**0.5)
    corners = np.random.default_rng(9).random((side, 4, side, 4)) < 0.6
    corners[:, 1:3, :, 1:3] = True
    mask = np.pad(corners, ((0, 0), (1, 1), (0, 0), (1, 1))).reshape(6 * side, 6 * side)
    tifffile.imwrite("in.tif", mask * np.uint8(255))
    return side * side


def shapes(count, examples=0):
    """Silhouettes of up to 70 kinds, each a little different and at any angle."""
    rng = np.random.default_rng(10)
    kinds = [drawn.blob(rng) for _ in range(min(70, max(examples // 2, 1) if examples else 5))]
    for folder, total in ("in", count), ("examples", examples):
        for index in range(total):
            outline = kinds[index % len(kinds)] * np.abs(drawn.blob(rng, ripple=0.03))
            save(
                f"{folder}/{index % len(kinds)}/{index}.png",
                drawn.silhouette(outline, 160, rng.uniform(0, 7)),
            )
    return count


def photos(count):
    """Photos of one part, and 20 good ones."""
    rng = np.random.default_rng(11)
    outline = drawn.blob(rng, ripple=0.3)
    for folder, total in ("in", count), ("good", 20):
        for index in range(total):
            save(
                f"{folder}/{index}.png",
                drawn.photo(drawn.silhouette(outline, 400, rng.uniform(0, 7)) > 0, index),
            )
    return count


def named_right():
    found = ss.read_shapes("in")
    return (
        ss.read_examples("examples").name(found)["name"] == [Path(each.source).parent.name for each in found]
    ).sum()


def annotated(count):
    """Trays of 12 parts with their boxes."""
    rows = []
    for index in range(count):
        tray = ss.draw_tray(100 + index, columns=4, rows=3, chipped=False)
        save(f"in/{index}.png", tray.image)
        rows += [(f"{index}.png", name, *box) for name, box in zip(tray.names, tray.boxes, strict=True)]
    pd.DataFrame(rows, columns=["image", "class", "x0", "y0", "x1", "y1"]).to_csv("truth.csv", index=False)
    return 6


def taught_trays(count):
    annotated(min(count, 4))
    ss.teach("in", "parts.model", truth="truth.csv")
    annotated(count)
    return 12 * count


def scanned_trays(count):
    image, labels = drawn.field(640)
    boxes = ss.measure(labels).to_pandas()[["x0", "y0", "x1", "y1"]]
    for index in range(count):
        save(f"in/{index}.png", image)
    pd.concat(boxes.assign(image=f"{index}.png") for index in range(count)).to_csv("truth.csv", index=False)
    ss.scan_files("in", "scanned", report=False)
    return count * len(boxes)


def cracks(megapixels):
    image, mask = drawn.cracks(side_of(megapixels))
    tifffile.imwrite("in.tif", image)
    return mask.sum()


def sato_network():
    from skimage.morphology import skeletonize

    mask = peers.sato_mask(peers.sato_response(read()), (3, 0.85))
    skeletonize(mask)
    return mask.sum()


def points(count):
    rng = np.random.default_rng(12)
    table = motions.observe(rng, motions.brownian(rng, count // 100, 100, spacing=50), 0.2)
    table[["frame", "x", "y"]].round(3).to_csv("points.csv", index=False)
    return count // 100


def trackpy_tracks():
    import trackpy

    trackpy.quiet()
    return trackpy.link(pd.read_csv("points.csv"), 6, memory=2)["particle"].nunique()


def frames(count):
    labels = drawn.field(400)[1]
    stack = [drawn.photo(np.roll(labels, frame % 2, axis=1) > 0, frame) for frame in range(count)]
    tifffile.imwrite("in.tif", np.array(stack), photometric="minisblack")
    return labels.max()


def layouts(copies):
    rng = np.random.default_rng(13)
    layout = assemblies.random_layout(rng, 8)
    layout.to_csv("layout.csv", index=False)
    assemblies.scene(rng, layout, copies, 5 * copies)[0].to_csv("parts.csv", index=False)
    return copies


PIXELS, SCAN = (0.4, 4, 40), "scan in.tif -o out"
SCRIPT = "scikit-image", lambda: len(peers.otsu_table(read())["area"])
EXPORTS = "parquet", "geojson", "coco", "labels", "rois"

JOBS = [
    Job(
        "find, 16-bit",
        "MP",
        PIXELS,
        sixteen_bit,
        lambda: len(ss.find("in.tif")),
        SCAN,
        ("SEP", lambda: len(peers.sep_extract(read(), 25 * 211))),
        tolerance=0.03,
    ),
    Job(
        "find, touching",
        "MP",
        PIXELS,
        touching,
        lambda: len(ss.find("in.tif")),
        SCAN,
        ("watershed", lambda: len(peers.watershed(read()))),
        tolerance=0.03,
    ),
    Job(
        "scan, colour",
        "MP",
        PIXELS,
        colour_tray,
        lambda: len(ss.scan("in.tif")),
        SCAN,
        SCRIPT,
        tolerance=0.03,
    ),
    Job(
        "scan, colour, with examples",
        "MP",
        PIXELS,
        colour_tray,
        lambda: len(ss.scan("in.tif", examples="examples")),
        f"{SCAN} --examples examples",
    ),
    Job("scan, one huge object", "MP", PIXELS, huge_object, lambda: len(ss.scan("in.tif")), SCAN, SCRIPT),
    Job("scan, long thin objects", "MP", PIXELS, thin_objects, lambda: len(ss.scan("in.tif")), SCAN, SCRIPT),
    Job(
        "measure specks",
        "objects",
        (10_000, 100_000, 1_000_000),
        specks,
        lambda: len(ss.measure(read() > 0, read())),
        SCAN,
        ("OpenCV", lambda: len(peers.opencv_loop(read(), read()))),
    ),
    Job(
        "scan with all exports",
        "MP",
        PIXELS,
        sixteen_bit,
        lambda: ss.scan_files("in.tif", "exported", formats=EXPORTS, report=False).objects,
        f"{SCAN} --format {','.join(EXPORTS)}",
    ),
    Job(
        "teach",
        "pictures",
        (2, 10, 100),
        annotated,
        lambda: len(ss.teach("in", truth="truth.csv").names),
        "teach in --truth truth.csv -o out.model",
    ),
    Job(
        "scan, taught",
        "pictures",
        (2, 10, 100),
        taught_trays,
        lambda: len(ss.scan("in", model="parts.model")),
        "scan in --model parts.model -o out",
        tolerance=0.05,
    ),
    Job(
        "evaluate",
        "pictures",
        (2, 40, 400),
        scanned_trays,
        lambda: ss.evaluate("scanned", "truth.csv").true_count,
        "evaluate scanned --truth truth.csv -o out",
    ),
    Job(
        "name, a seventh as many examples",
        "shapes",
        (70, 1000, 10_000),
        lambda count: shapes(count, count // 7),
        named_right,
        "name in --examples examples -o out.csv",
    ),
    Job(
        "compare",
        "shapes",
        (30, 300, 1000),
        shapes,
        lambda: len(ss.distances(ss.read_shapes("in"))),
        "compare in -o out.csv",
    ),
    Job(
        "odd",
        "shapes",
        (30, 1000, 10_000),
        shapes,
        lambda: len(ss.oddness(ss.read_shapes("in")).scores),
        "odd in -o out.csv",
    ),
    Job(
        "odd, against good photos",
        "photos",
        (3, 50, 500),
        photos,
        lambda: len(ss.oddness(ss.read_shapes("in"), "good").scores),
        "odd in --normal good -o out.csv",
    ),
    Job(
        "ribbons",
        "MP",
        PIXELS,
        cracks,
        lambda: ss.find_ribbons("in.tif").mask.sum(),
        "ribbons in.tif -o out",
        ("Sato", sato_network),
        tolerance=0.5,
    ),
    Job(
        "track points",
        "points",
        (10_000, 100_000, 1_000_000),
        points,
        lambda: ss.track("points.csv")["track"].nunique(),
        "track points.csv -o out",
        ("trackpy", trackpy_tracks),
        tolerance=0.03,
    ),
    Job(
        "track frames",
        "frames",
        (10, 100, 1000),
        frames,
        lambda: ss.track("in.tif")["track"].nunique(),
        "track in.tif -o out",
    ),
    Job(
        "relate",
        "objects",
        (100, 10_000, 100_000),
        specks,
        lambda: len(np.unique(ss.relate(ss.measure(read() > 0)).edges)),
        "relate in.tif -o out",
    ),
    Job(
        "complexes",
        "copies",
        (10, 300, 3000),
        layouts,
        lambda: len(ss.find_complexes(pd.read_csv("parts.csv"), "layout.csv")),
        "",
        tolerance=0.1,
    ),
]
