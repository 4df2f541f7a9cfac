"""Ribbons beside scikit-image's Sato filter: a drawn scene, and with --data real cracks and streets."""

import tempfile
import time
from pathlib import Path

import numpy as np
from harness import hardware, parser, require, run_command, seconds, show, show_ratio
from PIL import Image, ImageDraw
from skimage import filters, morphology

from shapesight.core.pool import imap
from shapesight.find.ribbons.teaching import agreement, pixel_f1
from shapesight.run.ribbons import find_ribbons, teach_ribbons

SIGMAS = 1, 2, 3
CUTS = [(high, share) for high in (2, 3, 4, 5, 7, 10) for share in (0.5, 0.7, 0.85)]


def draw(side):
    """Wandering dark lines, 3 to 6 pixels wide, on noise; and their mask."""
    rng = np.random.default_rng(0)
    canvas = Image.new("1", (side, side))
    for _ in range(side * side // 200_000):
        heading = rng.uniform(0, 7) + np.cumsum(rng.normal(0, 0.2, 60))
        points = rng.uniform(0, side, 2) + 10 * np.cumsum([np.cos(heading), np.sin(heading)], axis=1).T
        ImageDraw.Draw(canvas).line(points.ravel().tolist(), 1, int(rng.integers(3, 7)), "curve")
    mask = np.asarray(canvas)
    return (128 + 10 * rng.standard_normal(mask.shape, np.float32) - 25 * mask).astype(np.uint8), mask


def sato_response(image):
    response = filters.sato(np.atleast_3d(image).mean(axis=2, dtype=np.float32), SIGMAS)
    return response / response.mean()


def sato_mask(response, cut):
    mask = filters.apply_hysteresis_threshold(response, cut[0] * cut[1], cut[0])
    return morphology.remove_small_objects(mask, max_size=100, connectivity=2)


def score(masks, truths):
    return pixel_f1([agreement(*pair) for pair in zip(masks, truths, strict=True)])


def tune_sato(images, masks):
    responses = list(map(sato_response, images))
    return max(CUTS, key=lambda cut: score([sato_mask(response, cut) for response in responses], masks))


def drawn():
    (image, mask), (small, small_mask) = draw(2000), draw(700)
    cut = tune_sato([small], [small_mask])
    ours = score([find_ribbons(image).mask], [mask])
    require(ours > 0.95, f"F1 is {ours:.3f} on the drawn scene")
    show("drawn, 4 megapixels: F1", ours)
    show("drawn, 4 megapixels: F1 of Sato, tuned", score([sato_mask(sato_response(image), cut)], [mask]))
    theirs = seconds(lambda: morphology.skeletonize(sato_mask(sato_response(image), cut)), 1)
    show_ratio("network against Sato, threshold and skeleton", seconds(lambda: find_ribbons(image)), theirs)
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(np.tile(image, (5, 2))).save(path := Path(folder, "large.png"), compress_level=1)
        taken, peak = run_command("ribbons", path, "-o", Path(folder, "out"))
    show("the command on 40 megapixels", taken, "s")
    show("its peak memory", peak, "MB")


def load(folder):
    paths = sorted((folder / "images").iterdir())
    masks = [np.asarray(Image.open(folder / "masks" / f"{path.stem}.png")) > 0 for path in paths]
    return [np.asarray(Image.open(path)) for path in paths], masks


def real(folder):
    lessons, (images, masks) = load(folder / "teach"), load(folder / "test")
    cut = tune_sato(*lessons)
    theirs = [sato_mask(sato_response(image), cut) for image in images]
    show(f"{folder.name}: F1 of Sato, tuned on the teaching pictures", score(theirs, masks))
    start = time.perf_counter()
    kind = teach_ribbons(*lessons)
    show(f"{folder.name}: teaching", time.perf_counter() - start, "s")
    for label, model in (("no settings", None), ("taught", kind)):
        start = time.perf_counter()
        found = list(imap(lambda image, model=model: find_ribbons(image, model=model).mask, images))
        show(f"{folder.name}, {label}: a picture", (time.perf_counter() - start) / len(images), "s")
        show(f"{folder.name}, {label}: F1", score(found, masks))


if __name__ == "__main__":
    data = parser(__doc__, data=True).parse_args().data
    print(hardware())
    drawn()
    for name in ("cracks", "roads") if data else ():
        real(data / name)
