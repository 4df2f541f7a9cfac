"""Ribbons beside scikit-image's Sato filter: a drawn scene, and with --data real cracks and streets."""

import time

import numpy as np
from drawn import cracks
from harness import hardware, parser, require, seconds, show, show_ratio
from peers import sato_mask, sato_response
from PIL import Image
from skimage import morphology

from shapesight.core.pool import imap
from shapesight.pipelines.ribbons import find_ribbons, teach_ribbons
from shapesight.ribbons.teaching import agreement, pixel_f1

CUTS = [(high, share) for high in (2, 3, 4, 5, 7, 10) for share in (0.5, 0.7, 0.85)]


def score(masks, truths):
    return pixel_f1([agreement(*pair) for pair in zip(masks, truths, strict=True)])


def tune_sato(images, masks):
    responses = list(map(sato_response, images))
    return max(CUTS, key=lambda cut: score([sato_mask(response, cut) for response in responses], masks))


def drawn():
    (image, mask), (small, small_mask) = cracks(2000), cracks(700)
    cut = tune_sato([small], [small_mask])
    ours = score([find_ribbons(image).mask], [mask])
    require(ours > 0.95, f"F1 is {ours:.3f} on the drawn scene")
    show("drawn, 4 megapixels: F1", ours)
    show("drawn, 4 megapixels: F1 of Sato, tuned", score([sato_mask(sato_response(image), cut)], [mask]))
    theirs = seconds(lambda: morphology.skeletonize(sato_mask(sato_response(image), cut)), 1)
    show_ratio("network against Sato, threshold and skeleton", seconds(lambda: find_ribbons(image)), theirs)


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
