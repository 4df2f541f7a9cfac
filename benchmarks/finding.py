"""Finding and measuring: speed beside SEP, OpenCV and scikit-image, and F1 on public data sets."""

import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import sep
from drawn import field
from harness import hardware, parser, require, run_command, seconds, show, show_ratio
from scipy import ndimage
from skimage import feature, filters, measure, segmentation

import shapesight as ss
from shapesight.core.picture import grey
from shapesight.io.annotations import read_truth
from shapesight.io.pictures import as_picture
from shapesight.measure.boxes import match_boxes

PROPERTIES = "area centroid bbox perimeter orientation axis_major_length solidity feret_diameter_max moments_hu"


def opencv_loop(image, labels):
    mask, rows = (labels > 0).astype(np.uint8), []
    for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        hull, (x, y, width, height) = cv2.convexHull(contour), cv2.boundingRect(contour)
        crop = np.s_[y : y + height, x : x + width]
        sizes = cv2.arcLength(contour, True), cv2.contourArea(hull), cv2.minAreaRect(hull)
        rows.append((cv2.HuMoments(cv2.moments(contour)), sizes, cv2.mean(image[crop], mask[crop])))
    return rows


def sep_extract(image):
    values = image.astype(np.float32)
    return sep.extract(values - sep.Background(values), 25)


def speed():
    image, labels = field(4096)
    count = labels.max()

    def regionprops():
        return measure.regionprops_table(labels, image, properties=[*PROPERTIES.split(), "intensity_mean"])

    ours, theirs = ss.measure(labels, image).to_pandas().sort_values("label"), regionprops()
    require(np.allclose(ours[["area", "intensity_mean"]].T, [theirs["area"], theirs["intensity_mean"]]), "measure")
    took = seconds(lambda: ss.measure(labels, image).to_pandas())
    show_ratio(f"measure {count:,} objects; scikit-image", took, seconds(regionprops, 1))
    show_ratio(f"measure {count:,} objects; an OpenCV loop", took, seconds(lambda: opencv_loop(image, labels)))

    sep.set_extract_pixstack(3_000_000)  # The least that holds these objects: SEP slows down with more.
    require(len(ss.find(image)) == count and abs(len(sep_extract(image)) - count) < 0.02 * count, "find")
    show_ratio("find, a plain 16 megapixels; SEP", seconds(lambda: ss.find(image)), seconds(lambda: sep_extract(image)))

    image, labels = field(2048, touching=True)
    require(abs(len(ss.find(image)) - labels.max()) < 0.02 * labels.max(), "find touching objects")
    show_ratio("find, 4 megapixels of touching pairs; watershed", *(seconds(f, 1) for f in (lambda: ss.find(image), lambda: watershed(image))))


def watershed(image):
    """The usual recipe: Otsu's threshold, then a watershed of the distance to the ground. Returns boxes."""
    smooth = filters.gaussian(image, 1, preserve_range=True)
    mask = smooth > filters.threshold_otsu(smooth)
    mask = ndimage.binary_fill_holes(mask if mask.mean() < 0.5 else ~mask)
    depth = ndimage.distance_transform_edt(mask)
    peaks = feature.peak_local_max(depth, min_distance=max(3, int(depth.max() / 2)), exclude_border=False)
    seeds = np.zeros(mask.shape, int)
    seeds[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    regions = ndimage.find_objects(segmentation.watershed(-depth, seeds, mask=mask))
    return np.array([(x.start, y.start, x.stop, y.stop) for y, x in filter(None, regions)]).reshape(-1, 4)


def truth_of(part):
    return part / "truth.csv" if (part / "truth.csv").exists() else part / "masks"


def watershed_f1(part):
    hits = total = 0
    for path, truth in read_truth(truth_of(part), sorted((part / "images").iterdir())).items():
        picture = as_picture(path)
        found = watershed(grey(picture.window(picture.box)[0]))
        hits, total = hits + (match_boxes(found, truth.boxes) >= 0).sum(), total + len(found) + len(truth.boxes)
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
        show(f"{name}: F1, Otsu and watershed", watershed_f1(test))


if __name__ == "__main__":
    arguments = parser(__doc__, data=True).parse_args()
    print(hardware())
    speed()
    if arguments.data:
        with tempfile.TemporaryDirectory() as folder:
            accuracy(arguments.data, Path(folder))
